"""Spectra on any axis through the native fit, and its answers as tables of spectra by substances."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from sersplat._core.unmix import LAYERS, Scorer
from sersplat.builtin.models.unmix.options import UnmixOptions
from sersplat.plugin import Bools, Floats, Library, Spectra
from sersplat.references import Grid, Prepared

WEIGHTS = Path(__file__).with_name("scorer.safetensors")
FOUND = 3.6 + 1.645
"""In standard errors: where calls begin, and the margin within which 19 of 20 estimates fall."""
RESEMBLANCE = 0.15
"""The share from which a substance that is fitted but not called is said to resemble something in the sample."""
HIDDEN, WIDE_GAP = 0.5, 5
"""A substance is not looked for if this share of its bands' power lies in gaps of so many grid points or more."""
LIKENESS = 0.4
"""The cosine from which the best hit is said to resemble a sample that it does not explain."""
TINY = np.finfo(float).tiny


@dataclass(frozen=True)
class Fitted:
    """N spectra by K substances. Signals are multiples of a substance's mean reference, supposing it is there.

    Attributes:
        present: The set that the other figures describe.
        searched: Whether enough of the substance's bands lay in the spectrum's range.
        resembled: Not in the set, though it fits a good part of the spectrum.
        blank: The blank's signal.
        bands: The shifts of the bands left over, for the spectra that are `unknown`.
        rivals: Pairs of substances that a spectrum cannot tell apart, for the spectra that have any.
    """

    probability: Floats
    present: Bools
    signal: Floats
    error: Floats
    limit: Floats
    share: Floats
    share_limit: Floats
    searched: Bools
    resembled: Bools
    has_signal: Bools
    unknown: Bools
    crowded: Bools
    blank: Floats
    unexplained: Floats
    shift: Floats
    broadening: Floats
    bands: dict[int, list[float]]
    rivals: dict[int, set[tuple[int, int]]]


@cache
def scorer() -> Scorer:
    weights = load_file(WEIGHTS)
    return Scorer([weights[name] for name, _, _ in LAYERS])


class Fitter:
    def __init__(self, library: Library, options: UnmixOptions) -> None:
        self.library, self.options = library, options
        self.prepared = Prepared(library, Grid.over(library.parts, options.start, options.stop))
        self.main = np.searchsorted(
            self.prepared.substance[self.prepared.substance >= 0], range(len(library.substances))
        )
        self.has_blank = bool(self.prepared.sizes[self.prepared.substance < 0].any())

    def fit(self, spectra: Spectra, present: Bools | None = None) -> Fitted:
        """Given `present`, or else the substances that are more likely there than not."""
        prepared, shape = self.prepared, (len(spectra), len(self.main))
        sets = None if present is None else [np.flatnonzero(row).tolist() for row in present]
        found = prepared.core.analyze(spectra.intensities, spectra.shifts, scorer(), self.options, sets)
        samples, rows, norm = (
            np.repeat(np.arange(len(spectra)), found["count"].astype(np.intp)),
            found["row"],
            found["norm"],
        )
        probability, weight, fitted = np.zeros(shape), np.zeros(shape), np.zeros(shape, bool)
        np.maximum.at(probability, (samples, prepared.substance[rows]), found["probability"])
        cosine = np.zeros(shape, np.float32)
        np.maximum.at(cosine, (samples, prepared.substance[rows]), found["cosine"])
        alike = found["unknown"][:, None] & (cosine >= cosine.max(axis=1, keepdims=True).clip(LIKENESS))
        present = probability > 0.5 if present is None else present

        # A substance off the shortlist is as hard to see as the hardest on it.
        hardest = np.zeros(len(spectra))
        np.maximum.at(hardest, samples, found["error"])
        error, size = np.repeat(hardest[:, None], shape[1], axis=1), self._sizes(found["span"].reshape(-1, 2))
        searched = size > 0
        # Of a substance's forms the fitted one speaks for it, or else the main one, which alone has its scale.
        main = prepared.form[rows] == 0
        for chosen in (main, ~main & found["fitted"]):
            cells = samples[chosen], prepared.substance[rows[chosen]]
            weight[cells], error[cells], fitted[cells] = (found[key][chosen] for key in ("weight", "error", "fitted"))
            size[cells], searched[cells] = (found["size"] * main)[chosen], True
        searched &= present | ~self._hidden(spectra)
        error[~searched | (error == 0)] = np.nan
        scale = norm[:, None] / np.where(size > 0, size * prepared.sizes[self.main], np.where(searched, np.nan, np.inf))

        held = weight.clip(0) * (present & fitted)
        whole = (held.sum(axis=1) + found["unexplained"] + found["background"].clip(0) + TINY)[:, None]
        # What is fitted but not called is part of the unexplained already.
        share = np.minimum(weight.clip(0) / (whole + weight.clip(0) * ~fitted), 1)
        limit = FOUND * error
        return Fitted(
            probability=probability,
            present=present,
            signal=weight * scale,
            error=error * scale,
            limit=limit * scale,
            share=share,
            share_limit=limit / (whole + limit),
            searched=searched | (norm == 0)[:, None],
            resembled=~present & (alike | (fitted & (share > RESEMBLANCE))) & (found["unexplained"] > 0)[:, None],
            has_signal=norm > 0,
            unknown=found["unknown"],
            crowded=found["crowded"],
            blank=found["blank"] * norm / (prepared.sizes[np.argmin(prepared.substance)] + TINY) * self.has_blank,
            unexplained=found["unexplained"] / whole[:, 0],
            shift=np.where(norm > 0, found["shift"], np.nan),
            broadening=np.where(norm > 0, found["broadening"], np.nan),
            bands={row: prepared.grid.shifts[places].tolist() for row, places in found["leftovers"].items()},
            rivals={row: {self._pair(pair) for pair in pairs} for row, pairs in found["rivals"].items()},
        )

    def _pair(self, rows: tuple[int, int]) -> tuple[int, int]:
        one, other = sorted(self.prepared.substance[list(rows)].tolist())
        return one, other

    def _hidden(self, spectra: Spectra) -> Bools:
        """(N, K): whether a substance's main bands lie where a spectrum was masked, as when they are saturated."""
        hidden = np.zeros((len(spectra), len(self.main)), bool)
        rows = np.flatnonzero(np.isnan(spectra.intensities.sum(axis=1)))
        gaps = self.prepared.grid.profiles([spectra[rows]]).gaps.tolist() if len(rows) else []
        share = cache(lambda start, end: self.prepared.core.in_range(start, end)[self.main])
        for row, own in groupby(gaps, key=lambda gap: gap[0]):
            hidden[rows[row]] = sum(share(start, end) for _, start, end in own if end - start >= WIDE_GAP) > HIDDEN
        return hidden

    def _sizes(self, spans: Any) -> Floats:
        """(N, K): about the norm of each main reference's bands in each spectrum's range."""
        distinct, places = np.unique(spans.astype(np.int64) @ [1 << 32, 1], return_inverse=True)
        parts = [self.prepared.core.in_range(*divmod(span, 1 << 32))[self.main] for span in distinct.tolist()]
        return np.sqrt(np.reshape(parts, (-1, len(self.main))), dtype=float)[places]
