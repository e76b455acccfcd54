"""A run's pool and a library's references, side by side on one grid."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from sersplat.condition.noise import noise_of
from sersplat.data.library import Library
from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.learn.bands import Grid, Places, norms, unit
from sersplat.learn.pool import Pool
from sersplat.references.rows import bridged

LOWEST = 200.0
"""In cm⁻¹. Below it lie the laser's wing and the edge of its filter."""
LEAST_POINTS = 24
MODES = 3


@dataclass(frozen=True)
class References:
    """The library's substances and then its blank, band-passed and 1 long.

    Attributes:
        names: Those of the substances.
        modes: For each, the ways in which its replicates differ, at two standard deviations.
        means: Each as it was measured, on the same scale.
        known: Where each was measured.
    """

    names: list[str]
    bands: Floats
    modes: list[Floats]
    means: Floats
    known: Bools

    @classmethod
    def of(cls, library: Library, grid: Grid) -> References:
        if not library.parts:
            nothing = np.empty((0, len(grid.shifts)))
            return cls([], nothing, [], nothing, nothing.astype(bool))
        sampled = grid.sampled(library.parts)
        bands, measured = grid.bands(sampled), bridged(sampled, grid.shifts)
        labels = np.where(library.labels < 0, len(library.substances), library.labels)
        groups = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
        mean, means = (np.array([values[rows].mean(axis=0) for rows in groups]) for values in (bands, measured))
        known = np.array([~np.isnan(sampled[rows]).all(axis=0) for rows in groups])
        modes = [_modes(bands[rows], typical) for rows, typical in zip(groups, unit(mean), strict=True)]
        return cls(library.substances, unit(mean), modes, means / norms(mean)[:, None], known)


def _modes(replicates: Floats, typical: Floats) -> Floats:
    if len(replicates) < 2:
        return replicates[:0]
    shapes = unit(replicates[:: len(replicates) // 100 + 1])
    shapes -= np.outer(shapes @ typical, typical)
    return 2 * np.linalg.eigh(shapes @ shapes.T)[1][:, -MODES:].T @ shapes / np.sqrt(len(shapes))


@dataclass(frozen=True)
class Frame:
    """The pool's spectra that cover the grid, in the pool's order.

    Attributes:
        rows: Band-passed, in single precision, and divided by `sizes`: 1 long, or less as they are mostly noise.
        places: Where each stands among the rows of the pool's parts.
        offset: What was taken off their shifts.
    """

    pool: Pool
    grid: Grid
    rows: Floats
    sizes: Floats
    places: Places
    typical: Bools
    offset: float

    @classmethod
    def of(cls, pool: Pool, library: Library, offset: float = 0) -> Frame | None:
        """None if the spectra have too little range in common."""
        start, stop = _common_range(pool.parts) - offset
        if library.parts:
            start, stop = np.clip([start, stop], *_common_range(library.parts))
        start = max(start, LOWEST) if stop > 2 * LOWEST else start
        steps = [np.median(np.diff(part.shifts)) for part in pool.parts]
        step = float(np.median(np.repeat(steps, [len(part) for part in pool.parts])))
        grid = Grid.over(start, stop, step)
        if len(grid.shifts) < LEAST_POINTS:
            return None
        sampled = grid.sampled(pool.parts, offset)[pool.order]
        grid = replace(grid, gaps=np.isnan(sampled).mean(axis=0) > 0.5)
        # A band that was cut off by saturation would come back as a component of its own.
        lost = (np.isnan(sampled) & ~grid.gaps).mean(axis=1)
        whole = (lost < 0.03) & ~np.concatenate([part.flags["saturated"] for part in pool.parts])[pool.order]
        if not whole.any() or (~grid.gaps).sum() < LEAST_POINTS:
            return None
        bands = grid.bands(sampled[whole])
        noise = np.concatenate([noise_of(part.intensities) for part in pool.parts])[pool.order][whole]
        sizes = np.hypot(norms(bands), noise * np.sqrt(len(grid.shifts) * step / grid.step))
        rows = (bands / sizes[:, None]).astype(np.float32)
        return cls(pool, grid, rows, sizes, pool.order[whole], pool.typical[whole], offset)

    def measured(self) -> Spectra:
        """The rows as they were measured but for `sizes`, at their own resolution and over the grid's range."""
        widest = max(self.pool.parts, key=lambda part: (np.ptp(part.shifts), len(part.shifts), part.shifts[0])).shifts
        start, stop = self.grid.shifts[[0, -1]] + self.offset + self.grid.step * np.array([-0.5, 0.5])
        axis = widest[(widest >= start) & (widest <= stop)]
        values = np.concatenate([part.on(axis).intensities for part in self.pool.parts])[self.places]
        return Spectra(bridged(values, axis) / self.sizes[:, None], axis - self.offset)


def _common_range(parts: list[Spectra] | tuple[Spectra, ...]) -> Floats:
    """What four fifths of the spectra reach down to, and up to."""
    ends = []
    for part in parts:
        known = ~part.mask
        ends.append(
            np.column_stack([part.shifts[known.argmax(axis=1)], part.shifts[-1 - known[:, ::-1].argmax(axis=1)]])
        )
    starts, stops = np.concatenate(ends).T
    return np.array([np.quantile(starts, 0.8, method="lower"), np.quantile(stops, 0.2, method="higher")])
