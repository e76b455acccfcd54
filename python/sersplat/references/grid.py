"""The even grid on which spectra are compared, and their bands in its pyramid."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sersplat._core import unmix as core
from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.errors import InputError

STEP = core.STEP
LASER_LINE = 100.0  # cm⁻¹; below this, filters and stray light differ most between instruments
NARROWEST, WIDEST = 36.0, 20_000.0
TINY = 1e-30


@dataclass(frozen=True)
class Profiles:
    """Spectra on a grid, each as `offsets + scales · values`, so that single precision suits any unit.

    Attributes:
        spans: (N, 2) the first and past the last grid point that each covers. Beyond those it is mirrored.
        gaps: (G, 3) a row, and the same of a masked stretch in it.
    """

    values: Floats
    offsets: Floats
    scales: Floats
    spans: NDArray[np.intp]
    gaps: NDArray[np.intp]


class Grid:
    """Its points are whole multiples of the step, so that they do not depend on any one file's axis."""

    def __init__(self, start: float, stop: float) -> None:
        if not NARROWEST <= stop - start <= WIDEST:
            raise InputError(
                f"spectra would be compared from {start:g} to {stop:g} cm⁻¹, and that range must be {NARROWEST:g} to "
                f"{WIDEST:,.0f} cm⁻¹ wide: check their axis, and unmix.start and unmix.stop"
            )
        first = math.ceil(start / STEP)
        self.start, self.stop, self.end = start, stop, math.floor(stop / STEP) + 1 - first
        self.core = core.Grid(first * STEP, self.end)
        self.shifts = (first + np.arange(self.core.points)) * STEP
        self.levels = [slice(*level) for level in self.core.levels]
        self.bands = slice(self.levels[1].start, self.levels[3].stop)
        self.places = np.array(self.core.places)

    @classmethod
    def over(cls, parts: Sequence[Spectra], start: float | None = None, stop: float | None = None) -> Grid:
        """All that any part covers between `start` and `stop`, and by default clear of the laser line."""
        lowest, highest = min(part.shifts[0] for part in parts), max(part.shifts[-1] for part in parts)
        if start is None:
            start = LASER_LINE if highest > 3 * LASER_LINE else lowest
        return cls(max(start, lowest), highest if stop is None else min(stop, highest))

    def profiles(self, parts: Sequence[Spectra]) -> Profiles:
        found = [self.core.resample(part.intensities, part.shifts) for part in parts]
        firsts = np.cumsum([0, *map(len, parts)])
        gaps = [(first + row, *gap) for first, one in zip(firsts, found, strict=False) for row, *gap in one["gaps"]]
        values, offsets, scales, starts, ends = (
            np.concatenate([one[key] for one in found]) if len(found) > 1 else found[0][key]
            for key in ("profiles", "offsets", "scales", "starts", "ends")
        )
        spans = np.column_stack([starts, ends]).astype(np.intp).clip(max=self.end)
        return Profiles(values, offsets, scales, spans, np.array(gaps, np.intp).reshape(-1, 3))

    def known(self, profiles: Profiles) -> Bools:
        """(N, coefficients): those that were measured."""
        known = (self.places >= profiles.spans[:, :1]) & (self.places < profiles.spans[:, 1:])
        for row, start, end in profiles.gaps:
            known[row, (self.places >= start - 2) & (self.places < end + 2)] = False
        known[:, self.levels[-1].stop :] = False
        return known

    def forward(self, profiles: Floats) -> Floats:
        return self.core.forward(np.ascontiguousarray(profiles, np.float32))

    def smooth(self, values: Floats, reach: int) -> Floats:
        """The mean of each coefficient and those within `reach` of it in its level."""
        means = np.zeros_like(values)
        for level in self.levels:
            own, width = values[..., level], level.stop - level.start
            padded = own[..., np.clip(np.arange(-reach, width + reach), 0, width - 1)]
            means[..., level] = sum(padded[..., lag : lag + width] for lag in range(2 * reach + 1)) / (2 * reach + 1)
        return means

    def noise(self, coefficients: Floats, known: Bools) -> Floats:
        """(N, levels): the variance of white noise, from the smallest third of the finest level, which bands miss."""
        finest = np.sort(np.where(known[:, self.levels[0]], np.abs(coefficients[:, self.levels[0]]), np.inf), axis=1)
        third = finest[np.arange(len(finest)), known[:, self.levels[0]].sum(axis=1) // 3]
        return np.square(np.nan_to_num(third, posinf=0) / 0.43)[:, None] * _white()


@cache
def _white() -> Floats:
    """The variance of white noise in each level, against that in the finest: the energy of a spike's response."""
    grid = Grid(0, 8000)
    power = np.square(grid.forward(grid.profiles([Spectra(np.eye(128, 4001, 2000), np.arange(0, 8001.0, 2))]).values))
    variances = np.array([power[:, level].sum() * 2**number for number, level in enumerate(grid.levels)])
    return variances / variances[0]
