"""What the network learns from: simulated mixtures, some with foreign bands."""

from __future__ import annotations

import numpy as np

from sersplat.builtin.models.rs_mlp.grid import Grid
from sersplat.plugin import Floats, Mixtures, Training

CHUNK = 1024  # spectra simulated at once, which bounds the memory on a long axis
STRANGERS = 0.2  # of the spectra with foreign bands hold nothing else
HALF_WIDTHS = (2, 40)  # cm⁻¹
MOST_BANDS = 20


def simulated(training: Training, grid: Grid, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """(count, points) spectra on the grid and their (count, K) amounts."""
    simulator = training.simulator()
    sizes = np.diff([*range(0, count, CHUNK), count])
    parts = [on_grid(simulator.simulate(int(size), rng), training, grid) for size in sizes]
    return np.concatenate([values for values, _ in parts]), np.concatenate([amounts for _, amounts in parts])


def on_grid(mixtures: Mixtures, training: Training, grid: Grid) -> tuple[Floats, Floats]:
    return grid.sample(training.view(mixtures.spectra))[0], mixtures.over(training.substances).amounts


def fractions(amounts: Floats) -> Floats:
    total = amounts.sum(axis=1, keepdims=True)
    return amounts / np.where(total > 0, total, 1)


def with_foreign(
    values: Floats, amounts: Floats, grid: Grid, share: float, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Standardised spectra and their fractions, with the bands of an unknown substance added to `share` of them."""
    spectra, truth = grid.standardise(values), fractions(amounts)
    rows = np.flatnonzero(rng.random(len(spectra)) < share)
    strangers = rows[rng.random(len(rows)) < STRANGERS]
    spectra[strangers], truth[strangers] = rng.standard_normal((len(strangers), grid.points)), 0
    strongest = np.where(truth[rows].any(axis=1, keepdims=True), 1.5, 100)
    strength = 0.01 * (strongest / 0.01) ** rng.random((len(rows), 1))
    spectra[rows] = grid.standardise(spectra[rows] + strength * grid.standardise(_bands(len(rows), grid, rng)))
    return spectra, truth


def _bands(count: int, grid: Grid, rng: np.random.Generator) -> Floats:
    """Spectra of made-up substances: Lorentzian bands at random places."""
    shifts, spectra = grid.shifts.astype(np.float32), np.zeros((count, grid.points), dtype=np.float32)
    bands = rng.integers(1, MOST_BANDS + 1, count)
    typical = HALF_WIDTHS[0] * (HALF_WIDTHS[1] / HALF_WIDTHS[0]) ** rng.random(count)
    for band in range(MOST_BANDS):
        rows = bands > band
        centres = rng.uniform(shifts[0], shifts[-1], rows.sum())
        widths, heights = typical[rows] * rng.lognormal(0, 0.3, rows.sum()), rng.exponential(size=rows.sum())
        centre, width, height = np.array([centres, widths, heights], np.float32)[..., None]
        spectra[rows] += height / (1 + ((shifts - centre) / width) ** 2)
    return spectra
