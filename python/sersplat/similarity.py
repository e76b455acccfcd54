"""How alike two spectra are: the cosine of their band shapes over the range that both cover.

Neither a baseline nor the scale changes it.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from sersplat import kernels
from sersplat.data.library import Library
from sersplat.data.spectra import Floats

# In cm⁻¹: the grid, the smoothing, the width of what counts as baseline, and where the laser line's wing ends.
_STEP, _SMOOTH, _BASELINE, _LOWEST = 3.0, 4.0, 25.0, 200.0
_BLOCK = 1024


def band_shapes(library: Library) -> Floats:
    """(N, L) of unit length on one grid: each spectrum's smoothed slope less the local mean slope. NaN is unknown."""
    start, stop = min(part.shifts[0] for part in library.parts), max(part.shifts[-1] for part in library.parts)
    start = max(start, _LOWEST) if stop > 2 * _LOWEST else start
    # Three times finer at first, so that smoothing averages the noise of every measured point.
    fine = np.linspace(start, stop, int(np.clip(3 * (stop - start) / _STEP, 6, 15_000)))
    shapes = []
    for chunk in (chunk for part in library.parts for chunk in part.chunks(_BLOCK)):
        despiked, _ = kernels.run(chunk.intensities, chunk.shifts, [{"name": "despike"}])
        slope = np.diff(chunk.replace(intensities=despiked).on(fine).intensities)
        slope = _smoothed(slope, 3 * _SMOOTH / _STEP, least=0.98)[:, ::3]
        shapes.append(_unit(slope - _smoothed(slope, _BASELINE / _STEP, least=0.01)).astype(np.float32))
    return np.concatenate(shapes)


def _smoothed(values: Floats, sigma: float, least: float) -> Floats:
    """A Gaussian mean of the known points, unknown itself where they hold less than `least` of the weight."""
    known = ~np.isnan(values)
    total = gaussian_filter1d(np.where(known, values, 0), sigma, mode="constant", truncate=3)
    weight = gaussian_filter1d(known.astype(values.dtype), sigma, mode="constant", truncate=3)
    return total / np.where(known & (weight >= least), weight, np.nan)


def _unit(values: Floats) -> Floats:
    length = np.sqrt(np.nansum(values**2, axis=-1, keepdims=True))
    return values / np.where(length > 0, length, np.nan)


def consensus(shapes: Floats) -> tuple[Floats, Floats]:
    """A substance's typical shape, and each replicate's similarity to that of the others (NaN if it has none)."""
    values, known = np.nan_to_num(shapes), ~np.isnan(shapes)
    voters = known.sum(axis=1) > 0
    for _ in range(2):
        votes, present = values * voters[:, None], known & voters[:, None]
        with np.errstate(invalid="ignore", divide="ignore"):
            typical = votes.sum(axis=0) / present.sum(axis=0)
            others = np.where(present.sum(axis=0) > present, votes.sum(axis=0) - votes, np.nan)
            others /= present.sum(axis=0) - present
            both = known & ~np.isnan(others)
            a, b = np.where(both, shapes, 0), np.where(both, others, 0)
            agreement = (a * b).sum(axis=1) / np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
        if np.isfinite(agreement).sum() < 3:
            break
        # The second round leaves out the worst quarter, so that an outlier does not taint its mates.
        voters &= ~(agreement < np.nanquantile(agreement, 0.25) - 1e-6)
    return _unit(typical), agreement


def without_background(shapes: Floats, background: Floats) -> Floats:
    """What is each substance's own, once the blank that all of them hold is taken out."""
    direction = np.nan_to_num(background)
    overlap = np.maximum(~np.isnan(shapes) @ direction**2, 1e-9)
    return _unit(shapes - np.outer(np.nan_to_num(shapes) @ direction / overlap, direction))


def most_similar(shapes: Floats, candidates: Floats, own: NDArray[np.intp]) -> tuple[NDArray[np.intp], Floats]:
    """For each shape, the most similar candidate other than its own, and that similarity."""
    nearest, similarity = np.zeros(len(shapes), np.intp), np.zeros(len(shapes))
    b, b_known = np.nan_to_num(candidates).T, np.isfinite(candidates).astype(np.float32).T
    for first in range(0, len(shapes), _BLOCK):
        rows = slice(first, first + _BLOCK)
        a, a_known = np.nan_to_num(shapes[rows]), np.isfinite(shapes[rows]).astype(np.float32)
        # The share of each one's signal that lies where the other is known. A small overlap proves nothing.
        shared = (a**2 @ b_known) * (a_known @ b**2)
        cosines = np.where(shared > 0.2, a @ b / np.sqrt(np.maximum(shared, 0.2)), 0)
        cosines[np.arange(len(a)), own[rows]] = 0
        nearest[rows], similarity[rows] = cosines.argmax(axis=1), np.minimum(cosines.max(axis=1), 1)
    return nearest, similarity
