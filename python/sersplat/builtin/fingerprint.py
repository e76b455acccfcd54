"""Which part of a library's axis a plugin should look at."""

import numpy as np

from sersplat.builtin.simulators.stock import above_baseline
from sersplat.plugin import Chain, Library
from sersplat.references.rows import bridged

NARROWEST = 100  # cm⁻¹
WEAKEST_BAND = 0.2


def fingerprint_range(library: Library, start: float, stop: float) -> tuple[float, float]:
    """What all substances cover of `start` to `stop`, if each has a strong band there; else all that they share."""
    span = _covered(library)
    shifts = library.spectra.shifts[span]
    low, high = max(start, shifts[0]), min(stop, shifts[-1])
    inside = (shifts >= low) & (shifts <= high)
    if inside.any() and high - low >= min(NARROWEST, stop - start):
        bands = above_baseline(bridged(library.means[:, span], shifts), shifts)
        if np.all(bands[:, inside].max(axis=1) >= WEAKEST_BAND * bands.max(axis=1)):
            return float(low), float(high)
    return float(shifts[0]), float(shifts[-1])


def _covered(library: Library) -> slice:
    """What all substances cover or, in a library of such varied ranges that this is next to nothing, what most do."""
    shifts, known = library.spectra.shifts, ~np.isnan(library.means)
    starts, stops = known.argmax(axis=1), known.shape[1] - known[:, ::-1].argmax(axis=1)
    if shifts[stops.min() - 1] - shifts[starts.max()] >= NARROWEST:
        return slice(starts.max(), stops.min())
    return slice(int(np.median(starts)), int(np.median(stops)))


def paper_preprocessing(start: float, stop: float, points: int = 2048, power: float = 1.5) -> Chain:
    """The two-stage paper's section 3.3."""
    return [
        {"name": "resample", "start": start, "stop": stop, "points": points},
        {"name": "savgol", "window": 5, "order": 2},
        {"name": "modpoly", "poly_order": 5},
        "minmax",
        {"name": "power", "exponent": power},
    ]
