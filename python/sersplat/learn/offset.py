"""How far a run's axis lies from the library's."""

import numpy as np

from sersplat import kernels
from sersplat.data.spectra import Floats
from sersplat.learn.bands import unit

FARTHEST = 32.0
"""In cm⁻¹."""
ROWS, REFERENCES = 64, 12
MATCH = 0.8
"""The share of their bands that the references fit in the better half of the samples, if they lack nothing."""
LEAD = 0.12
"""Otherwise they must fit so much more of the samples' power than at any other offset."""


def offset_of(rows: Floats, references: Floats, step: float) -> float | None:
    """In cm⁻¹, from band-passed rows and unit references. None if no offset makes them agree, or several do."""
    rows, reach = unit(rows[:ROWS]), int(FARTHEST / step)
    lags = np.arange(-reach, reach + 1, 0.5)[:-1]
    waves, turns = np.fft.rfft(rows), 2j * np.pi * np.fft.rfftfreq(rows.shape[1])

    def moved(lag: float) -> Floats:
        return np.fft.irfft(waves * np.exp(turns * lag), rows.shape[1])

    def misfits(lag: float) -> Floats:
        seen = moved(lag)
        overlap = seen @ references.T
        votes = np.bincount(overlap.argmax(axis=1), minlength=len(references)) + overlap.mean(axis=0)
        return kernels.nnls(references[np.argsort(-votes, kind="stable")[:REFERENCES]], seen)[1] ** 2

    each = np.array([misfits(lag) for lag in lags])
    costs = each.mean(axis=1)
    best = int(costs[1:-1].argmin()) + 1
    before, here, after = costs[best - 1 : best + 2]
    lead = costs[np.abs(lags - lags[best]) * step > 12].min() - here
    if min(before, after) <= here or (np.median(each[best]) > 1 - MATCH**2 and lead < LEAD):
        return None
    lag = lags[best] + 0.25 * (before - after) / (before + after - 2 * here)
    # One band fits any other if it is moved far enough, and samples from several instruments have no one offset.
    fitted = moved(lags[best]) * (moved(lags[best]) @ references.T @ references).clip(0)
    power = np.convolve(fitted.clip(0).sum(axis=0), np.ones(int(60 / step) + 1))
    one_band = power.max() > 0.9 * fitted.clip(0).sum()
    least = each.min(axis=0)
    agreed = np.abs(lags[each.argmin(axis=0)] - lag) * step <= max(step, 3)
    if (one_band and abs(lag * step) > 6) or agreed[least <= max(np.median(least), 1 - MATCH**2)].mean() < 0.75:
        return None
    return round(float(lag * step), 1) + 0.0
