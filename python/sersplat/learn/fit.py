"""Least squares of a run's rows, and what they leave."""

from functools import cached_property

import numpy as np

from sersplat.data.spectra import Floats
from sersplat.learn.bands import norms

RIDGE = 1e-6
MISFIT_DIRECTIONS, MISFIT_ROWS = 16, 300


class Fit:
    """`weights` may be negative. `misfit` is the run's ordinary one, which widens their errors."""

    def __init__(self, rows: Floats, basis: Floats, misfit: float = 0) -> None:
        self.rows, self.basis, self.misfit = rows, basis, misfit
        self._gram = basis @ basis.T
        self._dual = np.linalg.solve(self._gram + RIDGE * np.eye(len(basis)), basis)
        self.weights: Floats = (rows @ self._dual.T.astype(rows.dtype)).astype(float)

    @cached_property
    def residuals(self) -> Floats:
        return self._residuals(slice(None))

    def _residuals(self, rows: slice) -> Floats:
        return self.rows[rows] - np.matmul(self.weights[rows], self.basis, dtype=self.rows.dtype)

    @cached_property
    def left(self) -> Floats:
        """The norms of the residuals."""
        fitted = np.vecdot(self.weights @ self._gram + 2 * RIDGE * self.weights, self.weights)
        return np.sqrt((np.vecdot(self.rows, self.rows) - fitted).clip(0))

    @cached_property
    def errors(self) -> Floats:
        """Of the weights. Noise spreads over a third as many directions as there are points, and misfit over few."""
        noise, misfit = self.left**2 * 3 / self.rows.shape[1], np.minimum(self.left, self.misfit) ** 2
        return np.outer(np.sqrt(noise + misfit / MISFIT_DIRECTIONS), norms(self._dual)) + 1e-4

    @property
    def held(self) -> Floats:
        """The weights, and zero where they may be noise."""
        return np.where(self.weights > 2 * self.errors, self.weights, 0.0)

    @cached_property
    def ordinary_misfit(self) -> float:
        """What the residuals have in common: their leading principal components, less the noise in those."""
        rows = self._residuals(slice(MISFIT_ROWS))
        powers = np.linalg.eigvalsh(rows @ rows.T)[::-1] / len(rows)
        leading = min(5, len(rows) // 2)
        return float(np.sqrt((powers[:leading] - powers[leading]).sum().clip(0)))
