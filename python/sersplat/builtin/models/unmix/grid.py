"""The even grid on which spectra are fitted, and its wavelet transform."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from sersplat._core.unmix import STEP, Layout
from sersplat.plugin import Bools, Floats, Spectra

LEAST_POINTS = 16


class Grid:
    """Its points are whole multiples of the step, so that they do not depend on any one file's axis."""

    def __init__(self, first: int, last: int) -> None:
        self.shifts = np.arange(first, last + 1) * STEP
        self.layout = Layout(self.shifts[0], len(self.shifts))
        self.bands = slice(*self.layout.bands)
        self.levels = [slice(*level) for level in self.layout.levels]

    @staticmethod
    def within(start: float, stop: float) -> tuple[int, int]:
        """The numbers of the first and last grid points in a range of shifts."""
        return math.ceil(start / STEP), math.floor(stop / STEP)

    def observe(self, parts: Sequence[Spectra]) -> tuple[Floats, Bools]:
        """Each spectrum on the grid, and which of its coefficients it covers."""
        seen = [self.layout.observe(np.ascontiguousarray(part.intensities, np.float64), part.shifts) for part in parts]
        return np.concatenate([profiles for profiles, _ in seen]), np.concatenate([known for _, known in seen]) > 0

    def forward(self, profiles: Floats) -> Floats:
        return self._transform(profiles, inverse=False)

    def inverse(self, coefficients: Floats) -> Floats:
        return self._transform(coefficients, inverse=True)

    def smooth(self, values: Floats, reach: int) -> Floats:
        """The mean of each coefficient and those within `reach` of it in its level. Values are not negative."""
        means = np.zeros_like(values)
        for level in self.levels:
            own, width = values[..., level], level.stop - level.start
            padded = own[..., np.clip(np.arange(-reach, width + reach), 0, width - 1)]
            means[..., level] = sum(padded[..., lag : lag + width] for lag in range(2 * reach + 1)) / (2 * reach + 1)
        return means

    def _transform(self, rows: Floats, inverse: bool) -> Floats:
        # Single precision has too little range for every unit that intensities come in.
        size = np.abs(rows).max(axis=1, keepdims=True) + np.finfo(float).tiny
        return self.layout.transform(np.ascontiguousarray(rows / size, np.float32), inverse) * size
