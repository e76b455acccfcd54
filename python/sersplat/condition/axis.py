"""Setting the axis by a measured spectrum of a shift standard."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.polynomial import Polynomial

from sersplat import kernels
from sersplat.condition.acquisition import SAME_LASER, positive
from sersplat.condition.bands import Bands, find_bands
from sersplat.condition.damage import screen
from sersplat.condition.spikes import FINE
from sersplat.data.spectra import Floats, Spectra
from sersplat.errors import InputError

REACH, STRETCH = 40.0, 0.015
"""The largest error that is looked for: in cm⁻¹, and in cm⁻¹ for each cm⁻¹."""
NEAR = 4.0
"""In cm⁻¹: how far from a straight correction a band may lie."""
MOST_SCATTER = 1.5
"""In cm⁻¹, of the bands about the correction. Related substances have the same bands, a few cm⁻¹ aside."""
FOREIGN = 0.15
"""Of the highest band: no band of another substance may be higher."""
LASER_WING = 180.0
LONE_WIDTH, LONE_REACH = 18.0, 20.0
"""In cm⁻¹. A standard of one band is known only by how narrow and how near that is."""


@dataclass(frozen=True)
class Standard:
    """Shifts in cm⁻¹.

    Attributes:
        strong: Published bands that every instrument shows. The first, as `main`, must be in range.
        weak: Further published ones that stand alone.
        others: Where it has bands that are not published, or that are broad or merge with a neighbour.
    """

    name: str
    strong: tuple[float, ...]
    weak: tuple[float, ...]
    others: tuple[tuple[float, float], ...]


# The shifts are those of ASTM E1840. It does not list silicon, for which 520.7 is the usual value.
STANDARDS = (
    Standard(
        "polystyrene",
        (1001.4, 620.9, 1031.8, 1602.3),
        (795.8, 1155.3, 1583.1, 3054.3),
        ((195, 240), (1175, 1205), (1440, 1460), (2840, 3070)),
    ),
    Standard(
        "acetaminophen",
        (857.9, 651.6, 797.2, 1168.5, 1236.8, 1323.9, 1648.4),
        (
            213.3,
            329.2,
            390.9,
            465.1,
            504.0,
            710.8,
            834.5,
            968.7,
            1105.5,
            1278.5,
            1371.5,
            1515.1,
            1561.6,
            2931.1,
            3064.6,
        ),
        ((598, 633), (1250, 1263), (1600, 1625), (3005, 3110), (3315, 3340)),
    ),
    Standard(
        "cyclohexane",
        (801.3, 1028.3, 1266.4, 1444.4),
        (384.1, 426.3, 1157.6, 2664.4, 2852.9),
        ((2620, 2710), (2880, 2945)),
    ),
    Standard("silicon", (520.7,), (), ((285, 315), (920, 995))),
)


@dataclass(frozen=True)
class AxisCorrection:
    """What an instrument's shifts need to be true ones. Call it on `Spectra` to correct them.

    Attributes:
        measured: The standard's bands as the instrument has them, in cm⁻¹.
        published: The same bands as they should be.
        degree: 0 for an offset, 1 with a stretch, 2 with a curve.
        laser: The standard's laser line in nm, or NaN.
        sources: The files that it was read from.
    """

    standard: str
    measured: list[float]
    published: list[float]
    degree: int
    laser: float = np.nan
    sources: tuple[Path, ...] = ()

    @classmethod
    def of(cls, spectra: Spectra) -> AxisCorrection:
        """From one or more spectra of polystyrene, silicon, acetaminophen or cyclohexane."""
        spectra, lasers = screen(spectra), positive(spectra.metadata, "laser")
        values, shifts = spectra.intensities[~spectra.flags["no_signal"]], spectra.shifts
        if not len(values):
            raise InputError("the axis standard holds no signal: measure it again")
        # On a coarse axis a standard's bands are as narrow as spikes.
        values = np.where(np.gradient(shifts) > FINE, values, kernels.run(values, shifts, ["despike"])[0])
        known = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            mean = np.nansum(values, axis=0) / known.sum(axis=0)
        bands = find_bands(shifts, np.where(shifts > LASER_WING, mean, np.nan))
        covered = shifts[known.any(axis=0)][[0, -1]]
        for standard in STANDARDS:
            if pairs := _matched(standard, bands, covered):
                (measured, published), laser = pairs, np.nan if lasers is None else float(lasers[0])
                correction = cls(
                    standard.name, measured.tolist(), published.tolist(), _degree(*pairs), laser, spectra.sources
                )
                if correction.scatter <= MOST_SCATTER:
                    return correction
        highest = ", ".join(f"{shift:.0f}" for shift in np.sort(bands.shift[np.argsort(-bands.height)[:5]]))
        raise InputError(
            f"the axis standard is not polystyrene, acetaminophen or cyclohexane within {REACH:g} cm⁻¹ of their bands, "
            f"nor silicon within {LONE_REACH:g} "
            f"({f'its highest are at {highest} cm⁻¹' if highest else 'no band stands out of its noise'}): "
            "give a clear, unclipped spectrum of one of these, measured alone"
        )

    @property
    def scatter(self) -> float:
        """The RMS distance of the corrected bands from the published ones, in cm⁻¹."""
        return float(np.sqrt(np.mean((self.corrected(np.array(self.measured)) - self.published) ** 2)))

    def corrected(self, shifts: Floats) -> Floats:
        """Beyond the standard's bands a curve goes on straight."""
        change = _fit(np.array(self.measured), np.array(self.published), self.degree)
        within = np.clip(shifts, self.measured[0], self.measured[-1])
        return shifts + change(within) + change.deriv()(within) * (shifts - within)

    def __call__(self, spectra: Spectra) -> Spectra:
        lasers = positive(spectra.metadata, "laser")
        if lasers is not None and (other := np.abs(lasers - self.laser) > SAME_LASER).any():
            raise InputError(
                f"{spectra.names[other.argmax()]} was taken at {lasers[other][0]:g} nm and the axis standard at "
                f"{self.laser:g} nm: measure the standard with the samples' laser and grating"
            )
        shifts = self.corrected(spectra.shifts)
        moved = np.full(len(spectra), np.round(np.mean(shifts - spectra.shifts), 2))
        return spectra.replace(shifts=shifts, metadata=spectra.metadata | {"axis_correction": moved})

    def __str__(self) -> str:
        ends = np.array(self.measured)[[0, -1]]
        first, last = self.corrected(ends) - ends
        moved = f"{first:+.1f} cm⁻¹" + f" at {ends[0]:.0f} to {last:+.1f} at {ends[1]:.0f}" * (self.degree > 0)
        basis = f"{len(self.measured)} bands, left {self.scatter:.1f} cm⁻¹ off"
        basis = basis if len(self.measured) > 1 else "one band, which shows no stretch"
        return f"the samples' axis is moved by {moved}, as {self.standard} shows ({basis})"


def _matched(standard: Standard, bands: Bands, covered: Floats) -> tuple[Floats, Floats] | None:
    """The measured and the published shifts, if the spectrum has all the strong bands and none that is foreign."""
    main, lines = standard.strong[0], np.sort([*standard.strong, *standard.weak])
    reach = REACH if len(lines) > 1 else LONE_REACH
    starts = bands.shift[(np.abs(bands.shift - main) <= reach) & (bands.height > 0.2 * bands.height.max(initial=0))]
    if not len(starts):
        return None
    stretches = np.linspace(-STRETCH, STRETCH, 61) if len(lines) > 1 else np.zeros(1)
    expected = (starts[:, None, None] + np.outer(1 + stretches, lines - main)).reshape(-1, len(lines))
    misses = np.abs(expected[:, :, None] - bands.shift).min(axis=2)
    expected = expected[np.square(misses.clip(max=NEAR)).sum(axis=1).argmin()]
    nearest = np.abs(expected[:, None] - bands.shift).argmin(axis=1)
    found = np.abs(bands.shift[nearest] - expected) <= NEAR
    needed = np.isin(lines, standard.strong) & (expected > covered[0] + 10) & (expected < covered[1] - 10)
    if not found[needed].all() or found.sum() < min(len(lines), 3):
        return None
    true = bands.shift + np.interp(bands.shift, expected, lines - expected)
    own = np.isin(np.arange(len(true)), nearest[found])
    for low, high in standard.others:
        own |= (true >= low) & (true <= high)
    highest = bands.height[nearest[found]].max()
    if (bands.height[~own] > FOREIGN * highest).any() or (len(lines) == 1 and bands.width[nearest[0]] > LONE_WIDTH):
        return None
    return bands.shift[nearest[found]], lines[found]


def _fit(measured: Floats, published: Floats, degree: int) -> Polynomial:
    return Polynomial.fit(measured, published - measured, degree, domain=[0, 2000])


def _degree(measured: Floats, published: Floats) -> int:
    """A stretch or a curve needs enough bands, and must halve the variance that is left."""
    variances = [
        np.sum((measured + _fit(measured, published, degree)(measured) - published) ** 2) / (len(measured) - degree - 1)
        for degree in range(3 if len(measured) >= 7 else 2 if len(measured) >= 4 else 0)
    ]
    return int(np.argmin([(variance + 0.01) * 2**degree for degree, variance in enumerate(variances)] or [0]))
