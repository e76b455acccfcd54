"""A PLS regression as plain arrays: scikit-learn fits it, and NumPy applies it, also to spectra with gaps."""

from __future__ import annotations

import warnings
from dataclasses import dataclass

import numpy as np

from sersplat.plugin import Floats


@dataclass(frozen=True)
class Regression:
    """From L features to K targets through A components. It has no intercept: twice the signal is twice the amount.

    Attributes:
        rotations: (L, A) features to scores, which have unit variance in the training set.
        loadings: (L, A) scores to features.
        targets: (K, A) scores to targets.
        noise: (1,) the variance of what the components leave of a feature.
    """

    rotations: Floats
    loadings: Floats
    targets: Floats
    noise: Floats

    @classmethod
    def fit(cls, features: Floats, targets: Floats, components: int) -> Regression:
        from sklearn.cross_decomposition import PLSRegression

        size = rms(features)
        sizes = typical(targets)
        x, y = features / size, targets / sizes
        components = min(components, np.linalg.matrix_rank(x, rtol=1e-6))
        with warnings.catch_warnings():
            # It warns when the targets are used up early, or when two directions are equally good. Neither matters.
            warnings.simplefilter("ignore")
            # With each row's negative beside it the means are 0, so scikit-learn's centring changes nothing.
            pls = PLSRegression(components, scale=False, max_iter=50).fit(np.vstack([x, -x]), np.vstack([y, -y]))
        spread = rms(x @ pls.x_rotations_, axis=0)
        kept = spread > 1e-9 * spread.max()
        rotations = pls.x_rotations_[:, kept] / spread[kept] / size
        loadings = pls.x_loadings_[:, kept] * spread[kept] * size
        noise = max(rms(features - features @ rotations @ loadings.T), 1e-4 * size) ** 2
        arrays = rotations, loadings, pls.y_loadings_[:, kept] * spread[kept] * sizes[:, None], np.array([noise])
        return cls(*map(np.ascontiguousarray, arrays))

    def predict(self, features: Floats) -> tuple[Floats, Floats, Floats]:
        """The targets (N, K), the further doubt that gaps add to them (N, K), and the norm of the residual (N,)."""
        gaps = np.isnan(features)
        filled, doubt = np.where(gaps, 0, features), np.zeros((len(features), len(self.targets)))
        alike: dict[bytes, list[int]] = {}
        for row in np.flatnonzero(gaps.any(axis=1)).tolist():
            alike.setdefault(gaps[row].tobytes(), []).append(row)
        for rows in alike.values():
            # The likeliest scores given the points that are there tell what the others would have been.
            gap = gaps[rows[0]]
            known = self.loadings[~gap]
            covariance = np.linalg.inv(known.T @ known / self.noise + np.eye(known.shape[1]))
            scores = filled[rows] @ self.loadings @ covariance / self.noise
            filled[np.ix_(rows, gap)] = scores @ self.loadings[gap].T
            reach = self.targets @ self.rotations[gap].T @ self.loadings[gap]
            doubt[rows] = np.sqrt(((reach @ covariance) * reach).sum(axis=1))
        scores = filled @ self.rotations
        residual = np.where(gaps, 0, filled - scores @ self.loadings.T)
        return scores @ self.targets.T, doubt, np.linalg.norm(residual, axis=1)

    @property
    def gains(self) -> Floats:
        """(K,): the most that a change of norm 1 in the features can move each target."""
        return np.linalg.norm(self.rotations @ self.targets.T, axis=0)

    def first(self, components: int) -> Regression:
        """PLS finds its components one by one, so the first few are a smaller model."""
        kept = np.s_[:, :components]
        return Regression(self.rotations[kept], self.loadings[kept], self.targets[kept], self.noise)


def rms(values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    return np.sqrt(np.mean(values**2, axis=axis))


def typical(targets: Floats) -> Floats:
    """(K,): dividing by this gives each substance the same weight, whatever its unit."""
    return np.where(targets.any(axis=0), rms(targets, axis=0), 1)
