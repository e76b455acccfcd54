"""Spectra as their bands alone: on one even grid, with the background filtered out. Every step is linear."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat import kernels
from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.references.rows import bridged

Places = NDArray[np.integer[Any]]

STEP = 4.0
"""In cm⁻¹, unless the spectra are coarser."""
BACKGROUND = 130.0
"""In cm⁻¹: the period beyond which a wave is background."""
EDGE = 60.0
MOST_POINTS = 1200


@dataclass(frozen=True)
class Grid:
    """`gaps` are points that the run does not cover. They are bridged alike in samples and references."""

    shifts: Floats
    gaps: Bools

    @classmethod
    def over(cls, start: float, stop: float, step: float) -> Grid:
        step = max(STEP, step, (stop - start) / MOST_POINTS)
        shifts = np.arange(start + step / 2, stop - step / 2, step)
        return cls(shifts, np.zeros(len(shifts), bool))

    @property
    def step(self) -> float:
        return float(self.shifts[1] - self.shifts[0])

    def sampled(self, parts: Sequence[Spectra], offset: float = 0) -> Floats:
        """(N, M), NaN where unknown: the mean around each point, of spectra whose axis reads `offset` too high."""
        return np.concatenate([self._sampled(part, offset) for part in parts])

    def _sampled(self, part: Spectra, offset: float) -> Floats:
        # Four points to a step under a triangle, so that neither noise nor narrow bands alias.
        fine = self.shifts[0] + self.step / 4 * np.arange(-3, 4 * len(self.shifts))
        near = (fine + offset > part.shifts[0] - self.step) & (fine + offset < part.shifts[-1] + self.step)
        places = np.where(near, (fine + offset).clip(part.shifts[0], part.shifts[-1]), fine + offset)
        distinct, back = np.unique(places, return_inverse=True)
        values = kernels.interpolate(part.intensities, part.shifts, distinct)
        values = values if len(distinct) == len(places) else values[:, back]
        end = 4 * len(self.shifts)
        return sum((4 - abs(lag - 3)) / 16 * values[:, lag : lag + end : 4] for lag in range(7)).astype(np.float64)  # type: ignore[union-attr]

    def bands(self, sampled: Floats) -> Floats:
        """The ends count for less, since a band cannot be told from the background there."""
        inside = np.minimum(self.shifts - self.shifts[0], self.shifts[-1] - self.shifts) + self.step
        passed = high_passed(bridged(np.where(self.gaps, np.nan, sampled), self.shifts), BACKGROUND / self.step)
        return passed * (inside / min(EDGE, np.ptp(self.shifts) / 10)).clip(max=1)


def high_passed(values: Floats, period: float) -> Floats:
    """Without a polynomial, which takes the slope at the ends, and without the waves longer than `period` points."""
    polynomials, waves, shares = _background(values.shape[-1], period)
    values = values - values @ polynomials @ polynomials.T
    return values - (values @ waves * shares) @ waves.T


@cache
def _background(points: int, period: float) -> tuple[Floats, Floats, Floats]:
    degree = int(np.clip(points / period, 1, 9))
    polynomials = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, points), degree))[0]
    orders = np.arange(1, min(points, int(5 * points / period) + 2))
    waves = np.cos(np.outer(np.arange(points) + 0.5, orders) * np.pi / points) * np.sqrt(2 / points)
    return polynomials, waves, 1 / (1 + (orders * period / (2 * points)) ** 6)


def norms(rows: Floats) -> Floats:
    """Never zero."""
    return np.sqrt(np.vecdot(rows, rows)) + np.sqrt(np.finfo(rows.dtype).tiny)


def unit(rows: Floats) -> Floats:
    return rows / norms(rows)[..., None]
