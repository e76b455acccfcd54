"""Spectra on one axis of Raman shifts."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sersplat import kernels
from sersplat.data import backends
from sersplat.errors import InputError
from sersplat.kernels.arrays import Floats as Floats
from sersplat.kernels.arrays import as_numbers

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

Bools = NDArray[np.bool_]

MAX_POINTS = 200_000
CHUNK_VALUES = 1 << 21
"""How many numbers are read or analysed at a time, which bounds the memory of a run."""


class Spectra:
    """N spectra of L points. Treat one as immutable: `replace` makes a changed one.

    Attributes:
        intensities: (N, L), C-contiguous float32 or float64. NaN marks a point that cannot be used.
        shifts: (L,) in cm⁻¹, strictly ascending.
        names: One per spectrum.
        named: False where no names were given, and they are just 1, 2, 3.
        metadata: Columns of N values: map position, time, `exposure`, `laser_power`, ...
        flags: Masks of N values that end in the result's `flags`.
        shape: The leading shape of the array given, such as a map's (rows, columns).
        sources: The files and folders that they were read from, which no output may replace.
    """

    intensities: Floats
    shifts: NDArray[np.float64]
    names: list[str]
    named: bool
    metadata: dict[str, NDArray[Any]]
    flags: dict[str, Bools]
    shape: tuple[int, ...]
    sources: tuple[Path, ...] = ()

    def __init__(
        self,
        intensities: ArrayLike,
        shifts: ArrayLike,
        names: Sequence[str] | None = None,
        metadata: Mapping[str, ArrayLike] | None = None,
        mask: ArrayLike | None = None,
    ) -> None:
        """The spectral axis comes last. Shifts may be in any order; repeated ones are averaged.

        `mask` is true where a point cannot be used. A single metadata value holds for every spectrum.
        """
        values, axis = as_numbers(intensities, "intensities"), as_numbers(shifts, "shifts").astype(np.float64)
        if axis.ndim != 1 or values.ndim == 0 or values.shape[-1] != len(axis):
            raise InputError(
                f"intensities of shape {values.shape} do not fit shifts of shape {axis.shape}: "
                "give one shift per point, with the spectral axis last"
            )
        if not 2 <= len(axis) <= MAX_POINTS:
            raise InputError(f"a spectrum needs 2 to {MAX_POINTS:,} points, not {len(axis):,}")
        if not np.isfinite(axis).all():
            raise InputError("some shifts are missing or infinite: drop those points")
        if mask is not None and np.shape(mask) not in (values.shape, axis.shape):
            raise InputError(f"a mask of shape {np.shape(mask)} fits neither the intensities nor the shifts")
        unusable = np.isinf(values) if mask is None else np.isinf(values) | np.asarray(mask, dtype=bool)
        if unusable.any():
            values = np.where(unusable, np.nan, values)
        self.shape = values.shape[:-1] or (1,)
        self.intensities, self.shifts = _ascending(values.reshape(-1, len(axis)), axis)
        count = len(self.intensities)
        self.names = [str(i + 1) for i in range(count)] if names is None else [str(name) for name in names]
        self.named = names is not None
        if len(self.names) != count:
            raise InputError(f"{len(self.names)} names for {count} spectra: give one each")
        self.metadata = {str(key): _column(key, column, count) for key, column in (metadata or {}).items()}
        self.flags = {}

    @classmethod
    def from_frame(cls, frame: pd.DataFrame) -> Spectra:
        """One spectrum per row. Columns labelled with a number are shifts; the others are metadata.

        Names come from the column `sample` or `substance`, else from the index.
        """
        return backends.readers().read_frame(frame)

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        labels = pd.DataFrame({"sample": self.names, **self.metadata})
        return pd.concat([labels, pd.DataFrame(self.intensities, columns=self.shifts)], axis=1)

    @property
    def mask(self) -> Bools:
        """(N, L), true where a point cannot be used."""
        return np.isnan(self.intensities)

    def __len__(self) -> int:
        return len(self.intensities)

    def __getitem__(self, rows: int | slice | Sequence[int] | NDArray[Any]) -> Spectra:
        index = rows if isinstance(rows, slice) else np.atleast_1d(np.arange(len(self))[rows])
        names = self.names[index] if isinstance(index, slice) else [self.names[i] for i in index]
        return self.replace(
            intensities=self.intensities[index],
            names=names,
            metadata={key: column[index] for key, column in self.metadata.items()},
            flags={key: column[index] for key, column in self.flags.items()},
            shape=(len(names),),
        )

    def replace(self, **changes: Any) -> Spectra:
        """A shallow copy with other attributes. Nothing is checked, so keep their invariants."""
        changed = copy.copy(self)
        vars(changed).update(changes)
        changed.intensities = np.ascontiguousarray(changed.intensities)
        return changed

    def chunks(self, rows: int) -> Iterator[Spectra]:
        for start in range(0, len(self), rows):
            yield self[start : start + rows]

    def on(self, shifts: ArrayLike) -> Spectra:
        """Interpolated linearly onto ascending `shifts`. Points beyond this axis are masked, never extrapolated."""
        axis = np.ascontiguousarray(shifts, dtype=np.float64)
        if np.array_equal(axis, self.shifts):
            return self
        return self.replace(intensities=kernels.interpolate(self.intensities, self.shifts, axis), shifts=axis)

    @classmethod
    def concat(cls, parts: Sequence[Spectra]) -> Spectra:
        """One after another; interpolated onto `common_axis` where their axes differ."""
        if len(parts) == 1:
            return parts[0]
        axis, sizes = common_axis(parts), [len(part) for part in parts]
        return parts[0].replace(
            intensities=np.concatenate([part.on(axis).intensities for part in parts]),
            shifts=axis,
            names=[name for part in parts for name in part.names],
            metadata=join_columns([part.metadata for part in parts], sizes),
            flags=join_columns([part.flags for part in parts], sizes),
            shape=(sum(sizes),),
            sources=sources_of(parts),
        )

    def plot(self) -> Figure:
        return backends.reports().figure(self)

    def __repr__(self) -> str:
        return f"<Spectra: {len(self):,} × {len(self.shifts):,} points, {self.shifts[0]:g} to {self.shifts[-1]:g} cm⁻¹>"

    def _repr_html_(self) -> str:
        return backends.reports().html(self)


def sources_of(parts: Iterable[Spectra]) -> tuple[Path, ...]:
    # The chunks of one reading share one tuple, which may name thousands of files.
    distinct = {id(part.sources): part.sources for part in parts}.values()
    return next(iter(distinct)) if len(distinct) == 1 else tuple(dict.fromkeys(chain.from_iterable(distinct)))


def common_axis(parts: Sequence[Spectra]) -> NDArray[np.float64]:
    """The parts' axis if they share one, else an even axis over all their ranges at the finest typical step."""
    first = parts[0].shifts
    if all(part.shifts is first or np.array_equal(part.shifts, first) for part in parts):
        return first
    start, stop = min(part.shifts[0] for part in parts), max(part.shifts[-1] for part in parts)
    step = min(float(np.median(np.diff(part.shifts))) for part in parts)
    return np.linspace(start, stop, min(round((stop - start) / step) + 1, MAX_POINTS))


def join_columns(tables: Sequence[Mapping[str, NDArray[Any]]], sizes: Sequence[int]) -> dict[str, NDArray[Any]]:
    """Stack tables of columns. Where one lacks a column it gets false, NaN or empty text."""
    joined = {}
    for key in dict.fromkeys(key for table in tables for key in table):
        given = [table[key] for table in tables if key in table]
        kinds = {column.dtype.kind for column in given}
        empty: Any = False if kinds == {"b"} else np.nan if kinds <= set("fiu") else ""
        dtype = object if empty == "" else None
        width = max((column.shape[1:] for column in given), key=len)
        joined[key] = np.concatenate(
            [
                np.asarray(table[key], dtype=dtype) if key in table else np.full((size, *width), empty, dtype=dtype)
                for table, size in zip(tables, sizes, strict=True)
            ]
        )
    return joined


def _column(key: str, values: ArrayLike, count: int) -> NDArray[Any]:
    column = np.asarray(values)
    if column.dtype.kind not in "fiub":
        column = column.astype(str).astype(object)
    if column.ndim and column.size != count:
        raise InputError(f"metadata {key!r} has {column.size} values for {count} spectra: give one each")
    return column.reshape(count) if column.ndim else np.full(count, column)


def _ascending(values: Floats, axis: NDArray[np.float64]) -> tuple[Floats, NDArray[np.float64]]:
    if (np.diff(axis) > 0).all():
        return np.ascontiguousarray(values), axis
    order = np.argsort(axis, kind="stable")
    values = values.take(order, axis=1)
    distinct, starts = np.unique(axis[order], return_index=True)
    if len(distinct) < 2:
        raise InputError("every point has the same shift: check which column holds the axis")
    if len(distinct) < len(axis):
        known = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            sums = np.add.reduceat(np.where(known, values, 0), starts, axis=1)
            values = sums / np.add.reduceat(known, starts, axis=1, dtype=values.dtype)
    return np.ascontiguousarray(values), distinct
