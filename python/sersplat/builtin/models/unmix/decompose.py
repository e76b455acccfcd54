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
    prepared, fitted = fitter.prepared, fitter.fit(spectrum, present[None])
    if (found := prepared.core.parts(spectrum.intensities, spectrum.shifts, called)) is None:
        return Fit(spectrum.names[0], spectrum.shifts, spectrum.intensities[0], spectrum.intensities[0], {})
    covered = ~spectrum.on(prepared.grid.shifts + np.nan_to_num(fitted.shift)).mask[0]
    first, last = np.flatnonzero(covered[: prepared.grid.end])[[0, -1]]
    shifts, measured = prepared.grid.shifts[first : last + 1], found[0][first : last + 1]
    parts = {k: np.zeros_like(measured) for k in (*called, -1)}
    for row, part in found[1]:
        if (k := prepared.substance[row]) in parts:
            parts[k] += part[first : last + 1]
    components = _above_baseline(np.array([*parts.values()]), shifts, "airpls")[:-1]
    rest = measured - sum(parts.values())
    background = measured - components.sum(axis=0) - _above_baseline(rest[None], shifts, "arpls")[0]
    measured[~covered[first : last + 1]] = np.nan
    others = components.sum(axis=0) - components
    return Fit(
        spectrum.names[0],
        shifts,
        measured,
        background,
        {names[k]: component for k, component in zip(called, components, strict=True)},
        {names[k]: _bands(own, other, shifts) for k, own, other in zip(called, components, others, strict=True)},
        fitted.bands.get(0, []),
        _runners_up(fitted, names, present),
    )


def _above_baseline(rows: Floats, shifts: Floats, method: str) -> Floats:
    return kernels.run(rows, shifts, [{"name": method, "lam": 6e3}])[0]


def _bands(own: Floats, others: Floats, shifts: Floats) -> list[float]:
    """The highest peaks that are more this substance's than all the others' together, else just the highest."""
    near = np.lib.stride_tricks.sliding_window_view(np.pad(own, 2, constant_values=np.inf), 5)
    peaks = np.flatnonzero((own >= near.max(axis=1)) & (own > max(0.1 * own.max(), 0)))
    clear = peaks[own[peaks] > others[peaks]]
    peaks = clear if len(clear) else peaks
    return shifts[peaks[np.argsort(-own[peaks])][:MOST_BANDS]].tolist()


def _runners_up(fitted: Fitted, names: list[str], present: Bools) -> dict[str, str]:
    probability, significance = fitted.probability[0], fitted.signal[0] / fitted.error[0]
    rivals = {one: other for pair in fitted.rivals.get(0, ()) for one, other in (pair, pair[::-1])}
    order = np.lexsort((-np.nan_to_num(significance), -probability))
    losers = order[(~present & ~np.isnan(significance))[order]][:MOST_RUNNERS_UP].tolist()

    def why(k: int) -> str:
        if k in rivals:
            return f"{names[rivals[k]]} fits about as well"
        if probability[k] > 0.5:
            return "the fit supports it, but the decision did not call it"
        if fitted.resembled[0, k]:
            return "something in the sample resembles it, but differs too much to be named"
        if significance[k] < 1:
            return "its bands are not there"
        if significance[k] > 4:
            return f"it would fit {fitted.share[0, k]:.1%} of the signal, but not all its bands agree"
        return f"its share of {fitted.share[0, k]:.1%} is only {significance[k]:.1f} standard errors"

    return {names[k]: why(k) for k in losers}
