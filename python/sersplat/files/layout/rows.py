"""A spectrum in each row, under a row of shifts."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sersplat._core import reading as core
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError
from sersplat.files.axes import Axis, is_count, laser_line, raman_shifts, unit_of
from sersplat.files.layout.headers import axis_rank, grade_of
from sersplat.files.layout.labels import (
    NAMES,
    POSITIONS,
    are_words,
    is_blank,
    is_total,
    key_of,
    take_names,
    trimmed,
    unescaped,
)
from sersplat.files.layout.metadata import metadata_columns
from sersplat.files.layout.notes import MAX_LINES, Notes
from sersplat.files.layout.ramps import ONLY_AN_AXIS, is_ramp, ramp_rows, shifts_among
from sersplat.files.layout.table import Block, Table, corner, likeness, order

# R writes 100.5 as X100.5 and -3 as X.3; others add a unit or a prefix.
_AFFIXED = re.compile(r"(\D{0,20}?)(-?\d+(?:[.,]\d+)?)( ?(?:\D{0,10}|cm.?.?1))")


@dataclass(frozen=True)
class Header:
    """A line that could be the axis.

    Attributes:
        axis: A value for each label; NaN where the label is no number.
        end: The line after it, and after any further axes below it.
    """

    labels: list[str]
    axis: Axis
    unit: str
    likeness: float
    end: int

    @property
    def keys(self) -> list[str]:
        return [key_of(self.labels[column])[0] for column in np.flatnonzero(np.isnan(self.axis))]

    @property
    def names_samples(self) -> bool:
        return not {"sample", "substance"}.isdisjoint(self.keys)

    @property
    def names_positions(self) -> bool:
        return not set(POSITIONS).isdisjoint(self.keys)


def find_header(table: Table) -> Header | None:
    """The first line with about as many ordered numbers as the rows have."""
    if table.width < 3:
        return None
    needed = max(0.6 * np.count_nonzero(~table.textual) - 3, 2)
    lines = table.sheet.head(len(table.above) + 4)
    found = None
    for place, line in enumerate(lines[: min(len(table.above) + 1, MAX_LINES)]):
        header = _header(table, line, place) if len(line) > 2 * needed else None
        if header is None or np.isfinite(header.axis).sum() < needed:
            continue
        if header.names_samples and (header.likeness or np.isfinite(header.axis).sum() > 8):
            found = header
            break
        if header.likeness and (found is None or np.isfinite(found.axis).sum() < table.width - 8):
            found = header if found is None or header.likeness >= found.likeness + 1 else found
    # Pixel numbers, wavelengths and shifts may each have a row.
    while found and found.end < len(lines) and axis_rank(found.labels[0]):
        below = _header(table, lines[found.end], found.end)
        if not (below and below.likeness and axis_rank(below.labels[0])):
            break
        found = replace(max(found, below, key=lambda each: axis_rank(each.labels[0])), end=below.end)
    return found and _among_unlabelled(table, found, lines)


def _among_unlabelled(table: Table, first: Header, lines: list[str]) -> Header:
    """The same, where only their numbers tell those rows from spectra."""
    forms = [first]
    while not first.names_samples and not unit_of(first.unit) and forms[-1].end < len(lines):
        below = _header(table, lines[forms[-1].end], forms[-1].end)
        if not (below and np.array_equal(np.isnan(below.axis), np.isnan(first.axis)) and is_ramp(below.axis)):
            break
        forms.append(below)
    if len(forms) == 1:
        return first
    place, unit = shifts_among([form.axis for form in forms])
    return replace(forms[place], unit=unit or forms[place].unit, end=forms[-1].end)


def _header(table: Table, line: str, place: int) -> Header | None:
    labels = unescaped(trimmed(table.cells(line)))
    if len(labels) < 3:
        return None
    labels[0] = labels[0].lstrip("# ")
    axis, unit = _numbers(labels), ""
    if np.isnan(axis).sum() > max(len(labels) / 2, 8):
        matches = [_AFFIXED.fullmatch(label.replace("X.", "X-")) for label in labels]
        affixes = Counter((found[1], found[3]) for found in matches if found).most_common(1)
        if affixes and affixes[0][1] > max(np.isfinite(axis).sum(), 8):
            axis = _numbers([found[2] if found and (found[1], found[3]) == affixes[0][0] else "" for found in matches])
            unit = " ".join(affixes[0][0])
    for column in range(corner(axis, [len(table.top), len(table.top) - 1])):
        labels[column], axis[column] = "", np.nan
    if np.isnan(axis[0]) and not key_of(labels[0])[0]:
        unit += " " + labels[0]
    return Header(labels, axis, unit, likeness(axis), place + 1)


def _numbers(labels: list[str]) -> Axis:
    """A header's decimal mark need not be that of the rows: take the one that makes the better axis."""
    marks = ".," if "," in "".join(labels) else "."
    readings = [core.numbers(labels, ",", mark)[0] for mark in marks]
    return max(readings, key=lambda axis: (np.isfinite(axis).sum(), order(axis), -np.nansum(np.abs(axis))))


def read_rows(table: Table, header: Header) -> Iterator[Spectra]:
    if not header.likeness:
        raise InputError(
            "the numbers in its header are in no order, so they are no Raman shifts. If commas are both "
            "separators and decimal marks, save it with semicolons"
        )
    lines = table.sheet.head(header.end + 20)[header.end :]
    rows = [table.cells(line) for line in lines]
    if table.sheet.mark == "." and not table.hints.mark and re.fullmatch(r"\d\.\d{3},\d+", header.labels[-1]):
        raise InputError(
            f"its header groups thousands with a point (`{header.labels[-1]}`), but some cells below have a decimal "
            "point: write every number alike, or give --set text.decimal=point or comma"
        )
    lacking = _lacking(header, lines, rows)
    labels, axis = [""] * lacking + header.labels, np.concatenate([np.full(lacking, np.nan), header.axis])
    is_text = np.isnan(axis)
    places = np.flatnonzero(is_text).tolist()
    labels, axis = [labels[place] for place in places], axis[~is_text]
    keys = _keys(table.notes, labels, [[row[place] for row in rows if len(row) >= len(is_text)] for place in places])
    unit = table.hints.unit or (header.unit if unit_of(header.unit) else table.notes.axis_unit(axis))
    table.sheet.start, count = header.end, 0
    for block in table.blocks(is_text.tolist(), [True] * len(labels), across=True):
        values, texts = _only_spectra(block, labels, axis) if labels else block
        if not header.names_samples and (ramps := ramp_rows(values)):
            if not (values[ramps] == axis).all():
                raise InputError(f"a further row of it {ONLY_AN_AXIS}: save each axis's spectra in a file of their own")
            values, texts = np.delete(values, ramps, axis=0), np.delete(texts, ramps, axis=0)
        if not len(values):
            continue
        columns = {key: cells for key, cells in zip(keys, texts.T.tolist(), strict=True) if key}
        names = take_names(columns)
        if not count and names and len(names) == 1 and axis_rank(labels[0]) and grade_of(names[0]):
            names = None  # two columns turned on their side
        metadata = table.metadata | metadata_columns(columns, table.sheet.separator, table.sheet.mark)
        count += len(values)
        yield Spectra(values, _shifts(table, axis, unit, metadata.get("laser")), names, metadata)
    if not count:
        raise InputError("it has a header but no spectra: if the file was cut off, export it again")


def _lacking(header: Header, lines: list[str], rows: list[list[str]]) -> int:
    """Empty cells left out in front of the header: R has none for row names, and runs of spaces hide them."""
    short = min((len(trimmed(row)) for row in rows[:3]), default=0) - len(header.labels)
    most = 3 if np.isfinite(header.axis[0]) else int(bool(lines) and lines[0].startswith('"'))
    return short if 0 < short <= most else 0


def _only_spectra(block: Block, labels: list[str], axis: Axis) -> Block:
    """Without the headers that joined files repeat, and without a spreadsheet's last row of totals."""
    values, texts = block
    others = [row for row, cell in enumerate(texts[:, 0]) if cell == labels[0] and _is_axis(values[row], axis)]
    if not (values[others] == axis).all():
        raise InputError("it has a second header with other shifts: save each table in a file of its own")
    if len(values) > 2 and any(map(is_total, texts[-1])):
        # A spreadsheet's own sum takes in the header, since that is a number too.
        sums = np.nansum(values[:-1], axis=0) + np.array([0 * axis, axis])
        agree = np.isclose(values[-1], sums, rtol=1e-3, atol=0.5) | np.isnan(values[-1])
        others += [len(values) - 1] * bool(agree.all(axis=1).any())
    return (np.delete(values, others, axis=0), np.delete(texts, others, axis=0)) if others else block


def _is_axis(row: Axis, axis: Axis) -> bool:
    return np.array_equal(row, axis) or (order(row) == 1 and likeness(row) >= 3)


def _shifts(table: Table, axis: Axis, unit: str, lasers: object) -> Axis:
    lines: Any = np.unique(np.asarray(lasers)) if unit_of(unit) in ("nm", "wavelength") and lasers is not None else []
    if len(lines) > 1 and table.hints.laser is None:
        raise InputError("its rows share an axis of wavelengths but not a laser line: save each laser's rows apart")
    return raman_shifts(axis, unit, laser_line(lines[0], table.hints.laser) if len(lines) == 1 else table.laser)


def _keys(notes: Notes, labels: list[str], columns: list[list[str]]) -> list[str]:
    """A distinct label for each text column; empty for one that says nothing."""
    keys, positions = list(labels), []
    for place, (label, cells) in enumerate(zip(labels, columns, strict=True)):
        if is_blank(label) or (place == 0 and axis_rank(label) > 1.5):
            keys[place] = "name" if are_words(cells).any() else ""
            if not keys[place] and any(cells):
                positions.append((place, is_count(_numbers(cells))))
    named = any(key_of(key)[0] in NAMES for key in keys)
    # One unlabelled column of numbers that counts, or stands beside names, is an index of pandas or R.
    if len(positions) > 1 or (positions and not positions[0][1] and not named):
        for (place, _), key in zip(positions, notes.position_labels(len(positions)), strict=True):
            keys[place] = key
    if not named and not positions and keys and keys[0] not in ("", "file", "folder") and not key_of(keys[0])[0]:
        keys[0] = "name" if len(keys) == 1 and len(set(columns[0])) == len(columns[0]) > 1 else keys[0]
    seen: Counter[str] = Counter()
    for place, key in enumerate(keys):
        seen[key] += 1
        keys[place] = f"{key}#{seen[key]}" if key and seen[key] > 1 else key
    return keys
