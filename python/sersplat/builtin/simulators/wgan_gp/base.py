"""The composition-weighted base that the generator refines. This part is not in the paper."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sersplat.builtin.simulators.stock import above_baseline
from sersplat.plugin import Bools, Floats

ROUNDS = 4
PATTERNS = 48
EDGE = 1.2  # times the largest variance that white noise reaches by chance


@dataclass(frozen=True)
class Base:
    """A spectrum is Σ weightₖ partₖ + background, moved along the axis, plus a residue.

    The residue, over the height of the highest band and whitened, is what the generator has to make.

    Attributes:
        parts: (K + 1, L) each substance's spectrum, then the background.
        bands: (K, L) the parts above their baselines.
        response: (K, K + 1) a weight is its amount times a linear function of all the amounts.
        spot: (K,) standard deviation of the logarithm of each weight.
        drift: (1,) standard deviation of the move, in points.
        noise: (L,) standard deviation of the residue's white part.
        patterns: (P, L) orthonormal directions in which the residue varies more than that.
        spreads: (P,) by how many times.
    """

    parts: Floats
    bands: Floats
    response: Floats
    spot: Floats
    drift: Floats
    noise: Floats
    patterns: Floats
    spreads: Floats

    @classmethod
    def fit(cls, spectra: Floats, shifts: Floats, amounts: Floats) -> tuple[Base, Floats]:
        """The base, and the whitened residues of `spectra`."""
        # Amounts with a constant sum cannot tell a background from the substances, so the parts keep it.
        background = np.linalg.matrix_rank(_with_ones(amounts), rtol=1e-3) > np.linalg.matrix_rank(amounts, rtol=1e-3)
        parts = _parts(spectra, amounts, background)
        for _ in range(ROUNDS):
            halves = [_weights(spectra[:, start::2], parts[:, start::2], amounts > 0) for start in (0, 1)]
            response, spot, weights = _response(halves[0], halves[1], amounts)
            parts = _parts(spectra, weights, background)
        fitted = _with_ones(weights) @ parts
        slopes, rest = np.gradient(fitted, axis=1), spectra - fitted
        steep = np.diff(slopes, axis=1)
        moves = (np.diff(rest, axis=1) * steep).sum(axis=1) / (np.square(steep).sum(axis=1) + 1e-30)
        drift = np.sqrt(np.average(moves**2, weights=np.square(steep).sum(axis=1) + 1e-30))
        moves = np.clip(moves, -3 * drift, 3 * drift)
        bands = above_baseline(parts[:-1], shifts)
        residues = (rest - moves[:, None] * slopes) / heights(weights, bands)
        base = cls(parts, bands, response, spot, np.array([drift]), *_whitening(residues))
        return base, base._stretched(residues / base.noise, 1 / base.spreads)

    def compose(self, amounts: Floats, residues: Floats, rng: np.random.Generator) -> Floats:
        """Spectra from their amounts and whitened residues."""
        weights = amounts * np.maximum(_with_ones(amounts) @ self.response.T, 0)
        weights *= rng.lognormal(-(self.spot**2) / 2, self.spot, weights.shape)
        spectra = _with_ones(weights) @ self.parts
        spectra += self.drift * rng.standard_normal((len(spectra), 1)) * np.gradient(spectra, axis=1)
        return spectra + heights(weights, self.bands) * self.noise * self._stretched(residues, self.spreads)

    def _stretched(self, rows: Floats, factors: Floats) -> Floats:
        return rows + (rows @ self.patterns.T * (factors - 1)) @ self.patterns


def heights(weights: Floats, bands: Floats) -> Floats:
    """(N, 1) of each mixture's highest band; for a blank, that of a typical substance."""
    highest = (weights @ bands).max(axis=1, keepdims=True)
    return np.where(highest > 0, highest, np.median(bands.max(axis=1)) or 1)


def _with_ones(values: Floats) -> Floats:
    return np.column_stack([values, np.ones(len(values))])


def _parts(spectra: Floats, weights: Floats, background: bool) -> Floats:
    design = np.column_stack([weights, np.full(len(weights), float(background))])
    ridge = np.append(np.full(weights.shape[1], 1e-9), 1e-4) * len(design)
    return np.linalg.solve(design.T @ design + np.diag(ridge), design.T @ spectra)


def _weights(spectra: Floats, parts: Floats, present: Bools) -> Floats:
    """Least squares on the substances present alone, and on slopes, so that baselines do not count."""
    lag = max(1, spectra.shape[1] // 100)
    own, seen = (values[:, lag:] - values[:, :-lag] for values in (parts[:-1], spectra - parts[-1]))
    gram, products = own @ own.T, seen @ own.T
    gram += (1e-9 * np.trace(gram) + 1e-30) * np.eye(len(gram))
    weights = np.zeros(present.shape)
    for row, held in enumerate(present):
        weights[row, held] = np.linalg.solve(gram[np.ix_(held, held)], products[row, held])
    return weights


def _response(even: Floats, odd: Floats, amounts: Floats) -> tuple[Floats, Floats, Floats]:
    """The response, the spot variation and the likeliest weights, from weights fitted on alternate points.

    What the two fits share is the sample's own variation; where they differ is noise.
    """
    count, fitted, terms = amounts.shape[1], (even + odd) / 2, _with_ones(amounts)
    ridge = np.diag(np.append(np.full(count, 0.01), 1e-9))
    designs = (amount[:, None] * terms for amount in amounts.T)
    response = np.array([np.linalg.solve(d.T @ d + ridge, d.T @ w) for d, w in zip(designs, fitted.T, strict=True)])
    expected = amounts * (terms @ response.T)
    shared = np.maximum(((even - expected) * (odd - expected)).sum(axis=0), 0)
    variation = shared / (np.square(expected).sum(axis=0) + 1e-30)
    noise = np.square(even - odd).sum(axis=0) / (4 * np.count_nonzero(amounts, axis=0) + 1e-30)
    real = variation * expected**2
    return response, np.sqrt(np.log1p(variation)), expected + real / (real + noise + 1e-30) * (fitted - expected)


def _whitening(residues: Floats) -> tuple[Floats, Floats, Floats]:
    """The white noise at each point, and the patterns that stand out from it with their spreads."""
    from scipy.ndimage import median_filter
    from sklearn.utils.extmath import randomized_svd

    count, points = residues.shape
    rough = np.sqrt(np.mean(np.diff(residues, 2, axis=1) ** 2, axis=0) / 6)
    noise = median_filter(np.pad(rough, 1, "edge"), max(3, points // 8), mode="reflect") + 1e-6
    _, values, patterns = randomized_svd(residues / noise, min(PATTERNS, count, points), n_iter=2, random_state=0)
    spreads = values / np.sqrt(count)
    kept = spreads**2 > EDGE * (1 + np.sqrt(points / count)) ** 2
    return noise, patterns[kept], spreads[kept]
