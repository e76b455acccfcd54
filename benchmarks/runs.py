"""Simulated runs to learn from. Each seed draws its own substances, design and instrument."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from sersplat import Discovery, Library, Spectra
from sersplat.data.spectra import Floats

DESIGNS = ("sparse", "dense", "few recipes")
CHUNK = 2000


@dataclass(frozen=True)
class Run:
    """`seen` holds, for each substance that the samples are made of, its bands as this run's instrument shows them."""

    seed: int
    design: str
    library: Library
    shifts: Floats
    seen: list[Floats]
    offset: float
    recipes: Floats

    @classmethod
    def drawn(cls, seed: int, design: str = "") -> "Run":
        rng = np.random.default_rng([14, seed])
        held, step = int(rng.integers(2, 7)), rng.uniform(1.5, 4)
        shifts = np.arange(rng.uniform(250, 550), rng.uniform(1650, 2000), step)
        tables = [_band_table(rng, step) for _ in range(held + rng.choice([0, 0, 3, 30]))]
        if rng.random() < 0.3:  # relatives, with half of their bands in common
            tables[1] = np.hstack([tables[0][:, ::2], tables[1][:, ::2]])
        references = np.array([_bands(table, shifts).sum(axis=0) for table in tables])
        references += rng.normal(0, 0.003, references.shape)
        library = Library(Spectra(references, shifts, [f"s{k}" for k in range(len(tables))]))
        # Half of the runs come from another instrument or substrate than the references.
        other = rng.random() < 0.5
        offset, wider, ratios, tilt = other * np.array(
            [rng.normal(0, 6), *rng.uniform(0, [4, 0.25]), rng.normal(0, 0.4)]
        )
        seen = []
        for centres, heights, widths in tables[:held]:
            centres = centres + offset + rng.normal(0, 0.2 + 4 * ratios, len(centres))
            heights = heights * rng.lognormal(0, 0.02 + ratios, len(centres)) * np.exp(tilt * (centres - 1100) / 750)
            seen.append(_bands(np.array([centres, heights, np.hypot(widths, wider)]), shifts))
        design = design or DESIGNS[seed % len(DESIGNS)]
        recipes = np.vstack([_sparse(rng, int(rng.integers(3, 8)), held), np.zeros(held)])
        recipes[-1] = np.where(recipes.any(axis=0), 0, 0.6) + 0.5 * (np.arange(held) == 1)
        return cls(seed, design, library, shifts, seen, offset, recipes)

    @property
    def pure(self) -> Floats:
        return np.array([bands.sum(axis=0) for bands in self.seen])

    def without(self, place: int) -> Library:
        return Library(self.library.spectra[np.arange(len(self.library.substances)) != place])

    def amounts(self, count: int, start: int = 0) -> Floats:
        rng, held = np.random.default_rng([15, self.seed, start]), len(self.seen)
        if self.design == "dense":
            return 1.5 * rng.dirichlet(np.ones(held), count)
        return (
            _sparse(rng, count, held) if self.design == "sparse" else self.recipes[np.arange(count) % len(self.recipes)]
        )

    def chunks(self, count: int) -> Iterator[Spectra]:
        """With band heights and an axis that vary from one spectrum to the next, fluorescence, noise and spikes."""
        rng = np.random.default_rng([16, self.seed])
        varied, jitter, glow, noise = (
            rng.uniform(0, 0.15),
            rng.uniform(0, 0.7),
            *np.exp(rng.uniform([-1, -5], [3, -2.5])),
        )
        owner, bands = np.repeat(np.arange(len(self.seen)), [*map(len, self.seen)]), np.vstack(self.seen)
        for start in range(0, count, CHUNK):
            rows = min(CHUNK, count - start)
            values = self.amounts(rows, start)[:, owner] * rng.lognormal(0, varied, (rows, len(owner))) @ bands
            values += rng.normal(0, jitter, (rows, 1)) * np.gradient(values, self.shifts, axis=1)
            hump = np.exp(-(((self.shifts - rng.uniform(500, 1600, (rows, 1))) / 700) ** 2))
            values += glow * rng.uniform(0.5, 1.5, (rows, 1)) * hump
            values += noise * np.sqrt((1 + values.clip(0)) / (1 + glow)) * rng.standard_normal(values.shape)
            spiked = np.flatnonzero(rng.random(rows) < 0.05)
            values[spiked, rng.integers(len(self.shifts), size=len(spiked))] += rng.uniform(1, 20, len(spiked))
            yield Spectra(values * rng.lognormal(0, 0.3, (rows, 1)), self.shifts)


def _band_table(rng: np.random.Generator, step: float) -> Floats:
    """Centres, heights and half-widths."""
    count = int(rng.integers(5, 20))
    heights = rng.lognormal(0, 0.9, count)
    return np.array([rng.uniform(400, 1700, count), heights / heights.max(), np.hypot(rng.uniform(2, 12, count), step)])


def _bands(table: Floats, shifts: Floats) -> Floats:
    centres, heights, widths = table[:, :, None]
    return heights / (1 + ((shifts - centres) / widths) ** 2)


def _sparse(rng: np.random.Generator, count: int, held: int) -> Floats:
    """One to three substances each."""
    amounts = np.zeros((count, held))
    amounts[np.arange(count), rng.integers(held, size=(3, count))] = rng.uniform(0.15, 1, (3, count))
    return amounts


def cosines(true: Floats, found: Floats, shifts: Floats) -> Floats:
    """For each true spectrum, that of the nearest one found, both band-passed between 3 and 30 cm⁻¹."""
    step = shifts[1] - shifts[0]
    pair = [gaussian_filter1d(rows, 3 / step) - gaussian_filter1d(rows, 30 / step) for rows in (true, found)]
    inner = (shifts > shifts[0] + 40) & (shifts < shifts[-1] - 40)
    first, second = (rows[:, inner] / np.linalg.norm(rows[:, inner], axis=1, keepdims=True) for rows in pair)
    return (first @ second.T).max(axis=1, initial=0)


def spectra_of(found: Discovery, shifts: Floats) -> Floats:
    """The components on the run's own axis."""
    parts = [each.spectrum for each in found.components]
    rows = [np.interp(shifts, part.shifts + found.correction, part.intensities[0]) for part in parts]
    return np.array(rows).reshape(len(rows), len(shifts))
