"""Simulated libraries and mixtures of any size, for timing."""

import numpy as np

from sersplat import Library, Mixtures, Spectra
from sersplat.data.spectra import Floats


def bands(count: int, shifts: Floats, rng: np.random.Generator) -> Floats:
    """Spectra of twelve Lorentzian bands each."""
    spectra = np.zeros((count, len(shifts)))
    for _ in range(12):
        height, centre, width = (rng.uniform(*span, (count, 1)) for span in [(0.1, 1), (450, 1850), (3, 12)])
        spectra += height / (1 + ((shifts - centre) / width) ** 2)
    return spectra


def library_of(substances: int, points: int = 1000) -> Library:
    shifts = np.linspace(400, 1900, points)
    names = [f"substance {number}" for number in range(substances)]
    return Library(Spectra(bands(substances, shifts, np.random.default_rng(0)), shifts, names, {"amount": 1.0}))


def mixtures_of(library: Library, count: int) -> Mixtures:
    """Up to three substances each, on a baseline, with noise."""
    rng, shifts = np.random.default_rng(1), library.spectra.shifts
    amounts = np.zeros((count, len(library.substances)))
    amounts[np.arange(count), rng.integers(amounts.shape[1], size=(3, count))] = rng.uniform(0.2, 1, (3, count))
    background = rng.uniform(1, 3, (count, 1)) * np.exp(-shifts / 1000) + rng.normal(0, 0.01, (count, len(shifts)))
    return Mixtures(Spectra(amounts @ library.means + background, shifts), library.substances, amounts)
