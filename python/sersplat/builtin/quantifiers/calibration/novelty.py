"""Whether a spectrum is like the standards: its leverage in their principal components, and its residual."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from sersplat.builtin.quantifiers.calibration.views import WIDTHS, Seen
from sersplat.plugin import Bools, Floats, folds_of, recipes_of

SPARE_COMPONENTS = 3  # beyond one for each substance: background, drift, curvature
MOST_STANDARDS = 200
MARGIN = np.array([2.5, 2.0])
"""Times the leverage and the residual that 95 % of the standards stay under when they are held out."""


@dataclass(frozen=True)
class Novelty:
    """`axes` is (cells, components), `spreads` the standards' along them, and `bounds` the two limits."""

    centre: Floats
    axes: Floats
    spreads: Floats
    bounds: Floats

    @classmethod
    def fit(cls, seen: Seen, amounts: Floats, closed: bool) -> Novelty:
        step = -(-len(amounts) // MOST_STANDARDS)
        bands, folds = _bands(seen, closed)[::step], folds_of(amounts[::step], 5)
        count = min(amounts.shape[1] + SPARE_COMPONENTS, max(amounts.shape[1], recipes_of(amounts).max() // 3))
        held = [cls._of(bands[folds != fold], count)._distances(bands[folds == fold]) for fold in np.unique(folds)]
        return replace(cls._of(bands, count), bounds=MARGIN * np.quantile(np.vstack(held), 0.95, axis=0))

    @classmethod
    def _of(cls, bands: Floats, count: int) -> Novelty:
        centre = bands.mean(axis=0)
        _, values, axes = np.linalg.svd(bands - centre, full_matrices=False)
        count = min(count, len(bands) - 1)
        return cls(centre, axes[:count].T, values[:count] / np.sqrt(len(bands)) + 1e-100, np.full(2, np.inf))

    def _distances(self, bands: Floats) -> Floats:
        scores = (bands - self.centre) @ self.axes
        residuals = bands - self.centre - scores @ self.axes.T
        return np.column_stack([np.linalg.norm(scores / self.spreads, axis=1), np.linalg.norm(residuals, axis=1)])

    def unlike(self, seen: Seen, closed: bool) -> Bools:
        return np.any(self._distances(_bands(seen, closed)) > self.bounds, axis=1)


def _bands(seen: Seen, closed: bool) -> Floats:
    """Parts of a whole do not depend on a spectrum's scale."""
    assert seen.grid
    return seen.view(WIDTHS[0], closed) / seen.grid.noise
