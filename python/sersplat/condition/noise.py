"""A spectrum's noise, and whether it holds anything else."""

import numpy as np

from sersplat.data.spectra import Bools, Floats

PLACES = 200
"""So many second differences give the noise to about 8 %."""
BLOCKS = (8, 16, 32, 64, 128)
"""The widths, in points, over which structure is looked for."""
LEAST_BLOCKS = 6
CHANCE = 6.0
"""Standard deviations that noise alone does not reach."""


def noise_of(values: Floats) -> Floats:
    """(N,): the standard deviation of each row's white noise, from the median size of its second differences."""
    middle = np.unique(np.linspace(1, max(values.shape[1] - 2, 0), PLACES).astype(int))
    if values.shape[1] < 3:
        return np.zeros(len(values))
    bends = np.sort(np.abs(values[:, middle - 1] - 2 * values[:, middle] + values[:, middle + 1]), axis=1)
    known = np.count_nonzero(~np.isnan(bends), axis=1)
    return np.nan_to_num(bends[np.arange(len(values)), known // 2] / (0.6745 * np.sqrt(6)), nan=0.0)


def featureless(values: Floats) -> Bools:
    """(N,): whether a row is noise about a straight line, as with the laser off.

    Sums of white noise over blocks differ alike at every width, while bands and backgrounds stand out at theirs.
    The narrowest blocks give the noise, so that smoothing or interpolation does not pass for structure.
    """
    place = np.linspace(-1, 1, values.shape[1])
    known = ~np.isnan(values)
    count = known.sum(axis=1, keepdims=True).clip(1)
    level = np.where(known, values, 0).astype(np.float64)
    level /= np.abs(level).max(axis=1, keepdims=True) + np.finfo(float).tiny
    level = (level - level.sum(axis=1, keepdims=True) / count) * known
    along = (place - (place * known).sum(axis=1, keepdims=True) / count) * known
    level -= along * (np.vecdot(level, along) / np.vecdot(along, along).clip(1e-12))[:, None]
    plain = np.ones(len(values), bool)
    widths = [width for width in BLOCKS if values.shape[1] >= LEAST_BLOCKS * width] or [1]
    for width in widths:
        blocks = values.shape[1] // width
        sums = level[:, : blocks * width].reshape(len(values), blocks, width).sum(axis=2) / np.sqrt(width)
        if width == widths[0]:
            used = (count[:, 0] / values.shape[1]).clip(1e-9)
            variance = np.square(np.diff(sums)).mean(axis=1) / 2 / used
        # Correlated neighbours raise wide blocks by up to a half.
        power = np.square(sums) / (1.5 * variance[:, None] + np.finfo(float).tiny)
        plain &= (power.mean(axis=1) < 1 + CHANCE * np.sqrt(2 / blocks) / 2) & (power.max(axis=1) < CHANCE**2 / 2)
    return plain
