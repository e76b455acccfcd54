"""A table whose shape is not yet known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, takewhile
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from sersplat._core import reading as core
from sersplat.errors import InputError
from sersplat.files.axes import Axis, is_count, laser_line
from sersplat.files.layout.headers import axis_rank
from sersplat.files.layout.labels import are_words, trimmed, unescaped
from sersplat.files.layout.notes import Notes, is_note_row

MAX_SETTING_ROWS = 12

Rows = tuple[NDArray[np.float64], list[tuple[list[str], NDArray[np.intp]]]]
"""Some rows: their numbers, and each column of text as cells with how often each repeats."""

Block = tuple[NDArray[np.float64], NDArray[np.object_]]
"""The same, with the text as (rows, columns)."""


class NoSpectraError(InputError):
    """The file is sound, but holds something else than spectra. In a folder it counts as a stray file."""


class CompanionError(NoSpectraError):
    """The file is part of an export that is read through another file. It is passed over wherever it is given."""


class Sheet(Protocol):
    """What `sersplat._core.reading.Sheet` offers, and an array can too."""

    start: int

    @property
    def separator(self) -> str: ...
    @property
    def mark(self) -> str | None: ...
    def head(self, count: int) -> list[str]: ...
    def foot(self) -> list[str]: ...
    def glance(self) -> tuple[NDArray[np.float64], NDArray[np.uintp]]: ...
    def next_rows(self, is_text: Sequence[bool], across: bool) -> Rows | None: ...


@dataclass(frozen=True)
class Hints:
    """What the user has said of a table: the laser line, its axis's unit, `rows` or `columns`, and its decimal mark."""

    laser: float | None = None
    unit: str | None = None
    spectra: str | None = None
    mark: str | None = None


class Table:
    """A first look at a sheet.

    Attributes:
        above: The lines above the first row of numbers.
        top: (rows, columns), the first rows, with NaN for all but numbers.
        textual: For each column, whether those rows hold more text in it than numbers.
        metadata: What the `notes` around the table state of all its spectra.
    """

    def __init__(self, sheet: Sheet, hints: Hints) -> None:
        self.sheet, self.hints = sheet, hints
        self._pass_settings()
        self.above = sheet.head(sheet.start)
        self.top, texts = sheet.glance()
        self.top[np.isinf(self.top)] = np.nan
        if self.top.size and (empty := self._full_width() - len(texts)) > 0:
            self.top = np.pad(self.top, [(0, 0), (0, empty)], constant_values=np.nan)
            texts = np.pad(texts, (0, empty))
        self.width = len(texts)
        self.textual = texts > np.isfinite(self.top).sum(axis=0)
        self.notes = Notes(self.above, sheet.foot(), sheet.separator, sheet.mark)
        self.metadata = self.notes.metadata()

    def _pass_settings(self) -> None:
        """Below a header that names the axis and the spectra, `Exposure (s),1,2` is a note, not the first row."""
        start = self.sheet.start
        header, *rows = self.sheet.head(start + MAX_SETTING_ROWS)[start - 1 :] if start else [""]
        if header and len(header) < 20_000 and is_note_row(self.cells(rows[0] if rows else "")):
            first, *others = self.cells(header)
            if axis_rank(first) > 1.5 and are_words(others).any():
                self.sheet.start += len(list(takewhile(is_note_row, map(self.cells, rows))))

    def _full_width(self) -> int:
        """With the last columns that have a label or an `NA`, but no number yet."""
        *header, row = map(self.cells, self.sheet.head(self.sheet.start + 1)[-2:])
        labelled = min(max(len(trimmed(cells)) for cells in (*header, row)), len(row))
        # Commas that are decimal marks too make a line seem wider than it is.
        return 0 if self.sheet.separator == self.sheet.mark else labelled

    @property
    def laser(self) -> float | None:
        return laser_line(self.metadata.get("laser"), self.hints.laser)

    def cells(self, line: str) -> list[str]:
        return core.split(line, self.sheet.separator)

    def blocks(self, is_text: Sequence[bool], wanted: Sequence[bool], across: bool) -> Iterator[Block]:
        """The rows from `sheet.start` on. `wanted` says of each text column whether to keep it."""
        while rows := self.sheet.next_rows(is_text, across):
            values, runs = rows
            kept = list(compress(runs, wanted))
            texts = np.empty((len(kept), len(values)), dtype=object)
            for column, (cells, repeats) in zip(texts, kept, strict=True):
                column[:] = np.array(unescaped(cells), dtype=object).repeat(repeats)
            if len(values):
                yield values, texts.T


def order(values: Axis) -> float:
    """The share of an axis's steps that go its main way; 0 if it mostly stands still."""
    steps = np.diff(values[np.isfinite(values)])
    up, down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return max(up, down) / (up + down) if up + down > 0.3 * len(steps) else 0.0


def is_ordered(values: Axis) -> bool:
    """Allowing for windows that overlap, and for an axis that starts over."""
    return order(values) >= 0.75


def likeness(values: Axis) -> float:
    """How like a spectral axis: 0 unordered, 1 a count, 2 ordered, 3 or a little more if just as such an axis is."""
    values = values[np.isfinite(values)]
    if not is_ordered(values):
        return 0
    if is_count(values):
        return 1
    steps = np.abs(np.diff(values))
    steps = steps[steps > 0]
    step, sizes = float(np.median(steps)), np.abs(values)
    regular = len(steps) >= 15 and np.median(np.abs(np.diff(steps))) < 0.3 * step
    if not regular and len(values) > 30 and order(values) < 0.95:
        return 0
    # Times and positions start at zero, or one step from it.
    if not regular or sizes.max() < 100 or (sizes[0] < 3 * step and len(values) < 500):
        return 2
    wide, calibrated = np.ptp(values) > 300 and step < 12, np.ptp(steps) > 0.02 * step
    return 3 + 0.4 * wide + 0.2 * calibrated


def corner(values: Axis, counts: Sequence[int] = ()) -> int:
    """How many values stand before an axis, apart from it: the zeros in a matrix's corner, or one of `counts`."""
    if len(values) < 8 or np.isinf(values).any():
        return 0
    zeros = int(np.argmax(values != 0))
    count = max(zeros, 1)
    steps = np.abs(np.diff(values[count - 1 : count + 8]))
    if not (zeros <= 3 and steps[0] > (5 if zeros else 50) * steps[1:].max() > 0):
        return 0
    # An axis may begin with a gap. Labels such as 1, 2, 3 and counts of what follows are whole numbers.
    first, second, third = values[:3]
    in_line = (second - first) * (third - second) > 0 and steps[0] < 0.5 * abs(np.nanmax(values) - np.nanmin(values))
    is_label = first % 1 == 0 and (abs(first) <= 10 or first in (len(values) - 1, *counts))
    return count if zeros or is_label or not in_line else 0
