"""Spectra down the columns: side by side, one below another, or both."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.spectra import CHUNK_VALUES, MAX_POINTS, Spectra, join_columns
from sersplat.errors import InputError
from sersplat.events import warn
from sersplat.files.axes import Axis, raman_shifts
from sersplat.files.layout.labels import take_names
from sersplat.files.layout.metadata import metadata_columns
from sersplat.files.layout.ramps import ONLY_AN_AXIS, ramp_rows
from sersplat.files.layout.roles import Roles
from sersplat.files.layout.table import Table, is_ordered

MAX_HELD = 1 << 29
"""Values of a table that must be held whole, since no spectrum ends before its last row."""
MAX_WINDOWS, MIN_WINDOW = 50, 8


@dataclass(frozen=True)
class _Rows:
    """Some rows: their numbers, and the text of their metadata as (rows, columns)."""

    values: NDArray[np.float64]
    texts: NDArray[Any]

    def __getitem__(self, rows: Any) -> "_Rows":
        return _Rows(self.values[rows], self.texts[rows])


@dataclass(frozen=True)
class _Restarts:
    """Where an axis starts over: it jumps back by more than `reach`. Windows that only overlap stay one sweep.

    Attributes:
        seams: Where it jumps back to, to begin a window that the sweep has not covered.
        first: Where such a sweep begins, since that need be no jump.
    """

    direction: float
    reach: float
    seams: tuple[float, ...] = ()
    first: float = np.nan

    @classmethod
    def of(cls, top: Axis, ordered: bool) -> "_Restarts":
        direction, reach = np.sign(np.sign(np.diff(top)).sum()), 0.5 * np.ptp(top) if ordered else np.inf
        again = np.flatnonzero((top[1:] == top[0]) & (top[:-1] != top[0]))
        sweep = top[: again[0] + 1] if len(again) else top
        windows = np.split(sweep, np.flatnonzero(direction * np.diff(sweep) < 0)[:MAX_WINDOWS] + 1)
        apart = len(windows) > 1 and min(map(len, windows)) >= MIN_WINDOW
        if not (ordered and apart) or any(_covers(*pair) for pair in combinations(windows, 2)):
            return cls(direction, reach)
        return cls(direction, reach, tuple(window[0] for window in windows[1:]), top[0])

    def within(self, axis: Axis) -> NDArray[np.bool_]:
        back = self.direction * np.diff(axis) < -self.reach
        if not self.seams:
            return back
        return (back & ~np.isin(axis[1:], self.seams)) | ((axis[1:] == self.first) & (axis[:-1] != self.first))


def _covers(one: Axis, other: Axis) -> bool:
    """Whether two stretches of an axis measure much of the same range."""
    points = min(len(one), len(other))
    inside = min(np.count_nonzero((a >= b.min()) & (a <= b.max())) for a, b in ((one, other), (other, one)))
    return bool(inside > 0.25 * points)


class Sweeps:
    """Cuts a table into sweeps of its axis. A sweep ends where a key changes or the axis starts over."""

    def __init__(self, table: Table, roles: Roles) -> None:
        self.table, self.roles = table, roles
        self.metadata = dict(sorted((roles.keys | roles.extras).items()))
        self.keys = [place for place, column in enumerate(self.metadata) if column in roles.keys]
        used = {*roles.axes, *(column for columns in roles.axes.values() for column in columns)}
        # Unused columns are read as text, so that nothing in them is a fault.
        self.is_text = [column not in used for column in range(table.width)]
        self.places = {column: place for place, column in enumerate(sorted(used))}
        self.axis = self.places[next(iter(roles.axes))]
        top = table.top[:, next(iter(roles.axes))]
        self.restarts = _Restarts.of(top[np.isfinite(top)], roles.likeness > 0 or (roles.mixed and bool(self.keys)))
        self.noted = self._noted()

    def __iter__(self) -> Iterator[Spectra]:
        count, ramps = 0, 0
        for spectra in self._all():
            if rows := ramp_rows(spectra.intensities):
                spectra, ramps = spectra[np.delete(np.arange(len(spectra)), rows)], ramps + len(rows)
            if len(spectra):
                count += len(spectra)
                yield spectra
        if not count:
            raise InputError(f"its column of intensities {ONLY_AN_AXIS}: export the intensities too")
        if ramps:
            warn(f"a column beside the spectra {ONLY_AN_AXIS}: it is left out")

    def _noted(self) -> dict[int, dict[str, Any]] | None:
        """Each column's own metadata, where the notes have a value above each."""
        columns = [column for some in self.roles.axes.values() for column in some]
        noted = self.table.notes.of_columns(columns)
        return dict(zip(columns, noted, strict=True)) if noted else None

    def _all(self) -> Iterator[Spectra]:
        previous = np.empty(0)
        for sweeps in self._sweeps():
            if len(sweeps) == 1 and len(self.roles.axes) == 1:
                sweeps = [[self._completed(sweeps[0], previous)]] if len(sweeps[0]) == 1 else sweeps
            for _, run in groupby(sweeps, key=lambda parts: self._column(parts, self.axis).tobytes()):
                alike = list(run)
                previous = self._column(alike[0], self.axis)
                for axis, columns in self.roles.axes.items():
                    yield from self._spectra(alike, self.places[axis], columns) if columns else ()

    def _rows(self) -> Iterator[_Rows]:
        wanted = [column in self.metadata for column, text in enumerate(self.is_text) if text]
        for values, texts in self.table.blocks(self.is_text, wanted, across=False):
            rows = _Rows(values, texts)
            placed = np.isfinite(values[:, [self.places[axis] for axis in self.roles.axes]]).sum(axis=1) > 0
            if not self.roles.mixed:
                placed[_padding(values, self.axis)] = False
            if placed.any():
                yield rows if placed.all() else rows[placed]

    def _sorted_rows(self) -> Iterator[_Rows]:
        """With the rows of each spectrum together, in the order in which the spectra first appear."""
        parts: list[_Rows] = []
        for rows in self._rows():
            parts.append(rows)
            _check_held(sum(part.values.size + 8 * part.texts.size for part in parts))
        if parts:
            rows = _joined(parts)
            numbers: dict[tuple[str, ...], int] = {}
            spectrum = [numbers.setdefault(tuple(key), len(numbers)) for key in rows.texts[:, self.keys].tolist()]
            yield rows[np.argsort(spectrum, kind="stable")]

    def _sweeps(self) -> Iterator[list[list[_Rows]]]:
        """For each block of rows, the sweeps that end in it, each in one or more parts."""
        held: list[_Rows] = []
        for rows in self._sorted_rows() if self.roles.mixed and self.keys else self._rows():
            edged = _joined([held[-1][-1:], rows[:1]]) if held else None
            cuts = (np.flatnonzero(self._ends(rows)) + 1).tolist()
            if edged and self._ends(edged)[0]:
                cuts.insert(0, 0)
            if cuts:
                first = [*held, rows[: cuts[0]]] if cuts[0] else held
                rest = ([rows[start:stop]] for start, stop in pairwise(cuts))
                yield [first if len(first) == 1 else [_joined(first)], *rest]
                held, rows = [], rows[cuts[-1] :]
            held.append(rows)
            _check_held(sum(part.values.size for part in held))
            if sum(len(part.values) for part in held) > MAX_POINTS:
                raise InputError(f"a spectrum may have {MAX_POINTS:,} points, and this has more: bin or crop it")
        if not held:
            raise InputError("none of its rows has a value on the axis")
        yield [[_joined(held)] if self.keys else held]

    def _ends(self, rows: _Rows) -> NDArray[np.bool_]:
        """Between each two rows, whether a sweep ends."""
        ends = np.zeros(len(rows.values) - 1, dtype=bool)
        for key in self.keys:
            ends |= rows.texts[1:, key] != rows.texts[:-1, key]
        return ends | self.restarts.within(rows.values[:, self.axis]) if len(self.roles.axes) == 1 else ends

    def _completed(self, parts: list[_Rows], previous: Axis) -> _Rows:
        """A sweep that stops short of the one before it is masked from there on, and keeps the common axis."""
        (rows,) = parts
        axis = rows.values[:, self.axis]
        if len(axis) >= len(previous) or not np.array_equal(axis, previous[: len(axis)]):
            return rows
        values = np.pad(rows.values, [(0, len(previous) - len(axis)), (0, 0)], constant_values=np.nan)
        values[:, self.axis] = previous
        return _Rows(values, rows.texts)

    @staticmethod
    def _column(parts: list[_Rows], place: int) -> Axis:
        return parts[0].values[:, place] if len(parts) == 1 else np.concatenate([p.values[:, place] for p in parts])

    def _spectra(self, sweeps: list[list[_Rows]], axis_place: int, columns: list[int]) -> Iterator[Spectra]:
        """Of sweeps that are all on one axis."""
        table, axis = self.table, self._column(sweeps[0], axis_place)
        placed = np.isfinite(axis)
        if len(axis) == 1 and self.keys:
            key = ", ".join(sweeps[0][0].texts[0, self.keys])
            raise InputError(f"{key!r} has one row, which is no spectrum: check its spelling, or delete that row")
        if len(self.roles.axes) > 1 and not is_ordered(axis):
            raise InputError("a column that begins as an axis does not go on as one: head each axis `Raman shift`")
        shifts = raman_shifts(axis[placed], table.hints.unit or self.roles.unit, table.laser)
        cells = self._cells(sweeps)
        own_names = take_names(cells)
        metadata = metadata_columns(cells, table.sheet.separator, table.sheet.mark)
        step = max(CHUNK_VALUES // 2 // (len(axis) * len(sweeps)), 1)
        for start in range(0, len(columns), step):
            some = columns[start : start + step]
            places = [self.places[column] for column in some]
            values = np.empty((len(sweeps), len(some), len(axis)))
            for target, parts in zip(values, sweeps, strict=True):
                np.concatenate([part.values[:, places].T for part in parts], axis=1, out=target)
            repeated = {key: np.repeat(column, len(some)) for key, column in metadata.items()}
            names = self._names(own_names, some, len(sweeps))
            noted = table.metadata
            if self.noted:
                each = [{key: np.array([value]) for key, value in self.noted[column].items()} for column in some]
                noted = {key: np.tile(own, len(sweeps)) for key, own in join_columns(each, [1] * len(some)).items()}
            yield Spectra(values.reshape(-1, len(axis)).compress(placed, axis=1), shifts, names, noted | repeated)

    def _cells(self, sweeps: list[list[_Rows]]) -> dict[str, list[str]]:
        """Each sweep's metadata. What changes within it, such as remarks on its bands, is none."""
        columns = {}
        for place, label in enumerate(self.metadata.values()):
            texts = [parts[0].texts[:, place] for parts in sweeps]
            columns[label] = [each[0] if place in self.keys or (each == each[0]).all() else "" for each in texts]
        return {label: cells for label, cells in columns.items() if any(cells)}

    def _names(self, own: list[str] | None, columns: list[int], sweeps: int) -> list[str] | None:
        """From a column of names, from the header, or both."""
        if self._labels is None:
            return own and [name for name in own for _ in columns]
        labels = [self._labels[column] for column in columns]
        return labels * sweeps if own is None else [f"{name} {label}" for name in own for label in labels]

    @cached_property
    def _labels(self) -> dict[int, str] | None:
        """From the row of the header that best tells the columns of intensities apart, if any does."""
        pairs = [(axis, column) for axis, columns in self.roles.axes.items() for column in columns]
        # Where each spectrum has its own axis, its name may stand above that.
        own = len(self.roles.axes) > 1
        rows = [{column: row[column] or row[axis] * own for axis, column in pairs} for row in self.roles.labels]
        best = max(rows, key=lambda labels: len(set(labels.values())), default={})
        return best if len(set(best.values())) > 1 else None


def _joined(parts: list[_Rows]) -> _Rows:
    return _Rows(np.concatenate([part.values for part in parts]), np.concatenate([part.texts for part in parts]))


def _padding(values: NDArray[np.float64], axis: int) -> NDArray[np.intp]:
    """The rows of nothing but zeros, unless the axis really passes through zero there."""
    rows = np.flatnonzero(values[:, axis] == 0)
    rows = rows[~values[rows].any(axis=1)]
    beside = np.abs(values[np.clip([rows - 1, rows + 1], 0, len(values) - 1), axis])
    return rows[~((beside > 0) & (beside < 20)).any(axis=0)]


def _check_held(count: int) -> None:
    if count > MAX_HELD:
        raise InputError(
            f"its spectra can only be read all at once, and hold over {MAX_HELD:,} values: "
            "split the file, or save it with a spectrum in each row"
        )
