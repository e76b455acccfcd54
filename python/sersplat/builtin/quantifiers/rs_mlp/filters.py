"""Banks of matched filters: each filter passes one substance, and as little as it can of all else that varies."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.ndimage import gaussian_filter1d

from sersplat.plugin import Floats, recipes_of

# Lengths are in points, 4 cm⁻¹ apart.
NARROW = 3  # σ of a second high-pass, which also removes uneven backgrounds, at the cost of broad bands
LOCAL_WIDTH = 6  # misfits this near go together, whatever the standards show
LOCAL_RECIPES = 30  # with so many recipes, the misfits' own covariance counts as much as its local part
WHITE = 0.5  # white noise that is added to it, beside its variance
GAIN_ROUNDS, CONTEXTS = 4, 3
TINY = 1e-12


class Bank(NamedTuple):
    """`source` gives the substances' spectra: the references, or a fit to the standards without or with gains."""

    source: Literal["references", "standards", "gains"]
    narrow: bool

    def fit(self, spectra: Floats, amounts: Floats, references: Floats) -> Floats:
        """(K + 1, L) weights that read each substance, then the background, from band-passed spectra."""
        spectra, recipes = self._passed(spectra), recipes_of(amounts).max() + 1
        if self.source == "references":
            parts = self._passed(references)
            weights = _matched(parts, spectra - spectra @ np.linalg.pinv(parts) @ parts, recipes)
            misfits = spectra - spectra @ weights.T @ parts
            background = _matched(np.vstack([parts, misfits.mean(axis=0)]), misfits, recipes)[-1]
            weights = np.vstack([_matched(parts, misfits, recipes), background])
        else:
            weights = _matched(*_regressed(spectra, amounts, GAIN_ROUNDS * (self.source == "gains")), recipes)
        # The high-pass is symmetric, so the weights can carry it.
        return self._passed(weights)

    def _passed(self, rows: Floats) -> Floats:
        return rows - gaussian_filter1d(rows, NARROW) if self.narrow else gaussian_filter1d(rows, 1)


BANKS = [Bank(source, narrow) for source in ("references", "standards", "gains") for narrow in (False, True)]


def contexts(spectra: Floats) -> Floats:
    """(CONTEXTS, L) weights that read the main ways in which the standards differ, whatever they are said to hold."""
    spreads = np.sqrt(_floored(spectra.var(axis=0)))
    scaled = (spectra - spectra.mean(axis=0)) / spreads
    return np.linalg.eigh(scaled.T @ scaled)[1].T[::-1][:CONTEXTS] / spreads


def _regressed(spectra: Floats, amounts: Floats, rounds: int) -> tuple[Floats, Floats]:
    """The parts in spectrum = gain × (amounts @ substances + background), and the misfits."""
    terms, gains = np.column_stack([amounts, np.ones(len(amounts))]), np.ones((len(spectra), 1))
    # Amounts with a constant sum cannot tell a background from the substances.
    terms[:, -1] = np.linalg.matrix_rank(terms, rtol=0.01) > np.linalg.matrix_rank(amounts, rtol=0.01)
    for _ in range(rounds + 1):
        parts = np.linalg.lstsq(gains * terms, spectra)[0]
        fitted = terms @ parts
        misfits = spectra - gains * fitted
        weighed = fitted / _floored(np.mean(misfits**2, axis=0))
        gains = (np.vecdot(weighed, spectra) / (np.vecdot(weighed, fitted) + TINY)).clip(0.2, 5)[:, None]
        gains /= np.median(gains)
    return parts, misfits


def _matched(parts: Floats, misfits: Floats, recipes: int) -> Floats:
    """Generalised least squares. A few misfits show little of their covariance, so it is drawn towards a local one."""
    covariance, points = misfits.T @ misfits / len(misfits), np.arange(parts.shape[1])
    local = LOCAL_RECIPES / (LOCAL_RECIPES + recipes)
    covariance *= (1 - local + local * np.exp(-((points / LOCAL_WIDTH) ** 2) / 2))[np.abs(points - points[:, None])]
    covariance[points, points] += WHITE * _floored(covariance.diagonal())
    weighed = cho_solve(cho_factor(covariance, check_finite=False), parts.T, check_finite=False).T
    gram = weighed @ parts.T
    return np.linalg.solve(gram + np.diag(1e-8 * gram.diagonal() + TINY), weighed)


def _floored(variances: Floats) -> Floats:
    smooth = gaussian_filter1d(variances, LOCAL_WIDTH)
    return (smooth + np.median(smooth)) / 2 + 1e-6 * smooth.max() + TINY
