"""Spectra of any length to the network's input."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csr_array

from sersplat.plugin import Bools, Floats, Spectra
from sersplat.references.rows import bridged

BASELINE_TERMS = 12


@dataclass(frozen=True)
class Grid:
    """`points` averages over the training spectra's `axis`."""

    axis: Floats
    points: int

    @cached_property
    def weights(self) -> csr_array:
        """(points, L) triangles, which average a finer axis and interpolate a coarser one."""
        centres, step = np.linspace(0, len(self.axis) - 1, self.points, retstep=True)
        reach = max(1.0, step)
        columns = np.floor(centres)[:, None] + np.arange(-int(reach), int(reach) + 2)
        weights = np.maximum(0, 1 - np.abs(columns - centres[:, None]) / reach)
        weights[(columns < 0) | (columns >= len(self.axis))] = 0
        weights /= weights.sum(axis=1, keepdims=True)
        rows, places = np.nonzero(weights)
        entries = (weights[rows, places], (rows, columns[rows, places].astype(np.intp)))
        return coo_array(entries, shape=(self.points, len(self.axis))).tocsr()

    @cached_property
    def shifts(self) -> Floats:
        return self.weights @ self.axis

    @cached_property
    def baselines(self) -> Floats:
        """(terms, points) orthonormal polynomials."""
        return np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, self.points), BASELINE_TERMS - 1))[0].T

    def sample(self, spectra: Spectra) -> tuple[Floats, Bools]:
        """(N, points) intensities with their gaps bridged, and where those gaps are."""
        values = spectra.on(self.axis).intensities
        masked = np.isnan(values)
        gaps = (self.weights @ masked.T).T > 0.5 if masked.any() else np.zeros((len(values), self.points), dtype=bool)
        return np.ascontiguousarray((self.weights @ bridged(values, self.axis).T).T), gaps

    def level(self, values: Floats) -> Floats:
        """Less a polynomial baseline. That is linear, so the bands of a mixture still add."""
        # einsum, unlike BLAS, rounds a row alike however many rows come with it.
        return values - np.einsum("nt,tp->np", np.einsum("np,tp->nt", values, self.baselines), self.baselines)

    def standardise(self, values: Floats) -> Floats:
        """Levelled, with a root mean square of 1; all zeros if nothing but a baseline was there."""
        levelled = self.level(values)
        size = np.sqrt(np.mean(levelled**2, axis=1, keepdims=True))
        flat = size <= 1e-6 * np.abs(values).max(axis=1, keepdims=True)
        return (levelled / np.where(flat, np.inf, size)).astype(np.float32)

    def complete(self, values: Floats, gaps: Bools, novelty: Floats) -> Floats:
        """With each gap filled by the spectrum most like the training mixtures that agrees with the rest.

        `novelty` (points, points) keeps the part of a spectrum that those mixtures do not explain.
        """
        filled = values.copy()
        for row in np.flatnonzero(gaps.any(axis=1)):
            gap = gaps[row]
            pull = novelty[gap].astype(np.float64)
            filled[row] -= filled[row].mean()
            filled[row, gap] -= np.linalg.solve(pull[:, gap] + 1e-5 * np.eye(gap.sum()), pull @ filled[row])
            # A gap without noise would make the spectrum look cleaner, and the calls surer, than they are.
            filled[row, gap] += np.resize((novelty @ filled[row])[~gap], gap.sum())
        return filled
