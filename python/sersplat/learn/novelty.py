"""Whether a spectrum is anything more than others, as another instrument or another day might show them."""

from typing import NamedTuple

import numpy as np

from sersplat import kernels
from sersplat.data.spectra import Floats
from sersplat.learn.bands import Places, norms, unit

SHIFT, WIDTH, GAIN = 3.0, 15.0, 0.3
"""How a substance may change: its shift in cm⁻¹, half its bands' variance in cm⁻², and its gain."""
BAND, BAND_GAIN = 24.0, 0.3
"""Bands so many cm⁻¹ apart may each change their height by so much."""
WHITE = 0.02
"""The misfit along any one direction, against which those changes are weighed."""
NEAR, FAR = 8.0, 32.0
"""In cm⁻¹: how far a whole spectrum may have moved, if it is mostly one band and if it has several."""
MOST_FITTED = 12
EARNED = 1.08


class Novelty(NamedTuple):
    """The shares of a spectrum that others leave.

    Attributes:
        shape: When each of them may shift, widen, tilt and vary as its replicates do.
        bands: When each of their bands may also grow, shrink and move by itself.
    """

    shape: float
    bands: float


def _fitted(targets: Floats, spectra: Floats) -> tuple[Places, Floats, Floats]:
    """Each target on the few unit `spectra` that suit it: the places of all those, the weights and the misfits."""
    if len(spectra) <= MOST_FITTED:
        return np.arange(len(spectra)), *kernels.nnls(spectra, targets)
    chosen, left = np.zeros((len(targets), len(spectra)), bool), targets
    for _ in range(3):
        np.put_along_axis(chosen, np.argsort(-(left @ spectra.T))[:, : MOST_FITTED // 3], True, axis=1)
        places = np.flatnonzero(chosen.any(axis=0))
        weights, misfits = kernels.nnls(spectra[places], targets, chosen[:, places])
        left = targets - weights @ spectra[places]
    return places, weights, misfits


def _thinned(target: Floats, spectra: Floats, places: Places, weights: Floats, misfit: float) -> tuple[Places, Floats]:
    """A little of each of many spectra fits anything, so each must earn its place."""
    places, weights = places[weights > 0], weights[weights > 0]
    while len(places) > 1:
        without, misfits = kernels.nnls(
            spectra[places], np.tile(target, (len(places), 1)), ~np.eye(len(places), dtype=bool)
        )
        if misfits[idle := misfits.argmin()] > EARNED * misfit:
            break
        places, weights, misfit = places[without[idle] > 0], without[idle][without[idle] > 0], float(misfits[idle])
    return places, weights


def novelty(target: Floats, spectra: Floats, modes: list[Floats], step: float) -> Novelty:
    """Against unit `spectra`, of which the first vary by their `modes`."""
    if not len(spectra):
        return Novelty(1.0, 1.0)
    target = unit(target)
    one_band = np.convolve(target**2, np.ones(int(60 / step) + 1)).max() > 0.6
    reach = int((NEAR if one_band else FAR) / step)
    lags = np.array(sorted(range(-reach, reach + 1), key=abs))
    moved = target[(np.arange(len(target)) - lags[:, None]) % len(target)]
    tried, each, misfits = _fitted(moved, spectra)
    # Among many shifts and spectra, some pair always fits a little better.
    best = int(misfits.argmin()) if misfits.min() < 0.8 * misfits[0] else 0
    places, weights = _thinned(moved[best], spectra, tried, each[best], misfits[best])
    if not len(places):
        return Novelty(1.0, 1.0)
    fitted, parts = weights @ spectra[places], weights[:, None] * spectra[places]
    own = [weight * modes[place] for place, weight in zip(places, weights, strict=True) if place < len(modes)]
    freedoms = np.vstack([parts, *changes(parts, step), *own])
    points = np.arange(len(target)) * step / max(BAND, 2 * step)
    windows = (1 - np.abs(points - np.arange(points[-1] + 1)[:, None])).clip(0)
    local = np.vstack([BAND_GAIN * windows * fitted, SHIFT / 2 * windows * np.gradient(fitted, step)])
    left, local = moved[best] - fitted, local[norms(local) > WHITE / 4]
    return Novelty(_left(left, freedoms), _left(left, np.vstack([freedoms, local])))


def changes(spectra: Floats, step: float) -> Floats:
    """(6, K, M): how each spectrum changes as it shifts, stretches, widens and tilts by the usual amounts."""
    along, slope = np.linspace(-1, 1, spectra.shape[1]), np.gradient(spectra, step, axis=1)
    bend = np.diff(spectra, 2, prepend=spectra[:, :1], append=spectra[:, -1:]) / step**2
    gains = (GAIN * spectra * gain for gain in (along, along**2 - 1 / 3, along**3 - 0.6 * along))
    return np.array([SHIFT * slope, SHIFT * slope * along, WIDTH * bend, *gains])


def _left(target: Floats, freedoms: Floats) -> float:
    moves = np.linalg.solve(freedoms @ freedoms.T + WHITE**2 * np.eye(len(freedoms)), freedoms @ target)
    return float(norms(target - moves @ freedoms))
