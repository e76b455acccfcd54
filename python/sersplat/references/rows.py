"""Spectra as the rows of an array."""

import numpy as np

from sersplat.data.spectra import Floats


def unit(rows: Floats) -> Floats:
    """Each row at a norm of 1 over its unmasked points, or left at 0."""
    norms = np.sqrt(np.nansum(rows**2, axis=-1, keepdims=True))
    return rows / np.where(norms > 0, norms, 1)


def bridged(values: Floats, shifts: Floats) -> Floats:
    """With masked points filled by straight lines, level beyond the ends. A wholly masked row becomes 0."""
    filled, masked = values.copy(), np.isnan(values)
    for row in np.flatnonzero(masked.any(axis=1)):
        known = ~masked[row]
        filled[row] = np.interp(shifts, shifts[known], values[row, known]) if known.any() else 0
    return filled
