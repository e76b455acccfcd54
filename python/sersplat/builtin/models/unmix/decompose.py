"""One spectrum taken apart, for people to look at."""

from __future__ import annotations

import numpy as np

from sersplat import kernels
from sersplat.builtin.models.unmix.fitter import Fitted, Fitter
from sersplat.plugin import Bools, Fit, Floats, Spectra

MOST_BANDS = 6
MOST_RUNNERS_UP = 3


def decompose(fitter: Fitter, spectrum: Spectra, present: Bools) -> Fit:
    """The spectrum is shown as it was fitted: on the grid, and aligned with the library."""
    names, called = fitter.library.substances, np.flatnonzero(present).tolist()
    prepared = next((prepared for _, prepared in fitter.groups(spectrum)), None)
    if prepared is None:
        return Fit(spectrum.names[0], spectrum.shifts, spectrum.intensities[0], spectrum.intensities[0], {})
    shifts, row = prepared.grid.shifts, spectrum.intensities[0].astype(np.float64)
    measured, weights, changes = prepared.core.parts(row, spectrum.shifts, fitter.options, called)
    parts = weights[:, None] * prepared.profiles[[*called, -1]] + changes.reshape(len(weights), -1)
    components = _above_baseline(parts[:-1], shifts, "airpls")
    rest = measured - parts.sum(axis=0)
    background = measured - components.sum(axis=0) - _above_baseline(rest[None], shifts, "arpls")[0]
    measured[spectrum.on(shifts).mask[0]] = np.nan
    fitted = fitter.fit(spectrum)
    others = components.sum(axis=0) - components
    return Fit(
        spectrum.names[0],
        shifts,
        measured,
        background,
        {names[k]: component for k, component in zip(called, components, strict=True)},
        {names[k]: _bands(own, other, shifts) for k, own, other in zip(called, components, others, strict=True)},
        fitted.bands.get(0, []) if fitted.foreign[0] > fitter.options.unknown else [],
        _runners_up(fitted, names, present),
    )


def _above_baseline(rows: Floats, shifts: Floats, method: str) -> Floats:
    return kernels.run(rows, shifts, [{"name": method, "lam": 1e5}])[0]


def _bands(own: Floats, others: Floats, shifts: Floats) -> list[float]:
    """The highest peaks that are more this substance's than all the others' together, else just the highest."""
    near = np.lib.stride_tricks.sliding_window_view(np.pad(own, 4, constant_values=np.inf), 9)
    peaks = np.flatnonzero((own >= near.max(axis=1)) & (own > max(0.1 * own.max(), 0)))
    clear = peaks[own[peaks] > others[peaks]]
    peaks = clear if len(clear) else peaks
    return shifts[peaks[np.argsort(-own[peaks])][:MOST_BANDS]].tolist()


def _runners_up(fitted: Fitted, names: list[str], present: Bools) -> dict[str, str]:
    probability, significance = fitted.probability[0], fitted.signal[0] / fitted.error[0]
    rivals = {one: other for pair in fitted.rivals.get(0, []) for one, other in (pair, pair[::-1])}
    order = np.lexsort((-np.nan_to_num(significance), -probability))
    losers = [k for k in order if not present[k] and not np.isnan(significance[k])][:MOST_RUNNERS_UP]

    def why(k: int) -> str:
        if k in rivals:
            return f"{names[rivals[k]]} fits about as well"
        if probability[k] > 0.5:
            return "the fit supports it, but the decision did not call it"
        if significance[k] < 1:
            return "its bands are not there"
        return f"its share of {fitted.share[0, k]:.1%} is only {significance[k]:.1f} standard errors"

    return {names[k]: why(k) for k in losers}
