"""Samples made up from pure spectra: mixtures, on other instruments and substrates, among foreign substances."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import grey_opening

from sersplat.builtin.networks.matching.catalogue import Catalogue, Replicates, common
from sersplat.builtin.networks.matching.grid import band_passed
from sersplat.plugin import Bools, Floats

SIZES = np.array([0.08, 0.28, 0.28, 0.2, 0.1, 0.04, 0.02])  # how often a sample holds 0, 1, 2, ... substances
ELSEWHERE = 0.35  # share of samples from another instrument or substrate
# Each pair is for samples measured as the references were, and for those from elsewhere.
FAINTEST = (0.025, 0.08)  # signal beside the strongest substance's, where the misfit is largest
HEIGHTS, MOVES = (0.15, 0.9), (0.3, 1.5)  # most that single bands vary: in log height, and in place
CROSSTALK = (0.025, 0.15)  # most misfit that happens to look like another reference
TRACE = 0.003  # the faintest signal in a sample without misfit
CLEAREST, DIMMEST = 2000, 3  # the weakest substance's signal, in standard errors
FOREIGN, CLUTTER = 0.15, 0.5  # shares of samples with a foreign substance, and with faint stray bands
BAND_SPACING = 12  # bands this far apart vary independently
WIDEST_BAND = 75
LARGEST_OFFSET = 11
PASSED_NOISE = 0.75  # how much of white noise the band-pass leaves along a typical reference


def scenes(
    sources: Replicates, catalogue: Catalogue, listed: NDArray[np.intp], count: int, rng: np.random.Generator
) -> tuple[Floats, Floats, Bools]:
    """Spectra (count, L), 1 where each was measured, and which of the `listed` substances each holds.

    Substances of `sources` that are not listed turn up as foreign ones.
    """
    points, elsewhere = sources.values.shape[1], np.less(rng.random(count), ELSEWHERE)
    faintest, heights, moves, crosstalk = np.array([FAINTEST, HEIGHTS, MOVES, CROSSTALK])[:, elsewhere.astype(np.intp)]
    # Misfit that looks like another reference comes with misfit that does not, so a close fit can show a trace.
    roughness = rng.random(count) ** np.where(elsewhere, 1, 2)
    faintest *= np.maximum(roughness**0.5, TRACE / faintest)
    signals, blanks = _apart(sources, catalogue.blank[0])
    labels = sources.labels[sources.labels >= 0]
    means = np.array([signals[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    rows, places = np.nonzero(_sets(catalogue, count, rng))
    strengths = np.zeros((count, len(listed)), np.float32)
    strengths[rows, places] = faintest[rows] ** (rng.random(len(rows)) ** 1.3)
    strengths /= np.maximum(strengths.max(axis=1, keepdims=True), 1e-9)
    drawn = rng.integers(np.searchsorted(labels, listed[places]), np.searchsorted(labels, listed[places], "right"))
    which, background = rng.integers(len(blanks), size=count), _log_uniform(0.5, 4, count, rng)
    background *= ~elsewhere | (rng.random(count) < 0.5)

    # A substance that the replicates' own noise would hide can teach nothing but to guess.
    variance = np.bincount(rows, (strengths[rows, places] * _noise(signals)[drawn]) ** 2, count)
    noise = np.sqrt(variance + (background * _noise(blanks)[which]) ** 2)
    visible = _visible(strengths, catalogue.references)
    kept = (visible > DIMMEST * noise[rows]) | (strengths[rows, places] == 1)
    strengths[rows[~kept], places[~kept]] = 0
    rows, places, drawn, weakest = rows[kept], places[kept], drawn[kept], np.ones(count)
    np.minimum.at(weakest, rows, visible[kept])

    heights *= roughness
    moves *= rng.random(count)
    parts = _varied(signals[drawn], heights[rows], moves[rows], rng) * strengths[rows, places, None]
    spectra = np.zeros((count, points), np.float32)
    held, starts = np.unique(rows, return_index=True)
    spectra[held] = np.add.reduceat(parts, starts) if len(rows) else 0

    empty = strengths.max(axis=1) == 0
    strange = np.flatnonzero(rng.random(count) < np.where(empty, 0.7, FOREIGN))
    size = np.where(empty[strange], 1, _log_uniform(0.05, 1, len(strange), rng))
    spectra[strange] += size[:, None] * _foreign(signals, ~np.isin(labels, listed), len(strange), rng)
    crosstalk *= roughness * rng.random(count) ** 0.5 * ~empty
    for other in rng.integers(len(signals), size=(3, count)):
        spectra += _column(crosstalk * rng.standard_normal(count)) * means[labels[other]]
    stray = np.flatnonzero(rng.random(count) < CLUTTER)
    spectra[stray] += _log_uniform(0.005, 0.2, len(stray), rng)[:, None] * _made_up(len(stray), points, rng)
    spectra += background[:, None] * _varied(blanks[which], heights / 2, moves, rng)
    if not catalogue.blank.any():
        spectra += _column(rng.uniform(-0.8 * strengths.sum(axis=1), 2) * (rng.random(count) < 0.6)) * common(means)

    humps = _blurred(rng.standard_normal((count, points), np.float32), _log_uniform(15, 60, count, rng))
    spectra += _column(_log_uniform(0.003, 0.3, count, rng) * np.where(elsewhere, 3, 1)) * humps
    noise = weakest / _log_uniform(DIMMEST, CLEAREST, count, rng) / PASSED_NOISE
    return *_measured(spectra, elsewhere, noise, rng), strengths > 0


def _visible(strengths: Floats, references: Floats) -> Floats:
    """For each strength above 0, the part that no stronger substance of its sample could stand in for."""
    rows, places = np.nonzero(strengths)
    alike = (references[places] @ references.T) * (strengths[rows] > strengths[rows, places, None])
    return strengths[rows, places] * np.sqrt(np.maximum(1 - alike.max(axis=1) ** 2, 1e-3))


def _apart(sources: Replicates, blank: Floats) -> tuple[Floats, Floats]:
    """The substances' signals without the blank, at unit size, and the blanks at their size beside those."""
    blanks, values = sources.values[sources.labels < 0], sources.values[sources.labels >= 0]
    if len(blanks):
        mean = blanks.mean(axis=0, keepdims=True)
        share = np.maximum(band_passed(values) @ blank, 0) / max(np.linalg.norm(band_passed(mean)), 1e-30)
        values = values - share[:, None] * mean
    sizes = np.maximum(np.linalg.norm(band_passed(values), axis=1), 1e-30)
    blanks = blanks * np.median(share / sizes) if len(blanks) else 0 * values[:1]
    signals = (values / sizes[:, None]).astype(np.float32)
    return signals, blanks.astype(np.float32)


def _noise(spectra: Floats) -> Floats:
    """Each row's white noise, as the standard error of a fit."""
    return 1.48 / np.sqrt(6) * np.median(np.abs(spectra[:, 4:] - 2 * spectra[:, 2:-2] + spectra[:, :-4]), axis=1)


def _sets(catalogue: Catalogue, count: int, rng: np.random.Generator) -> Bools:
    """Each substance by its prior. Look-alikes often come together, since that is the hard case."""
    references = catalogue.references
    odds = SIZES * [min(math.comb(len(references), size), 4) if size else 4 for size in range(len(SIZES))]
    sizes = rng.choice(len(odds), count, p=odds / odds.sum())
    keys = catalogue.priors + rng.gumbel(size=(count, len(references)))
    keys += 6 * (rng.random((count, 1)) < 0.3) * (references[keys.argmax(axis=1)] @ references.T)
    return np.argsort(np.argsort(-keys, axis=1), axis=1) < sizes[:, None]


def _varied(signals: Floats, heights: Floats, moves: Floats, rng: np.random.Generator) -> Floats:
    """With each band's height and place changed by about so much."""
    factors = np.exp(_column(heights) * _ripples(signals, rng) - _column(heights**2) / 2)
    return _moved(
        signals + (factors - 1) * _above_baseline(signals),
        _column(moves) * _ripples(signals, rng),
    )


def _above_baseline(signals: Floats) -> Floats:
    return signals - grey_opening(signals, size=(1, WIDEST_BAND))


def _foreign(signals: Floats, unlisted: Bools, count: int, rng: np.random.Generator) -> Floats:
    """Made-up substances, unlisted ones, and look-alikes: a reference's bands moved, or only a few of them."""
    spectra, kind = _made_up(count, signals.shape[1], rng), rng.integers(4, size=count)
    alike, few = int(np.sum(kind == 1)), int(np.sum(kind == 3))
    spectra[kind == 1] = _varied(rng.choice(signals, alike), np.full(alike, 0.7), rng.uniform(6, 15, alike), rng)
    bands = _above_baseline(rng.choice(signals, few))
    kept = (
        np.abs(np.arange(bands.shape[1]) - (bands * rng.random(bands.shape)).argmax(axis=1)[:, None]) < 2 * BAND_SPACING
    )
    bands = _blurred(bands * kept, rng.uniform(0, 6, few))
    bands /= np.linalg.norm(band_passed(bands), axis=1, keepdims=True) + 1e-9
    spectra[kind == 3] = _column(rng.random(few)) * spectra[kind == 3] + bands
    if unlisted.any():
        spectra[kind == 2] = rng.choice(signals[unlisted], np.sum(kind == 2))
    return spectra


def _made_up(count: int, points: int, rng: np.random.Generator) -> Floats:
    """Up to 30 Lorentzian bands at random places, at unit size."""
    sticks = np.zeros((count, points), np.float32)
    heights = rng.exponential(size=(count, 30)) * (np.arange(30) < _log_uniform(1, 30, count, rng)[:, None])
    np.put_along_axis(sticks, rng.integers(points, size=heights.shape), heights, axis=1)
    widths = _column(_log_uniform(1.5, 12, count, rng))
    spectra = fft.irfft(fft.rfft(sticks) * np.exp(-2 * np.pi * widths * _frequencies(points)), points)
    return spectra / np.maximum(np.linalg.norm(band_passed(spectra), axis=1, keepdims=True), 1e-9)


def _measured(spectra: Floats, elsewhere: Bools, noise: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Through an instrument: its resolution, sensitivity, axis, noise and range."""
    count, points = len(spectra), spectra.shape[1]
    along = np.linspace(-1, 1, points, dtype=np.float32)
    blur = rng.random(count) ** 2 * np.where(elsewhere, 3, 0.7)
    spectra = _blurred(spectra * np.exp(_column(rng.normal(0, np.where(elsewhere, 0.4, 0.05))) * along), blur)
    # Its resolution may as well be finer than the references'.
    sharper = rng.random(count) * np.where(elsewhere, 1, 0.4) * (rng.random(count) < 0.4)
    spectra += _column(sharper) * (spectra - _blurred(spectra, np.full(count, 2.0)))
    offsets = rng.normal(0, np.where(elsewhere, 1.5, 0.4))
    offsets += (rng.random(count) < 0.04) * rng.uniform(-LARGEST_OFFSET, LARGEST_OFFSET, count)
    spectra = _moved(spectra, _column(offsets) + _column(rng.normal(0, np.where(elsewhere, 0.8, 0.15))) * along)
    spectra += _column(noise) * _blurred(rng.standard_normal((count, points), np.float32), 1.5 * rng.random(count))
    lost = rng.uniform(0, 0.5, (2, count, 1)) * (elsewhere & (rng.random((2, count)) < 0.3))[..., None]
    return spectra, ((along >= lost[0] - 1) & (along <= 1 - lost[1])).astype(np.float32)


def _blurred(spectra: Floats, widths: Floats) -> Floats:
    """Each row smoothed by a Gaussian of its own σ."""
    points = spectra.shape[1]
    return fft.idct(
        fft.dct(spectra) * np.exp(-((np.pi * _column(widths) * np.arange(points, dtype=np.float32) / points) ** 2) / 2)
    )


def _moved(spectra: Floats, offsets: Floats) -> Floats:
    count, points = len(spectra), spectra.shape[1]
    places = np.clip(np.arange(points, dtype=np.float32) - offsets, 0, points - 1.001)
    whole = np.floor(places)
    below = whole.astype(np.intp) + points * np.arange(count)[:, None]
    low = spectra.take(below)
    return low + (places - whole) * (spectra.take(below + 1) - low)


def _ripples(like: Floats, rng: np.random.Generator) -> Floats:
    """Random curves of unit variance that change from band to band."""
    count, points = like.shape
    knots = np.arange(0, points + BAND_SPACING, BAND_SPACING)
    bumps = np.maximum(1 - np.abs(np.arange(points) - knots[:, None]) / BAND_SPACING, 0)
    return rng.standard_normal((count, len(knots)), np.float32) @ (bumps / np.linalg.norm(bumps, axis=0)).astype(
        np.float32
    )


def _frequencies(points: int) -> Floats:
    return fft.rfftfreq(points).astype(np.float32)


def _log_uniform(low: float, high: float, count: int, rng: np.random.Generator) -> Floats:
    return (low * (high / low) ** rng.random(count)).astype(np.float32)


def _column(values: Floats) -> Floats:
    return values.astype(np.float32)[:, None]
