"""Amounts from a regression on measured standards."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sersplat.plugin import Floats, InputError
from sersplat_pls.regression import Regression, rms, typical

FEWEST_BLENDS = 3
MOST_FOLDS = 10


@dataclass(frozen=True)
class Calibration:
    """The arrays of a `Regression`, and two more.

    Attributes:
        margin: (K,) half the 95 % interval; NaN for a substance that no standard holds.
        highest: (K,) the most that any standard holds.
    """

    rotations: Floats
    loadings: Floats
    targets: Floats
    noise: Floats
    margin: Floats
    highest: Floats

    @classmethod
    def fit(cls, features: Floats, amounts: Floats, most: int) -> Calibration:
        """With the fewest components, up to `most`, that predict unseen blends about as well as any number does."""
        from scipy.stats import t
        from sklearn.model_selection import GroupKFold

        distinct, blends = np.unique(amounts, axis=0, return_inverse=True)
        if len(distinct) < FEWEST_BLENDS:
            raise InputError(f"pls needs standards of at least {FEWEST_BLENDS} different blends, not {len(distinct)}")
        # A point that any standard lacks gets no weight.
        features = np.where(np.isnan(features).any(axis=0), 0, features)
        if not features.any():
            raise InputError("the standards share no usable points in the range of pls: set pls.start and pls.stop")
        errors = np.zeros((most, *amounts.shape))
        # Spectra of one blend are not independent, so they are held out together.
        for taught, held in GroupKFold(min(MOST_FOLDS, len(distinct))).split(features, groups=blends.ravel()):
            fold = Regression.fit(features[taught], amounts[taught], most)
            for count in range(most):
                errors[count, held] = fold.first(count + 1).predict(features[held])[0] - amounts[held]
        overall = rms(errors / typical(amounts), axis=(1, 2))
        best = int(np.argmax(overall <= 1.02 * overall.min()))
        margin = np.where(amounts.any(axis=0), t.ppf(0.975, len(distinct) - 1) * rms(errors[best], axis=0), np.nan)
        return cls(**vars(Regression.fit(features, amounts, best + 1)), margin=margin, highest=amounts.max(axis=0))

    def predict(self, features: Floats) -> tuple[Floats, Floats]:
        """The amounts (N, K), and half their 95 % intervals."""
        amount, gaps, _ = Regression(self.rotations, self.loadings, self.targets, self.noise).predict(features)
        return np.where(np.isnan(self.margin), np.nan, np.maximum(amount, 0)), np.hypot(self.margin, 2 * gaps)
