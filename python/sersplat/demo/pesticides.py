"""Simulated SERS spectra of three pesticides, for trying sersplat without data.

The band positions are those that the two-stage paper lists. Heights, widths and everything else are made up.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from sersplat.data.library import BLANK, Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Floats, Spectra

# Position in cm⁻¹: height relative to the substance's highest band.
BANDS = {
    "paraquat": {840: 0.8, 1029: 0.12, 1190: 0.55, 1298: 0.45, 1646: 1.0, 1766: 0.06},
    "thiram": {560: 0.45, 932: 0.15, 1380: 1.0, 1512: 0.25},
    "tricyclazole": {
        596: 0.7,
        988: 0.4,
        1000: 0.35,
        1090: 0.25,
        1193: 0.2,
        1303: 0.55,
        1403: 0.5,
        1420: 1.0,
        1589: 0.45,
    },
}
SUBSTANCES = list(BANDS)
CLASSES = [members for size in (1, 2, 3) for members in combinations(range(3), size)]
"""The paper's seven classes, as places in `SUBSTANCES`: three pure, three pairs and all three."""

SHIFTS = np.arange(400.0, 1901.0, 1.5)
STRENGTHS = (5.0, 3.0, 1.0)
AMOUNT, UNIT = 10.0, "µM"
HALF_WIDTH = 8.0
COUNTS = 1000.0
BAND_VARIATION = 0.5
DRIFT = 0.5


def library(
    replicates: int | Sequence[int] = 20,
    seed: int = 0,
    *,
    blanks: int = 5,
    noise: float = 0.02,
    spot_variation: float = 0.08,
    strengths: Sequence[float] = STRENGTHS,
) -> Library:
    """References at 10 µM, and blanks.

    Args:
        replicates: Spectra of each substance, or a number for each.
        noise: Standard deviation, as a fraction of each spectrum's highest band.
        spot_variation: Relative standard deviation of each substance's signal from spot to spot.
        strengths: Each substance's highest band at the same concentration.
    """
    labels = np.repeat(np.arange(4), [*np.broadcast_to(replicates, 3), blanks])
    amounts = AMOUNT * np.eye(4, 3)[labels]
    intensities = _measure(amounts, np.random.default_rng([seed, 0]), noise, spot_variation, strengths)
    names = [[*SUBSTANCES, BLANK][label] for label in labels]
    return Library(Spectra(intensities, SHIFTS, names, {"amount": amounts.sum(axis=1), "unit": UNIT}))


def samples(
    per_class: int = 3,
    seed: int = 0,
    *,
    blanks: int = 0,
    noise: float = 0.02,
    spot_variation: float = 0.08,
    strengths: Sequence[float] = STRENGTHS,
) -> Mixtures:
    """So many of each of the seven `CLASSES`, shuffled: equal volumes of the references' solutions, as in the paper.

    The other arguments are those of `library`. One seed gives the two independent spots.
    """
    rng = np.random.default_rng([seed, 1])
    recipes = np.array([np.isin(range(3), members) * AMOUNT / len(members) for members in CLASSES])
    amounts = rng.permutation(np.vstack([np.repeat(recipes, per_class, axis=0), np.zeros((blanks, 3))]))
    names = [f"sample-{number:0{len(str(len(amounts)))}}" for number in range(1, len(amounts) + 1)]
    spectra = Spectra(_measure(amounts, rng, noise, spot_variation, strengths), SHIFTS, names)
    return Mixtures(spectra, list(SUBSTANCES), amounts, UNIT)


def _measure(
    amounts: Floats, rng: np.random.Generator, noise: float, spot_variation: float, strengths: Sequence[float]
) -> Floats:
    """Lorentzian bands on a broad background. The axis drifts a little, and bands vary within a substance too."""
    count = len(amounts)
    axes = SHIFTS + rng.normal(0, DRIFT, (count, 1))
    signal = np.zeros_like(axes)
    for bands, strength, amount in zip(BANDS.values(), strengths, amounts.T, strict=True):
        height = strength * amount / AMOUNT * rng.lognormal(0, spot_variation, count)
        for position, relative in bands.items():
            band = relative * height * rng.lognormal(0, BAND_VARIATION * spot_variation, count)
            signal += band[:, None] / (1 + ((axes - position) / HALF_WIDTH) ** 2)
    highest = np.where(amounts.any(axis=1), signal.max(axis=1), min(strengths))
    background = 0.5 + rng.uniform(0.5, 1.5, (count, 1)) * np.exp(-(((SHIFTS - 1000) / 900) ** 2))
    return COUNTS * (signal + background + noise * highest[:, None] * rng.standard_normal(signal.shape))
