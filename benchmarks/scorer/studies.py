"""Simulated studies: a library, and samples that were measured alike or not, with or without strangers in them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from benchmarks.scorer.instruments import Instrument, smooth_curve
from benchmarks.scorer.substances import (
    FAMILIES,
    Bands,
    background,
    constituent,
    log_uniform,
    relative,
    shoulders,
    substance,
)
from sersplat import Library, Spectra
from sersplat.data.spectra import Floats
from sersplat.references import Grid


@dataclass(frozen=True)
class Study:
    """`sizes` (N, K) and `foreign` (N,): the norm of each substance's bands and of all others, over the sample's."""

    library: Library
    samples: Spectra
    sizes: Floats
    foreign: Floats
    alike: bool


class Laboratory:
    """One way of preparing and measuring: an instrument, a background, and how much a substance varies there."""

    def __init__(self, rng: np.random.Generator, instrument: Instrument, surface: bool) -> None:
        self.rng, self.instrument = rng, instrument
        self.scatter = log_uniform(rng, 0.03, 0.3) if surface else log_uniform(rng, 0.004, 0.08)
        self.drift = log_uniform(rng, 0.03, 0.8)
        self.fluorescence = log_uniform(rng, 0.05, 15) * (rng.random() < 0.7)
        self.curvature = log_uniform(rng, 150, 900)
        self.blank = background(rng).scaled(
            log_uniform(rng, 0.03, 4 if surface else 2) * (rng.random() < (0.75 if surface else 0.5))
        )
        self.blank_scatter = log_uniform(rng, 0.02, 0.5)

    def varied(self, bands: Bands, size: float) -> Bands:
        return bands.varied(self.rng, size, 5 * size, 0.4 * size)

    def measure(self, contents: list[list[Bands]], noise: float) -> Floats:
        rng, instrument, rows = self.rng, self.instrument, []
        for held in contents:
            drift = self.drift * rng.normal()
            blank = self.varied(self.blank, 0.4 * self.blank_scatter).scaled(rng.lognormal(0, self.blank_scatter))
            bands = sum(
                (self.varied(one, self.scatter) for one in held), blank if self.blank.heights.any() else NOTHING
            )
            tilt = np.exp(0.5 * self.scatter * smooth_curve(rng, instrument.shifts, 800))
            glow = (
                self.fluorescence
                * rng.lognormal(0, 0.4)
                * np.exp(0.4 * smooth_curve(rng, instrument.shifts, self.curvature))
            )
            rows.append(instrument.draw(bands, drift) * tilt + glow)
        return instrument.record(rng, np.array(rows), noise * rng.lognormal(0, 0.25, len(rows)))


NOTHING = Bands(np.empty(0), np.empty(0), np.empty(0))


def _span(rng: np.random.Generator, family: str) -> tuple[float, float]:
    start = rng.uniform(100, 220) if family == "mineral" or rng.random() < 0.3 else rng.uniform(220, 650)
    if family != "mineral" and rng.random() < 0.08:
        return (start := rng.uniform(600, 950)), start + rng.uniform(450, 900)
    return start, rng.choice(
        [rng.uniform(1200, 1700), rng.uniform(1700, 2400), rng.uniform(3000, 3500)], p=[0.3, 0.5, 0.2]
    )


def _substances(rng: np.random.Generator, count: int, families: list[str], strangers: int = 0) -> list[Bands]:
    """Those of a library, and then those that it lacks, of which many are relatives of the first."""
    kinship, closest = rng.choice([0.0, 0.25, 0.8], p=[0.35, 0.4, 0.25]), log_uniform(rng, 0.12, 0.9)
    if count > 20:
        kinship, closest = min(kinship, 0.3), max(closest, 0.3)
    made: list[tuple[Bands, str]] = []
    for number in range(count + strangers):
        if made and rng.random() < (kinship if number < count else max(kinship, 0.4)):
            parent, family = made[rng.integers(min(len(made), count))]
            # Now and then a library holds one substance under two names.
            distance = 0.005 if number < count and rng.random() < 0.04 else log_uniform(rng, closest, 1.2)
            is_part = number >= count and len(parent.centres) > 5 and rng.random() < 0.15
            made.append((constituent(rng, parent) if is_part else relative(rng, parent, family, distance), family))
        else:
            made.append((substance(rng, family := str(rng.choice(families))), family))
    order = (*rng.permutation(count), *range(count, len(made)))
    return [made[place][0].scaled(rng.lognormal(0, 0.35)) for place in order]


def _elsewhere(rng: np.random.Generator, bands: Bands, family: str, size: float) -> Bands:
    """The same substance with another laser, orientation, substrate or purity."""
    moved = bands.varied(
        rng, size * (1.5 if family == "mineral" else 1), size * (9 if family == "adsorbate" else 2.5), 0.4 * size
    )
    shift = size * 4 * np.clip(rng.standard_t(3), -6, 6)
    moved = Bands(moved.centres + shift, moved.widths * rng.lognormal(0, 0.7 * size), moved.heights)
    if rng.random() < size:
        moved += shoulders(rng, moved)
    if rng.random() < size:
        moved += substance(rng, family).scaled(log_uniform(rng, 0.02, 0.3))
    return moved


def _collected(
    rng: np.random.Generator, made: list[Bands], names: list[str], family: str, span: tuple[float, float], size: float
) -> list[Spectra]:
    """One spectrum each, from a few other laboratories."""
    sources, parts = rng.integers(rng.choice([1, 3, 8]), size=len(made)), []
    for source in np.unique(sources):
        own = (
            span
            if rng.random() < 0.5
            else (max(100, span[0] + rng.normal(0, 100)), max(span[0] + 600, span[1] + rng.normal(-100, 300)))
        )
        place = Laboratory(rng, Instrument(rng, own, log_uniform(rng, 0.4, 3), 0.7 * size), False)
        place.blank, place.fluorescence = place.blank.scaled(0.3 * (rng.random() < 0.4)), 0.3 * place.fluorescence
        rows = np.flatnonzero(sources == source)
        values = place.measure(
            [[_elsewhere(rng, made[row], family, size * rng.lognormal(0, 0.4))] for row in rows],
            log_uniform(rng, 3e-4, 0.02),
        )
        parts.append(Spectra(values * rng.lognormal(0, 2), place.instrument.shifts, [names[row] for row in rows]))
    return parts


def _replicated(
    rng: np.random.Generator, place: Laboratory, made: list[Bands], names: list[str], noise: float
) -> Spectra:
    count = (
        int(rng.choice([1, 3, 8, 16, 40], p=[0.3, 0.15, 0.25, 0.2, 0.1]))
        if len(made) <= 8
        else int(rng.choice([1, 1, 3]))
    )
    spread = rng.choice([0.05, 0.3, 0.9], p=[0.5, 0.3, 0.2])
    contents = [[bands.scaled(rng.lognormal(0, spread) if count > 1 else 1)] for bands in made for _ in range(count)]
    blanks = count * (rng.random() < (0.65 if place.blank.heights.max() > 0.15 else 0.4))
    values = place.measure(contents + [[]] * blanks, noise)
    return Spectra(values, place.instrument.shifts, [*np.repeat(names, count), *["blank"] * blanks])


def _failed(rng: np.random.Generator, blank: Floats, sample: Floats) -> Floats:
    """What is saved when a measurement goes wrong: noise, glitches, a step, fringes, or a sample as the dark."""
    noise, place = rng.normal(size=len(blank)), np.linspace(0, 1, len(blank))
    faults = (
        noise,
        gaussian_filter1d(noise, log_uniform(rng, 0.7, 5)),
        rng.standard_t(rng.uniform(1, 3), len(blank)),
        noise + log_uniform(rng, 3, 1e4) * np.sign(place - rng.random()),
        noise + log_uniform(rng, 1, 100) * np.sin(place * log_uniform(rng, 20, 300)),
        -sample,
    )
    return faults[rng.integers(len(faults))] * blank.std()


def study(seed: int, count: int = 32) -> Study:
    rng = np.random.default_rng([0, seed])
    family = str(rng.choice(FAMILIES, p=[0.3, 0.22, 0.2, 0.28]))
    alike, surface = rng.random() < 0.55, family == "adsorbate" or rng.random() < 0.15
    large = rng.random() < (0.1 if alike else 0.55) and family != "adsorbate"
    known = (
        int(log_uniform(rng, 10, 100 if alike else 400))
        if large
        else int(rng.choice(range(1, 9), p=[0.04, 0.1, 0.24, 0.2, 0.18, 0.12, 0.06, 0.06]))
    )
    strangers = max(2, known // 5)
    made = _substances(rng, known, [family, *(["organic", "mineral"] if large else [])], strangers)
    names, span = [f"substance {number}" for number in range(known)], _span(rng, family)
    noise = log_uniform(rng, 5e-4, 0.1) if rng.random() < 0.96 else 1e-5

    # How a substance differs between its references and the samples, beyond what replicates show.
    if alike:
        place = Laboratory(rng, Instrument(rng, span), surface)
        parts = [_replicated(rng, place, made[:known], names, min(0.04, noise * log_uniform(rng, 0.1, 1.2)))]
        size = place.scatter * log_uniform(rng, 0.3, 2)
        offset = rng.normal(0, log_uniform(rng, 0.05, 1.5)) if rng.random() < 0.88 else rng.uniform(-33, 33)
        place.instrument.true = place.instrument.true - offset
        place.blank = place.varied(place.blank, size)
        matrix = background(rng).scaled(log_uniform(rng, 0.005, 0.2) * (rng.random() < 0.3))
        place.blank += matrix
        unlisted = matrix if "blank" in parts[0].names else place.blank
    else:
        size = log_uniform(rng, 0.08, 0.55)
        there = None
        if large or rng.random() < 0.3:
            parts = _collected(rng, made[:known], names, family, span, size)
        else:
            there = Laboratory(rng, Instrument(rng, span, 1, 0.5 * size), surface)
            parts = [
                _replicated(
                    rng,
                    there,
                    [_elsewhere(rng, one, family, size) for one in made[:known]],
                    names,
                    log_uniform(rng, 1e-3, 0.03),
                )
            ]
        own = (
            span
            if rng.random() < 0.5
            else (max(100, span[0] + rng.normal(0, 80)), max(span[0] + 700, span[1] + rng.normal(0, 250)))
        )
        place = Laboratory(
            rng, Instrument(rng, own, log_uniform(rng, 0.5, 5) if rng.random() < 0.9 else 12, 0.7 * size), surface
        )
        place.blank = unlisted = place.blank.scaled(0.4)
        if there and rng.random() < 0.5:  # much the same substrate
            place.blank = place.varied(there.blank, size).scaled(rng.lognormal(-0.3, 0.7))
            unlisted = NOTHING if "blank" in parts[0].names else place.blank
        size *= 0.5
    if not large and rng.random() < 0.22:
        decoys = _substances(rng, int(log_uniform(rng, 15, 250)), ["organic", "organic", "solution", "mineral"])
        # A stranger's relatives are among the decoys, as in any large library.
        decoys[:2] = (relative(rng, made[rng.integers(len(made))], family, rng.uniform(0.4, 1.2)) for _ in range(2))
        parts += _collected(rng, decoys, [f"decoy {number}" for number in range(len(decoys))], "organic", span, 0.2)
    library = Library(*parts)

    most = int(
        rng.choice([1, 2, 3, 5, 12], p=[0.12, 0.2, 0.3, 0.33, 0.05] if alike else [0.55, 0.22, 0.15, 0.07, 0.01])
    )
    uneven, missing = rng.uniform(0.1, 1.1), rng.choice([0, 0.1, 0.4], p=[0.4, 0.35, 0.25])
    amounts = np.zeros((count, len(made)))
    for row in amounts:
        # That most of a library is in a sample must not teach that the rest is.
        held = rng.integers(1, min(known, most) + 1) * (rng.random() > 0.1)
        held -= held == known > 2 and rng.random() < 0.5
        chosen = rng.choice(known, held, replace=False)
        if rng.random() < missing:
            chosen = np.r_[chosen[: held - (rng.random() < 0.75)], known + rng.integers(strangers)]
        row[chosen] = rng.lognormal(0, uneven, len(chosen))
        row *= rng.lognormal(-0.2, 0.4) / (row.sum() + 1e-9)
    prepared = {k: place.varied(made[k], size) for k in np.flatnonzero(amounts.any(axis=0))}
    contents = [[place.varied(prepared[k], 0.5 * size).scaled(row[k]) for k in np.flatnonzero(row)] for row in amounts]
    values = place.measure(contents, noise)
    for row in np.flatnonzero(~amounts.any(axis=1) & (rng.random(count) < 0.4)):
        values[row] = _failed(rng, values[row], values[rng.integers(count)])
    samples = Spectra(values, place.instrument.shifts)
    grid, instrument = Grid.over([samples]), place.instrument
    drawn = [instrument.draw(bands) * instrument.gain for bands in (*prepared.values(), unlisted)]
    bands = _bands(grid, Spectra(np.array(drawn), instrument.shifts))
    norms, held = np.linalg.norm(_bands(grid, samples), axis=1) + 1e-12, np.array(list(prepared), int)
    sizes = np.zeros((count, len(library.substances)))
    columns = np.array(library.places(names))[held[held < known]]
    sizes[:, columns] = (amounts[:, held] * np.linalg.norm(bands[:-1], axis=1))[:, held < known]
    foreign = np.linalg.norm(amounts[:, held] * (held >= known) @ bands[:-1] + bands[-1], axis=1)
    return Study(library, samples, sizes / norms[:, None], foreign / norms, alike)


def _bands(grid: Grid, spectra: Spectra) -> Floats:
    profiles = grid.profiles([spectra])
    return grid.forward(profiles.values)[:, grid.bands] * profiles.scales[:, None]
