"""Weights for rival predictions, by their errors on standards that they had not seen."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sersplat.plugin import Floats

SHARED = 0.5  # of a rival's merit for one substance is its merit for all, which is known far better
SLIGHT = 0.03  # a smaller weight is not worth computing
MOST_RECIPES = 60
"""More standards than this do not sharpen the choice further: a blend of close rivals beats the best of them."""


@dataclass(frozen=True)
class Jury:
    """The standards' true values (N, T), their folds, and how much each one's error counts."""

    true: Floats
    folds: NDArray[np.intp]
    recipes: int
    care: Floats

    def weigh(self, predicted: Floats, groups: NDArray[np.intp], prior: Floats) -> tuple[Floats, Floats]:
        """Weights (M, T) for the predictions (M, N, T), and the blend (N, T) with weights from the other folds.

        A rival that is NaN for a target stays out of it. `groups` numbers the rivals that are computed together.
        """
        errors = np.square(np.maximum(predicted, 0) - self.true) * self.care
        members = self.folds[:, None] == np.unique(self.folds)
        sums = np.swapaxes(errors, 1, 2) @ members
        total, blend, known = sums.sum(axis=-1), np.empty(self.true.shape), np.nan_to_num(predicted)
        for fold, rows in enumerate(members.T):
            weights = self._weights(np.delete(sums, fold, axis=-1).sum(axis=-1), groups, prior)
            blend[rows] = np.einsum("mt,mnt->nt", weights, known[:, rows])
        weights = self._weights(total, groups, prior)
        return weights, np.where(weights.any(axis=0), blend, np.nan)

    def _weights(self, errors: Floats, groups: NDArray[np.intp], prior: Floats) -> Floats:
        """In proportion to the likelihood of the errors, with each recipe as one observation."""
        entered = np.isfinite(errors)
        # Errors under 0.1 % are rounding, and would else make a rival look infinitely better than another.
        floor = 1e-6 * (self.true**2 * self.care).sum(axis=0) + 1e-100
        loss = np.log(np.where(entered, errors, 1e100) + floor)
        loss = np.where(entered, loss - loss.min(axis=0), 0)
        overall = loss.clip(max=1).sum(axis=1, keepdims=True) / entered.sum(axis=1, keepdims=True).clip(1)
        merit = prior - min(self.recipes, MOST_RECIPES) / 2 * ((1 - SHARED) * loss + SHARED * overall)
        weights = entered * np.exp(np.minimum(merit - np.where(entered, merit, -1e9).max(axis=0), 0))
        together = (groups[:, None] == groups) @ weights
        weights *= together >= np.minimum(SLIGHT * weights.sum(axis=0), together.max(axis=0))
        return weights / (weights.sum(axis=0) + 1e-100)
