"""Peaks by their prominence, as in `scipy.signal.find_peaks`, whose import takes longer than a small analysis."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sersplat.data.spectra import Floats


class Peak(NamedTuple):
    """In points. `left` and `right` are where it has fallen by half its prominence."""

    top: int
    prominence: float
    left: float
    right: float


def peaks(values: Floats, least: float) -> Iterator[Peak]:
    """Those that stand at least `least` above the higher of the troughs that part them from higher ground."""
    inner = values[1:-1]
    tops = 1 + np.flatnonzero((inner > values[:-2]) & (inner >= values[2:]) & (inner - values.min() >= least))
    for top in tops.tolist():
        flanks = _flank(values[top::-1]), _flank(values[top:])
        if (prominence := values[top] - max(flank.min() for flank in flanks)) >= least and prominence > 0:
            left, right = (_crossing(flank, values[top] - prominence / 2) for flank in flanks)
            yield Peak(top, prominence, top - left, top + right)


def _flank(outward: Floats) -> Floats:
    """From a top to the first higher point, or to the end."""
    return outward[: np.argmax(outward > outward[0]) or None]


def _crossing(flank: Floats, level: float) -> float:
    below = int(np.argmax(flank <= level))
    return below - (level - flank[below]) / (flank[below - 1] - flank[below])
