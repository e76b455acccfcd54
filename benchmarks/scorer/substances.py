"""Simulated substances: lists of bands with the statistics of organics, minerals, solutions and adsorbates."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sersplat.data.spectra import Floats

# Characteristic group frequencies in cm⁻¹: centre, scatter, how often the group occurs, and a typical height.
GROUPS = np.array(
    [
        (620, 4, 0.25, 0.3),  # ring deformation
        (780, 40, 0.4, 0.6),
        (850, 35, 0.5, 0.7),
        (1002, 2.5, 0.25, 2.0),  # ring breathing
        (1030, 6, 0.3, 0.5),
        (1080, 25, 0.5, 0.6),  # C–C and C–O stretches
        (1170, 18, 0.4, 0.35),
        (1290, 35, 0.6, 0.5),
        (1380, 30, 0.4, 0.5),
        (1450, 9, 0.7, 0.6),  # CH₂ bend
        (1595, 12, 0.45, 0.9),  # ring stretch
        (1700, 35, 0.3, 0.4),  # C=O
        (2235, 12, 0.04, 1.5),  # C≡N
        (2880, 20, 0.7, 1.2),  # C–H stretches
        (2935, 15, 0.8, 1.8),
        (3060, 12, 0.4, 0.9),
    ]
)
# The bands that every monosubstituted benzene has, and their heights.
PHENYL = np.array(
    [(620, 0.15), (1002, 1.0), (1030, 0.28), (1157, 0.07), (1183, 0.08), (1585, 0.08), (1603, 0.2), (3060, 0.4)]
)
# Where the one strong band of many minerals lies: oxides, silicates, chromates, phosphates, sulfates, carbonates.
ANIONS = np.array([(230, 60), (350, 50), (500, 25), (670, 30), (845, 20), (965, 12), (995, 14), (1080, 15)])
FAMILIES = ("organic", "mineral", "solution", "adsorbate")


@dataclass(frozen=True)
class Bands:
    """Positions and full widths at half height in cm⁻¹, and heights."""

    centres: Floats
    widths: Floats
    heights: Floats

    def __add__(self, other: Bands) -> Bands:
        return Bands(*map(np.concatenate, zip(vars(self).values(), vars(other).values(), strict=True)))

    def scaled(self, factor: float | Floats) -> Bands:
        return Bands(self.centres, self.widths, self.heights * factor)

    def varied(self, rng: np.random.Generator, heights: float, centres: float, widths: float) -> Bands:
        """Each band changed by itself, with heavy tails. Broad bands move further."""
        change = rng.standard_t(5, (3, len(self.centres))).clip(-4, 4) * 0.8
        moved = self.centres + centres * change[0] * np.sqrt(self.widths / 12)
        return Bands(moved, self.widths * np.exp(widths * change[1]), self.heights * np.exp(heights * change[2]))


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def substance(rng: np.random.Generator, family: str) -> Bands:
    if family == "mineral":
        count, width = (
            int(log_uniform(rng, 1, 13)),
            log_uniform(rng, 3, 22) if rng.random() < 0.85 else log_uniform(rng, 25, 130),
        )
        centres = np.r_[rng.normal(*ANIONS[rng.integers(len(ANIONS))]), 110 + 1150 * rng.beta(1, 1.7, count - 1)]
        heights = np.r_[1, rng.lognormal(np.log(log_uniform(rng, 0.04, 0.5)), 0.8, count - 1)]
        return Bands(centres, width * rng.lognormal(0, 0.45, count), heights / heights.max())
    low, high = {"organic": (5, 20), "solution": (14, 45), "adsorbate": (10, 32)}[family]
    groups = GROUPS[rng.random(len(GROUPS)) < GROUPS[:, 2] * rng.uniform(0.3, 1.2)]
    others = int(log_uniform(rng, 3, 40 if family == "organic" else 22))
    centres = np.append(rng.normal(groups[:, 0], groups[:, 1]), rng.uniform(150, 1680, others))
    heights = np.append(groups[:, 3], [0.3] * others) * rng.lognormal(0, rng.uniform(0.6, 1.3), len(centres))
    if rng.random() < 0.15:
        ring = PHENYL[:, 1] * rng.lognormal(0, 0.3, len(PHENYL)) * heights.max() * log_uniform(rng, 0.7, 6)
        centres, heights = np.r_[centres, rng.normal(PHENYL[:, 0], 1.5)], np.r_[heights, ring]
    widths = log_uniform(rng, low, high) * rng.lognormal(0, 0.4, len(centres)) * np.where(centres > 2500, 1.8, 1)
    widths[np.abs(centres - 1002) < 5] *= 0.6
    return Bands(centres, widths, heights / heights[centres < 1800].max())


def relative(rng: np.random.Generator, parent: Bands, family: str, distance: float) -> Bands:
    """A look-alike, such as an isomer or a homologue. At a distance of 1 it keeps about half of the bands, roughly."""
    touched = rng.random(len(parent.centres)) < 0.3 + 0.6 * distance
    near = parent.varied(rng, 0.25 * distance, 2 * distance, 0.15 * distance)
    far = parent.varied(rng, 1.0 * distance**0.7, 11 * distance, 0.35 * distance)
    mixed = Bands(*(np.where(touched, b, a) for a, b in zip(vars(near).values(), vars(far).values(), strict=True)))
    new = substance(rng, family)
    kept = mixed.scaled(rng.random(len(touched)) > 0.45 * distance * (parent.heights < 0.9))
    whole = kept + new.scaled((rng.random(len(new.centres)) < 0.5 * distance + 0.1) * distance**0.7)
    seen = whole.heights > 0.004 * whole.heights.max()
    return Bands(whole.centres[seen], whole.widths[seen], whole.heights[seen] / whole.heights.max())


def constituent(rng: np.random.Generator, whole: Bands) -> Bands:
    """One part of a copolymer, a salt or a filled plastic: some of its bands, nearly as they are."""
    kept = rng.random(len(whole.centres)) < rng.uniform(0.3, 0.7)
    # Of the three strongest bands it has one and lacks one.
    kept[rng.permutation(np.argsort(-whole.heights)[:3])[:2]] = True, False
    part = Bands(whole.centres[kept], whole.widths[kept], whole.heights[kept] / whole.heights[kept].max())
    return part.varied(rng, 0.15, 1.0, 0.1)


def shoulders(rng: np.random.Generator, bands: Bands) -> Bands:
    """What heat, strain, small crystals or a second site add to one side of the bands."""
    side = rng.choice([-1, 1], p=[0.7, 0.3]) * rng.uniform(0.4, 1, len(bands.centres))
    heights = bands.heights * rng.uniform(0.2, 1, len(side)) * (rng.random(len(side)) < 0.6)
    return Bands(bands.centres + side * bands.widths.clip(8, 30), bands.widths * rng.uniform(1, 1.6), heights)


def background(rng: np.random.Generator) -> Bands:
    """Of a solvent, a container, a substrate or a matrix: mostly broad."""
    count = int(log_uniform(rng, 2, 25))
    widths = log_uniform(rng, 14, 130) * rng.lognormal(0, 0.7, count)
    heights = rng.lognormal(0, 0.7, count) * (widths / widths.max()) ** 0.3
    made = Bands(rng.uniform(150, 1750, count), widths, heights / heights.max())
    if rng.random() < 0.25:  # the D and G bands of amorphous carbon
        carbon = Bands(rng.normal([1350, 1580], [25, 15]), rng.uniform([100, 60], [220, 130]), rng.uniform([0.2, 1], 1))
        made = made.scaled(log_uniform(rng, 0.15, 1)) + carbon
    return made
