"""A blank learnt from standards, for a library that has none."""

from __future__ import annotations

import numpy as np

from sersplat.builtin.models.unmix.fitter import Fitter
from sersplat.plugin import Mixtures, Spectra

LEAST_STANDARDS = 3
SHARED = 0.6  # of the residuals' power, that their mean must hold


def matrix_of(standards: Mixtures, fitter: Fitter) -> Spectra | None:
    """What the substances leave of each standard, if that is much the same in all of them."""
    if (fitter.library.labels < 0).any() or len(np.unique(standards.amounts, axis=0)) < LEAST_STANDARDS:
        return None
    whole, spectra = fitter.whole, standards.spectra
    signals = fitter.fit(spectra).signal.clip(0) * (standards.amounts > 0)
    fitted = Spectra(signals * whole.sizes[:-1] @ whole.profiles[:-1], whole.grid.shifts)
    # On the standards' own axis, so that what they do not cover stays uncovered.
    left = Spectra(
        spectra.intensities - fitted.on(spectra.shifts).intensities, spectra.shifts, ["blank"] * len(spectra)
    )
    bands = whole.grid.forward(whole.grid.observe([left])[0])[:, whole.grid.bands]
    return left if np.square(bands.mean(axis=0)).sum() > SHARED * np.square(bands).sum(axis=1).mean() else None
