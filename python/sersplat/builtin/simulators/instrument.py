"""What an instrument adds to a mixture's own spectrum."""

from __future__ import annotations

import numpy as np
from pydantic import Field

from sersplat.plugin import Floats, Options

BASELINE_TERMS = 5


class InstrumentOptions(Options):
    noise: float = Field(0.005, ge=0, description="Standard deviation of white noise, as a share of the highest band.")
    noise_spread: float = Field(3, ge=1, description="Each spectrum's noise is up to this many times more or less.")
    baseline: float = Field(0.5, ge=0, description="Greatest height of a smooth baseline, likewise a share.")
    drift: float = Field(1.5, ge=0, description="Greatest error of the axis either way, in cm⁻¹.")
    broadening: float = Field(2, ge=0, description="Greatest extra width of the bands (σ of a Gaussian), in cm⁻¹.")
    response: float = Field(0.1, ge=0, lt=1, description="Greatest smooth change of sensitivity along the axis.")
    spikes: float = Field(0, ge=0, le=100, description="Mean number of cosmic spikes in a spectrum.")


def measure(
    options: InstrumentOptions, clean: Floats, shifts: Floats, heights: Floats, rng: np.random.Generator
) -> Floats:
    """(N, L) float32 spectra as measured. `heights` (N,) are those of their highest bands."""
    count, points = clean.shape
    values, heights = clean.astype(np.float32), heights[:, None].astype(np.float32)
    if options.broadening:
        from scipy.ndimage import gaussian_filter1d

        widest = gaussian_filter1d(values, options.broadening / np.median(np.diff(shifts)), mode="nearest")
        values += rng.random((count, 1), dtype=np.float32) * (widest - values)
    if options.drift:
        values = shifted(values, shifts, rng.uniform(-options.drift, options.drift, (count,)))
    if options.response:
        values *= 1 + options.response * (_smooth(count, shifts, rng) - _smooth(count, shifts, rng))
    if options.baseline:
        values += options.baseline * heights * _smooth(count, shifts, rng)
    if options.noise:
        level = options.noise * options.noise_spread ** rng.uniform(-1, 1, (count, 1)).astype(np.float32)
        values += level * heights * rng.standard_normal((count, points), dtype=np.float32)
    hit = np.repeat(np.arange(count), rng.poisson(options.spikes, count))
    values[hit, rng.integers(points, size=len(hit))] += heights[hit, 0] * rng.uniform(0.5, 5, len(hit))
    return values


def shifted(values: Floats, shifts: Floats, offsets: Floats) -> Floats:
    """Each row with its bands moved up the axis by its own offset in cm⁻¹."""
    rows = [np.interp(shifts - offset, shifts, row) for row, offset in zip(values, offsets, strict=True)]
    return np.array(rows, dtype=values.dtype).reshape(values.shape)


def _smooth(count: int, shifts: Floats, rng: np.random.Generator) -> Floats:
    """Random smooth curves, each from 0 up to a random height of at most 1."""
    orders = np.arange(1, BASELINE_TERMS + 1)
    phase = np.pi * (shifts - shifts[0]) / (shifts[-1] - shifts[0])
    terms = (np.cos(np.outer(orders, phase)) / orders[:, None]).astype(np.float32)
    curves = rng.standard_normal((count, BASELINE_TERMS), dtype=np.float32) @ terms
    curves -= curves.min(axis=1, keepdims=True)
    return curves * (rng.random((count, 1), dtype=np.float32) / curves.max(axis=1, keepdims=True))
