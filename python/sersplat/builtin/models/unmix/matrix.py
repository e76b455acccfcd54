"""A blank learnt from standards, for a library that has none."""

from __future__ import annotations

import numpy as np

from sersplat.builtin.models.unmix.fitter import Fitter
from sersplat.plugin import Floats, Mixtures, Spectra

LEAST_STANDARDS = 3
SHARED = 0.6  # of the residuals' power, that their mean must hold


def matrix_of(standards: Mixtures, fitter: Fitter) -> Spectra | None:
    """What the substances leave of each standard, if that is much the same in all of them."""
    if (fitter.library.labels < 0).any() or len(np.unique(standards.amounts, axis=0)) < LEAST_STANDARDS:
        return None
    prepared, spectra = fitter.prepared, standards.spectra
    signals = np.nan_to_num(fitter.fit(spectra, standards.amounts > 0).signal)
    signals = (signals - _background_part(standards.amounts, signals)) * (standards.amounts > 0)
    grid = prepared.grid
    fitted = Spectra(signals * prepared.sizes[fitter.main] @ prepared.profiles[fitter.main], grid.shifts)
    # On the standards' own axis, so that what they do not cover stays uncovered.
    left = Spectra(
        spectra.intensities - fitted.on(spectra.shifts).intensities, spectra.shifts, ["blank"] * len(spectra)
    )
    profiles = grid.profiles([left])
    bands = (grid.forward(profiles.values) * grid.known(profiles))[:, grid.bands] * profiles.scales[:, None]
    return left if np.square(bands.mean(axis=0)).sum() > SHARED * np.square(bands).sum(axis=1).mean() else None


def _background_part(amounts: Floats, signals: Floats) -> Floats:
    """The part of each signal that does not follow its amount: signal = gain · (slope · amount + offset)."""
    held = amounts.any(axis=0) & (signals.mean(axis=0) > 0)
    known, size = amounts[:, held] / amounts[:, held].mean(axis=0), signals[:, held].mean(axis=0)
    seen, weights = signals[:, held] / size, 1 / (known + 0.2)
    design, gains = np.stack([known, np.ones_like(known)], axis=-1), np.ones(len(amounts))
    for _ in range(30):
        # The ridge on the offset, and that on the gains, each weigh about as much as one observation.
        gram = np.einsum("nk,nki,nkj->kij", weights, design, design) + np.diag([1e-9, 1.0])
        products = np.einsum("nk,nki,nk->ki", weights, design, seen / gains[:, None])
        slopes, offsets = np.linalg.solve(gram, products[..., None])[..., 0].T
        expected = known * slopes + offsets
        gains = (((weights * expected * seen).sum(axis=1) + 1) / ((weights * expected**2).sum(axis=1) + 1)).clip(0.05)
        gains /= gains.mean()
    part = np.zeros_like(signals)
    part[:, held] = np.outer(gains, offsets * size)
    return part
