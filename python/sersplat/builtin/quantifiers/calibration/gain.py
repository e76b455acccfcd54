"""A spectrum's overall gain, learnt from the standards: focus, power, turbidity or a substrate's enhancement.

Bands grow with gain times amount, so that product is linear in the spectrum where the amount alone is not.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sersplat.plugin import Floats

MOST_STANDARDS = 256  # more hardly change it, and cost their cube
PENALTY = 6e-5  # of the standards' summed squared distances from their centre
SPREAD = 0.7  # the standard deviation that the gains are expected to have
MISFIT = 0.3  # the gain's own, in variance, against that of a substance's signal
ROUNDS = 2
DIMMEST = 0.7  # of the dim standards' gain; dividing by less would only amplify noise


@dataclass(frozen=True)
class Gain:
    """A linear function of the bands, such as the height of the solvent's. It is 1 in the average standard."""

    slopes: Floats
    offset: float
    least: float

    @classmethod
    def fit(cls, bands: Floats, noise: Floats, amounts: Floats) -> Gain:
        """The gains at which a ridge regression best predicts both them and their products with the amounts."""
        step = -(-len(bands) // MOST_STANDARDS)
        bands, amounts = bands[::step], amounts[::step, amounts[::step].any(axis=0)]
        centre, count = bands.mean(axis=0), len(bands)
        features = (bands - centre) / noise
        size = np.square(features).sum() / count + 1e-100
        # With this matrix, tᵀ·precision·t is the penalised misfit of the regression of t. Its intercept is free.
        precision = np.linalg.inv(features @ features.T / size + PENALTY * count * np.eye(count))
        precision -= precision.mean(axis=0)
        factors, gains = np.column_stack([amounts, np.ones(count)]), np.ones(count)
        for _ in range(ROUNDS):
            products = amounts * gains[:, None]
            powers = np.square(products).mean(axis=0)
            misfits = np.mean(products * (precision @ products), axis=0) + 1e-9 * powers
            misfits = np.r_[misfits, MISFIT * np.mean(misfits / powers)]
            cost = precision * (factors / misfits @ factors.T) + np.eye(count) / SPREAD**2
            gains = np.linalg.solve(cost, np.ones(count))
            gains = (gains / gains.mean()).clip(0.1)
        slopes = precision @ gains @ features / size / noise
        return cls(slopes, float(gains.mean() - centre @ slopes), float(DIMMEST * np.quantile(gains, 0.05)))

    def of(self, bands: Floats) -> Floats:
        """(N, 1)"""
        return np.maximum(bands @ self.slopes + self.offset, self.least)[:, None]
