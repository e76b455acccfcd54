"""Masking and flagging the damage in each spectrum before any model sees it."""

import numpy as np

from sersplat._core import damage
from sersplat.data.spectra import Bools, Floats, Spectra

HOLE, NARROWEST_HOLE = 8.0, 15.0
"""A step of so many times those on both sides, and of so many cm⁻¹, is a stretch that was cut out."""


def screen(spectra: Spectra) -> Spectra:
    """Mask padding, dropouts and saturated plateaus, and set the flags `saturated`, `missing_values` and `no_signal`.

    A spectrum with `no_signal` is masked whole. Each is judged alone and whatever its scale, and the
    intensities are copied only if some point must be masked.
    """
    masked, found = damage.screen(spectra.intensities)
    flags = dict(spectra.flags)
    for name, bit in (
        ("saturated", damage.SATURATED),
        ("missing_values", damage.MISSING_VALUES),
        ("no_signal", damage.NO_SIGNAL),
    ):
        flags[name] = (found & bit != 0) | flags.get(name, False)
    values = spectra.intensities if masked is None else masked
    # Masking its edges makes a hole a gap, which nothing is interpolated across.
    if (edges := _beside_holes(spectra.shifts)).any():
        values = np.where(edges, np.nan, values)
    return spectra.replace(intensities=values, flags=flags)


def _beside_holes(shifts: Floats) -> Bools:
    steps = np.diff(shifts)
    holes = steps[1:-1] > np.maximum(HOLE * np.maximum(steps[:-2], steps[2:]), NARROWEST_HOLE)
    edges = np.zeros(len(shifts), bool)
    edges[1:-2] |= holes
    edges[2:-1] |= holes
    return edges
