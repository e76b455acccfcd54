"""Spectra on the coarse grid of the standards, band-passed and scaled in the ways that regression chooses among."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sersplat.plugin import Bools, Floats, Spectra

LASER_LINE = 150.0  # cm⁻¹
STEP, MOST_CELLS, LEAST_CELLS = 4.0, 600, 8
WIDTHS = (20.0, 60.0, 150.0)  # cm⁻¹: what is broader counts as baseline
MOST_MISSING = 0.03  # of the cells, that interpolation may fill


@dataclass(frozen=True)
class Grid:
    """`shifts` is the standards' axis, `cells` the centres to which it is averaged, and `noise` that in each cell."""

    shifts: Floats
    cells: Floats
    noise: Floats

    @classmethod
    def of(cls, standards: Spectra) -> Grid | None:
        """None if the standards have too little of their range in common."""
        shifts = standards.shifts
        start = max(shifts[0], LASER_LINE) if shifts[-1] > 3 * LASER_LINE else shifts[0]
        step = max(STEP, (shifts[-1] - start) / MOST_CELLS, float(np.median(np.diff(shifts))))
        cells = np.arange(start + step / 2, shifts[-1], step)
        if len(cells) < LEAST_CELLS:
            return None
        known = ~np.isnan(cls(shifts, cells, cells)._averaged(standards.intensities))
        # A band that saturates in the strongest standards is better left out than made up.
        cells = cells[known.all(axis=0) if known.all(axis=0).mean() > 0.7 else known.mean(axis=0) > 0.8]
        if len(cells) < LEAST_CELLS:
            return None
        bends = np.nan_to_num(np.diff(standards.intensities.astype(float), 2))
        near = _gaussian(cells, shifts[1:-1], 10 * step)
        noise = np.sqrt(near @ bends.var(axis=0) / near.sum(axis=1))
        return cls(shifts, cells, noise + 0.1 * np.median(noise) + 1e-6 * noise.max() + 1e-100)

    def binned(self, spectra: Spectra) -> tuple[Floats, Bools]:
        """(N, cells) with the gaps filled, and which spectra had few enough of them."""
        values = self._averaged(spectra.on(self.shifts).intensities)
        missing = np.isnan(values)
        for row in np.flatnonzero(missing.any(axis=1)):
            known = ~missing[row]
            values[row] = np.interp(self.cells, self.cells[known], values[row, known]) if known.any() else 0
        return values, missing.mean(axis=1) <= MOST_MISSING

    def _averaged(self, intensities: Floats) -> Floats:
        missing = np.isnan(intensities)
        values = np.where(missing, 0.0, intensities) @ self._kernel
        rows = np.flatnonzero(missing.any(axis=1))
        known = ~missing[rows] @ self._kernel
        values[rows] /= np.where(known > 0.5, known, np.nan)
        return np.where(self._kernel.any(axis=0), values, np.nan)

    @cached_property
    def _kernel(self) -> Floats:
        near = _gaussian(self.shifts, self.cells, 0.9 * np.diff(self.cells).min())
        return near / near.sum(axis=0).clip(1e-3)

    @cached_property
    def baselines(self) -> dict[float, Floats]:
        """For each width, the matrix of a local line, which unlike a local mean follows a slope to the ends."""
        offsets, matrices = self.cells[:, None] - self.cells, {}
        for width in WIDTHS:
            near = _gaussian(self.cells, self.cells, max(width, 3 * np.diff(self.cells).min()))
            near *= (near * offsets**2).sum(axis=0) + 1e-6 - offsets * (near * offsets).sum(axis=0)
            matrices[width] = near / near.sum(axis=0)
        return matrices


def _gaussian(rows: Floats, columns: Floats, width: float) -> Floats:
    squares = np.square((rows[:, None] - columns) / width)
    # Cut off, because arithmetic on numbers near the smallest is very slow.
    return np.where(squares < 50, np.exp(-squares.clip(max=50) / 2), 0.0)


@dataclass(frozen=True)
class Seen:
    """All that N spectra offer to predict K amounts from. Without a model's signals, those are NaN."""

    grid: Grid | None
    cells: Floats
    signal: Floats
    error: Floats
    blank: Floats
    views: dict[tuple[float, bool], Floats] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.signal)

    def __getitem__(self, rows: Any) -> Seen:
        views = {key: view[rows] for key, view in self.views.items()}
        return Seen(self.grid, self.cells[rows], self.signal[rows], self.error[rows], self.blank[rows], views)

    def __add__(self, other: Seen) -> Seen:
        names = ("cells", "signal", "error", "blank")
        cells, signal, error, blank = (np.concatenate([vars(self)[name], vars(other)[name]]) for name in names)
        views = {key: np.vstack([view, other.view(*key)]) for key, view in self.views.items()}
        return Seen(self.grid, cells, signal, error, blank, views)

    def view(self, width: float, normalised: bool) -> Floats:
        """The bands narrower than `width`, as measured or at unit length."""
        if (width, normalised) not in self.views:
            assert self.grid
            bands = self.view(width, False) if normalised else self.cells - self.cells @ self.grid.baselines[width]
            length = np.linalg.norm(bands, axis=1, keepdims=True) + 1e-100 if normalised else 1
            self.views[width, normalised] = bands / length
        return self.views[width, normalised]
