"""How alike two spectra are: the cosine of their band shapes over the range that both cover.

Neither a baseline nor the scale changes it.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sersplat import kernels
from sersplat.data.spectra import Floats, Spectra

# In cm⁻¹: the grid, the smoothing, the width of what counts as baseline, and where the laser line's wing ends.
_STEP, _SMOOTH, _BASELINE, _LOWEST = 3.0, 4.0, 25.0, 200.0
_BLOCK = 1024
_PAIRS = 1 << 24
"""Compared at a time, which bounds the memory and the wait for a Ctrl-C."""


def band_shapes(parts: Sequence[Spectra]) -> tuple[Floats, Floats]:
    """Each spectrum's smoothed slope less the local mean slope, on one grid: (N, L) of unit length, and their lengths.

    NaN is unknown.
    """
    start, stop = min(part.shifts[0] for part in parts), max(part.shifts[-1] for part in parts)
    start = max(start, _LOWEST) if stop > 2 * _LOWEST else start
    # Three times finer at first, so that smoothing averages the noise of every measured point.
    fine = np.linspace(start, stop, int(np.clip(3 * (stop - start) / _STEP, 6, 15_000)))
    shapes, sizes = [], []
    for chunk in (chunk for part in parts for chunk in part.chunks(_BLOCK)):
        despiked, _ = kernels.run(chunk.intensities, chunk.shifts, [{"name": "despike"}])
        slope: Floats = np.diff(kernels.interpolate(despiked, chunk.shifts, fine)).astype(np.float64)
        slope = _smoothed(slope, 3 * _SMOOTH / _STEP, least=0.98)[:, ::3]
        slope -= _smoothed(slope, _BASELINE / _STEP, least=0.01)
        shapes.append(_unit(slope).astype(np.float32))
        sizes.append(np.sqrt(np.nansum(slope**2, axis=1)))
    return np.concatenate(shapes), np.concatenate(sizes)


def _smoothed(values: Floats, sigma: float, least: float) -> Floats:
    """A Gaussian mean of the known points, unknown itself where they hold less than `least` of the weight."""
    known, count = ~np.isnan(values), values.shape[1]
    padded = 256 * -(-(count + round(4 * sigma)) // 256)
    gain = np.exp(-2 * (np.pi * sigma * np.fft.rfftfreq(padded)) ** 2)
    total, weight = (
        np.fft.irfft(np.fft.rfft(rows, padded) * gain, padded)[:, :count]
        for rows in (np.where(known, values, 0), known[:1] if (known == known[0]).all() else known)
    )
    return total / np.where(known & (weight >= least), weight, np.nan)


def clarity(shapes: Floats) -> Floats:
    """(N,): the share of each shape's power that stands above its noise, which its quietest half gives."""
    power, count = np.sort(shapes**2, axis=1), np.isfinite(shapes).sum(axis=1)
    # The median of a squared normal variate is 0.455.
    return np.nan_to_num(1 - count * power[np.arange(len(power)), count // 2] / 0.455).clip(0)


def cosines(shapes: Floats, others: Floats) -> Floats:
    """(N, M), over the range that both cover. A small overlap proves nothing, and gives 0."""
    a, b = np.nan_to_num(shapes), np.nan_to_num(others).T
    # The share of each one's signal that lies where the other is known.
    shared = (a**2 @ np.isfinite(others).T.astype(a.dtype)) * (np.isfinite(shapes).astype(a.dtype) @ b**2)
    return np.where(shared > 0.2, a @ b / np.sqrt(np.maximum(shared, 0.2)), 0).clip(max=1)


def holds(whole: Floats, part: Floats) -> float:
    """The share of the bands of `part` that `whole` has in proportion, whatever else it has."""
    whole, part = np.nan_to_num(whole), np.nan_to_num(part)
    weight = whole @ part
    return float(np.sum(part**2, where=whole * part > 0.4 * weight * part**2)) if weight > 0.2 else 0.0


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
    if not len(candidates):
        return nearest, similarity
    known = np.isfinite(candidates)
    # Among shapes with the usual range, as most of a large library's have, a cosine is a plain product.
    usual = known.mean(axis=0) > 0.5
    plain, odd = (known == usual).all(axis=1), (np.isfinite(shapes) != usual).any(axis=1)
    whole, others, step = np.nan_to_num(candidates).T, candidates[~plain], max(_PAIRS // len(candidates), 1)
    for rows in (some[at : at + step] for some in map(np.flatnonzero, (~odd, odd)) for at in range(0, len(some), step)):
        if odd[rows[0]] or not plain.any():
            alike = cosines(shapes[rows], candidates)
        else:
            alike = np.nan_to_num(shapes[rows]) @ whole
            alike[:, ~plain] = cosines(shapes[rows], others)
        each = np.arange(len(rows))
        alike[each, own[rows]] = 0
        nearest[rows] = alike.argmax(axis=1)
        similarity[rows] = alike[each, nearest[rows]].clip(max=1)
    return nearest, similarity
