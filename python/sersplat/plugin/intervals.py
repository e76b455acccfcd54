"""Intervals from the errors that a quantifier made on standards which it had not seen."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sersplat._core.kernels import student_quantile
from sersplat.data.spectra import Floats

Indices = NDArray[np.intp]

FOLDS = 10
EXPECTED_ERROR = 0.04
"""Relative. It weighs as two recipes among three, and as next to nothing among twenty."""
EMPIRICAL = 40
"""With so many recipes, the errors' own 95 % point counts as much as Student's."""
DETECTABLE, QUANTIFIABLE = 3.3, 10.0
"""Standard deviations at an amount of zero, as in ICH Q2."""


def student(freedom: float) -> float:
    """The 97.5 % point of Student's t."""
    return student_quantile(0.975, freedom)


def recipes_of(amounts: Floats) -> Indices:
    """(N,): a number for each distinct row of amounts, whatever the order of the rows."""
    return np.unique(amounts, axis=0, return_inverse=True)[1]


def folds_of(amounts: Floats, count: int = FOLDS) -> Indices:
    """(N,): each standard's fold. Replicates share one, and the folds take turns along the sorted recipes."""
    return recipes_of(amounts) % count


@dataclass(frozen=True)
class Intervals:
    """`table` is (K, 5): a, b and c of the variance a + b·amount + c·amount², the 95 % factor, and the top standard.

    It is NaN for a substance without held-out amounts, and is all that a plugin needs to store.
    """

    table: Floats

    @classmethod
    def fit(cls, true: Floats, predicted: Floats) -> Intervals:
        """From (N, K) amounts and their held-out predictions, not clipped at zero. NaN predictions are left out."""
        recipes, table = recipes_of(true), np.full((true.shape[1], 5), np.nan)
        for column, known in enumerate(np.isfinite(predicted).T):
            if (true[known, column] > 0).any():
                table[column] = _fitted(true[known, column], predicted[known, column], recipes[known])
        return cls(table)

    def deviation(self, amount: Floats | float, noise: Floats | float = 1.0) -> Floats:
        """The standard deviation of an amount. `noise` says how many times noisier than the standards a spectrum is."""
        a, b, c, _, top = self.table.T
        within = np.clip(amount, 0, top)
        # Beyond the standards nothing shows that the error stops growing.
        return np.sqrt(a * np.square(noise) + b * within + c * within**2) * np.maximum(amount / top, 1)

    def half_width(self, amount: Floats | float, noise: Floats | float = 1.0) -> Floats:
        """Of the 95 % interval."""
        return self.table[:, 3] * self.deviation(amount, noise)

    @property
    def top(self) -> Floats:
        return self.table[:, 4]

    @property
    def detection_limit(self) -> Floats:
        return DETECTABLE * self.deviation(0.0)

    @property
    def quantitation_limit(self) -> Floats:
        return QUANTIFIABLE * self.deviation(0.0)


def _fitted(true: Floats, predicted: Floats, recipes: Indices) -> list[float]:
    """Errors that are constant, or grow from some knee with the amount or its root, each weighed by its likelihood."""
    top, count = true.max(), len(set(recipes))
    level, errors = (predicted / top).clip(0, 1), np.square((predicted - true) / top) + 1e-18
    knees = np.geomspace(np.clip(true.min() / top / 2, 1e-4, 1), 10, 24)
    zeros, ones = np.zeros(len(knees)), np.ones(len(knees))
    shapes = np.vstack([np.column_stack([knees, ones, zeros]), np.column_stack([knees**2, zeros, ones])])
    powers = np.vander(level, 3, increasing=True).T
    shapes *= np.mean(errors / (shapes @ powers), axis=1, keepdims=True)
    likelihood = -count / 2 * np.log(shapes @ powers).mean(axis=1)
    weights = np.exp(likelihood - likelihood.max())
    variance = weights @ shapes / weights.sum()
    standardised = errors / (variance @ powers)
    variance, standardised = variance * standardised.mean(), standardised / standardised.mean()

    # Where errors grow with the amount, those of the standards without the substance say little about the others.
    growing = 1 - variance[0] / (variance @ powers[:, true > 0]).mean()
    count -= growing * (count - len(set(recipes[true > 0])))
    prior, own = 2 * (3 / count) ** 2, count / (count + EMPIRICAL)
    variance = (count * variance + [0, 0, prior * EXPECTED_ERROR**2]) / (count + prior)
    factor = own * np.sqrt(np.quantile(standardised, 0.95)) + (1 - own) * student(count + prior - 1)
    return [*(variance * top ** np.array([2.0, 1, 0])), max(factor, 1.96), top]
