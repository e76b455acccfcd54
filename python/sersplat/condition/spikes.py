"""Where the references lead one to expect a band so sharp that it would pass for a cosmic spike."""

import numpy as np

from sersplat import kernels
from sersplat.data.library import Library
from sersplat.data.spectra import Bools, Floats

FINE = 2.0
"""In cm⁻¹. On an axis with smaller steps, every band is wider than a spike."""
SHARP = 0.4
"""Of its height: how far the top of a band of 2.5 points stands above its neighbours."""
STRONG = 0.3
"""Of the reference's whole span. Noise is as sharp, but lower."""


def sharp_bands(library: Library, shifts: Floats) -> Bools:
    """(L,): the points of an axis at or beside which some reference has a strong band only a point or two wide."""
    coarse = np.gradient(shifts) > FINE
    sharp = np.zeros(len(shifts), bool)
    if len(shifts) < 7 or not coarse.any():
        return sharp
    for chunk in (chunk for part in library.parts for chunk in part.chunks(1024)):
        despiked = kernels.run(chunk.intensities, chunk.shifts, ["despike"])[0]
        values = kernels.interpolate(despiked, chunk.shifts, shifts)
        above = values[:, 3:-3] - (values[:, 2:-4] + values[:, 4:-2]) / 2
        height = values[:, 3:-3] - (values[:, :-6] + values[:, 6:]) / 2
        span = np.fmax.reduce(values, axis=1, keepdims=True) - np.fmin.reduce(values, axis=1, keepdims=True)
        sharp[3:-3] |= ((above > SHARP * height) & (above > STRONG * span)).any(axis=0)
    return (np.convolve(sharp, np.ones(5), "same") > 0) & coarse
