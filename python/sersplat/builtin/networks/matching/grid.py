"""Spectra on the matcher's even grid, and the filter that leaves only their bands."""

import numpy as np
from scipy import fft

from sersplat.plugin import Floats, Library, Spectra
from sersplat.references.rows import bridged

STEP = 2  # cm⁻¹
FEWEST_POINTS, MOST_POINTS = 64, 1200
HIGHEST_SHIFT = 2400  # cm⁻¹; the C–H and O–H stretches beyond are much alike, and strong enough to drown the rest
WEAKEST_BAND = 0.1
NOISE_WIDTH, BASELINE_WIDTH = 1.2, 24  # σ of the two Gaussians whose difference passes bands


def grid_for(library: Library) -> Floats:
    """What most substances cover, without the highest shifts unless some substance has its only bands there."""
    shifts, known = library.spectra.shifts, ~np.isnan(library.means)
    start = np.median(shifts[known.argmax(axis=1)])
    stop = np.median(shifts[::-1][known[:, ::-1].argmax(axis=1)])
    grid = _even(start, stop)
    if start + STEP * FEWEST_POINTS < HIGHEST_SHIFT < stop:
        bands = band_passed(on_grid(Spectra(library.means, shifts), grid)[0])
        if np.all(bands[:, grid < HIGHEST_SHIFT].max(axis=1) >= WEAKEST_BAND * bands.max(axis=1)):
            return _even(start, HIGHEST_SHIFT)
    return grid


def on_grid(spectra: Spectra, grid: Floats) -> tuple[Floats, Floats]:
    """(N, L) intensities with their gaps bridged, and 1 where they were measured."""
    fine = np.linspace(grid[0], grid[-1], 2 * len(grid) - 1)
    values = spectra.on(fine).intensities.astype(np.float64)
    known = ~np.isnan(values[:, ::2])
    values = np.pad(bridged(values, fine), ((0, 0), (1, 1)), "edge")
    return (values[:, :-2:2] + 2 * values[:, 1::2] + values[:, 2::2]) / 4, known.astype(np.float32)


def band_passed(values: Floats) -> Floats:
    """Without noise or baseline. The filter is linear, so a mixture stays the sum of its parts."""
    points, reach = values.shape[1], 4 * BASELINE_WIDTH
    # Each end goes on at its own slope, or a steep baseline would leave a band there.
    edge, ramp = BASELINE_WIDTH // 3, np.arange(1, reach + 1, dtype=values.dtype)
    values = values - values[:, :1]
    left, right = (
        ends[:, :1] + ramp * (ends[:, :edge] - ends[:, edge : 2 * edge]).mean(axis=1, keepdims=True) / edge
        for ends in (values, values[:, ::-1])
    )
    size = fft.next_fast_len(points + 2 * reach, real=True)
    squares = -2 * (np.pi * fft.rfftfreq(size)) ** 2
    passed = (np.exp(squares * NOISE_WIDTH**2) - np.exp(squares * BASELINE_WIDTH**2)).astype(values.dtype)
    return fft.irfft(fft.rfft(np.hstack([left[:, ::-1], values, right]), size) * passed, size)[:, reach:][:, :points]


def _even(start: float, stop: float) -> Floats:
    return np.linspace(start, stop, np.clip(round((stop - start) / STEP) + 1, FEWEST_POINTS, MOST_POINTS))
