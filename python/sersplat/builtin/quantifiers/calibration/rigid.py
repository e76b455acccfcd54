"""A second measurement of the called substances, for samples that differ from their references by noise alone.

A model that must name substances on any instrument lets bands move and drops all that is broad. Where neither is
needed, generalised least squares on the whole spectrum scatters less.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sersplat.plugin import Bools, Floats, Library, Signals, Spectra

MOST_SUBSTANCES, LEAST_POINTS = 16, 128
ROUNDS = 4
BLOCK = 1 << 15  # values, so that the transform stays in the cache
BASELINE = 30  # the cosine below which the first round expects a baseline
BROADEST = 200.0  # cm⁻¹; a misfit of a longer period is baseline
MISFIT = 1.7  # times the noise's power, in any octave of the bands: from here on the model's fit is the better
APART = 2.5  # standard errors: likewise, if the two fits differ by this


@dataclass(frozen=True)
class Rigid:
    """`shapes` has a row for each of the substances at `places`, and then those of the background."""

    shifts: Floats
    shapes: Floats
    places: Bools

    @classmethod
    def of(cls, library: Library, calibrated: Bools) -> Rigid | None:
        if not 0 < calibrated.sum() <= MOST_SUBSTANCES:
            return None
        wanted = np.split(np.r_[calibrated, True][library.labels], np.cumsum([*map(len, library.parts)]))
        parts = (part[rows] for part, rows in zip(library.parts, wanted, strict=False) if rows.any())
        library = Library(*parts).ordered(np.compress(calibrated, library.substances).tolist())
        shifts, means = library.spectra.shifts, library.means
        blank = library.blanks.intensities.mean(axis=0, keepdims=True, dtype=float) if library.blanks else means[:0]
        shapes = np.vstack([means, blank, np.ones(len(shifts)), shifts - shifts.mean()])
        known = np.isfinite(shapes).all(axis=0)
        return cls(shifts[known], shapes.compress(known, axis=1), calibrated) if known.sum() >= LEAST_POINTS else None

    def signal(self, spectra: Spectra, signals: Signals) -> Floats:
        """(N, K): the model's, moved to this fit's as far as that suits each spectrum."""
        values, refined = spectra.on(self.shifts).intensities, signals.signal.copy()
        rows = np.isfinite(values).all(axis=1) & ~signals.present[:, ~self.places].any(axis=1)
        if not rows.any():
            return refined
        cells = np.ix_(rows, self.places)
        called, before = signals.present[cells], signals.signal[cells]
        found, misfit = self._fitted(values[rows], called)
        change = np.nan_to_num(found - before) * called
        apart = np.nan_to_num(np.abs(change) / signals.error[cells]).max(axis=1)
        refined[cells] += change / (1 + np.maximum(misfit / MISFIT, apart / APART)[:, None].clip(max=100) ** 8)
        return refined

    def _fitted(self, values: Floats, called: Bools) -> tuple[Floats, Floats]:
        """The signals, and the misfit. The errors' variance is estimated for each octave of the cosine transform."""
        (shapes, sizes), octaves, count = self._design, self._octaves, called.shape[1]
        lengths, grams, clean, clear = self._grams
        blocks = map(self._sums, np.array_split(values, 1 + values.size // BLOCK))
        products, powers = map(np.concatenate, zip(*blocks, strict=True))
        floor = 1e-12 * powers.sum(axis=1, keepdims=True) + 1e-100
        free = np.pad(called, [(0, 0), (0, len(shapes) - count)], constant_values=True)
        pairs, diagonal = free[:, None] & free[..., None], np.eye(len(shapes))
        variances = floor * (1 + (BASELINE / np.array([octave.stop for octave in octaves])) ** 4)
        for _ in range(ROUNDS):
            weights = variances[:, -1:] / variances * clear
            gram, product = np.vecdot(weights[:, None, None], clean.T), np.vecdot(weights[:, None], products.mT)
            # The blank may be no more than a slope, or than noise.
            inverse = np.linalg.inv(gram * (pairs + 1e-10 * diagonal) + 1e-30 * diagonal) * pairs
            fitted, noise = np.vecdot(inverse, product[:, None]), variances[:, -1:]
            # The fit's own uncertainty counts, or an octave that it fits exactly would get all the weight.
            moments = fitted[:, None] * fitted[..., None] + noise[..., None] * inverse
            left = powers - 2 * np.vecdot(products, fitted[:, None]) + np.vecdot(moments[:, None], grams).sum(axis=2)
            variances = np.maximum.accumulate(np.maximum(left, floor)[:, ::-1] / lengths[::-1], axis=1)[:, ::-1]
        broad = sum(octave.start < 2 * np.ptp(self.shifts) / BROADEST for octave in octaves[:-2])
        return (fitted / sizes)[:, :count], variances[:, broad] / variances[:, -1]

    @cached_property
    def _grams(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Each octave's length and Gram matrix; that without the references' noise, which would pull every signal
        down; and the share of it that is not noise."""
        shapes, lengths = self._design[0], np.array([octave.stop - octave.start for octave in self._octaves])
        grams = np.array([shapes[:, octave] @ shapes[:, octave].T for octave in self._octaves])
        bends, own = np.median(np.abs(np.diff(self.shapes, 2)), axis=1), np.s_[:, : self.places.sum()]
        noise = np.square(bends / 0.6745 / self._design[1]) / 6 * len(self.shifts) / 2
        clean = grams - lengths[:, None, None] * np.diag(noise)
        clear = np.einsum("jpp->jp", clean)[own].sum(axis=1) / (np.einsum("jpp->jp", grams)[own].sum(axis=1) + 1e-100)
        values, vectors = np.linalg.eigh(clean)
        return lengths, grams, vectors * values.clip(0)[:, None] @ vectors.mT, clear.clip(1e-9)

    def _sums(self, values: Floats) -> tuple[Floats, Floats]:
        """In each octave: the spectra's products with the shapes (N, octaves, shapes), and with themselves."""
        cosines, shapes = _cosines(values), self._design[0]
        # A matrix product would round each row by how many there are, and results must not depend on the chunks.
        products = np.stack(
            [np.vecdot(cosines[:, None, octave], shapes[:, octave]) for octave in self._octaves], axis=1
        )
        return products, np.add.reduceat(cosines * cosines, [octave.start for octave in self._octaves], axis=1)

    @cached_property
    def _design(self) -> tuple[Floats, Floats]:
        shapes = _cosines(self.shapes)
        sizes = np.linalg.norm(shapes, axis=1) + 1e-100
        return shapes / sizes[:, None], sizes

    @cached_property
    def _octaves(self) -> list[slice]:
        """The first has 16 terms or more, so that the background's leave enough for a variance."""
        edges = [0, *(len(self.shifts) >> step for step in range(len(self.shifts).bit_length() - 5, -1, -1))]
        return list(map(slice, edges, edges[1:]))


def _cosines(rows: Floats) -> Floats:
    """The cosine transform, in which smooth baselines and white noise both have independent terms."""
    count = rows.shape[1]
    # Makhoul's reordering takes half the time of mirroring, and SciPy takes longer to import than either to run.
    half = np.fft.rfft(np.hstack([rows[:, ::2], rows[:, 1::2][:, ::-1]]))
    half *= np.exp(-0.5j * np.pi * np.arange(half.shape[1]) / count).astype(half.dtype)
    return np.ascontiguousarray(np.hstack([half.real, -half.imag[:, (count - 1) // 2 : 0 : -1]], dtype=float))
