"""A simulator of what one bank of filters reads, fitted to the standards."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares, nnls

from sersplat.plugin import Floats, recipes_of

ROUNDS = 8
CROSSTALK, GAIN = 0.05, 0.5  # prior standard deviations: of a reading per other amount, and of the gain
MOST_AFFINITY = 5  # times 1 / the top standard
ABSENT = 0.2  # chance that a simulated mixture lacks a substance
BEYOND = 0.05  # share of them that are up to three times stronger than the standards
TINY = 1e-12


@dataclass(frozen=True)
class Readings:
    """readings / scale = gain × ([amounts, 1] @ response) + error, where 1 / gain = [amounts, 1] @ competition.

    That is competitive Langmuir adsorption, and a straight line if nothing competes. A row of readings holds one for
    each of the K substances, and then any number that describe the background.

    Attributes:
        amounts: (N, K) those of the standards, at most about 1.
        scale: Makes each substance's reading about its amount.
        chances: (N, 1 + readings) how far each standard's log gain and readings departed from that law.
        closed: Whether the amounts sum to 1.
    """

    amounts: Floats
    scale: Floats
    response: Floats
    competition: Floats
    chances: Floats
    closed: bool

    @classmethod
    def fit(cls, readings: Floats, amounts: Floats, closed: bool) -> Readings:
        count, recipes = amounts.shape[1], recipes_of(amounts).max() + 1
        terms, scale = _terms(amounts, closed), _sizes(readings)
        scale[:count] /= _sizes(amounts)
        readings = readings / scale
        for _ in range(ROUNDS * closed):  # a bright standard should not count for more
            readings /= np.abs(readings).sum(axis=1, keepdims=True) + TINY
            excess = _sizes(readings) / _sizes(amounts)
            scale, readings = scale * excess, readings / excess
        gains = usual = np.ones((len(terms), 1)) if closed else _langmuir(readings[:, :count], amounts)
        response = np.zeros((count + 1, len(scale)))
        variances = np.full(len(scale), 0.01)
        for _ in range(ROUNDS):
            design = gains * terms
            for place, variance in enumerate(variances):
                others = np.append(np.arange(count) != place, False) / (CROSSTALK if place < count else 1) ** 2
                normal = design.T @ design + np.diag(others * variance * len(terms) / recipes + 1e-9)
                response[:, place] = np.linalg.solve(normal, design.T @ readings[:, place])
            expected = terms @ response
            errors = readings - gains * expected
            # With a floor, or the gains would soon follow one reading alone.
            variances = np.mean(errors**2, axis=0) + np.mean(errors[:, :count] ** 2) / 2 + 1e-8
            weighed = expected / variances
            gains = (np.vecdot(weighed, readings) + usual[:, 0] / GAIN**2) / (np.vecdot(weighed, expected) + GAIN**-2)
            gains = gains.clip(0.05, 20)[:, None]
        competition = nnls(terms * gains, np.ones(len(terms)))[0]
        floors = 0.05 * competition.max() * ((np.arange(count + 1) == count) | closed)
        competition = np.maximum(competition, floors)
        chances = np.column_stack([np.log(gains[:, 0] * (terms @ competition)), readings - gains * expected])
        chances[:, 1 : count + 1] /= _growth(amounts, amounts)
        return cls(amounts, scale, response, competition, chances * np.sqrt(recipes / max(recipes - 2, 1)), closed)

    def simulate(self, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Readings, already over `scale`, and their amounts."""
        amounts, known = self._compositions(count, rng), self.chances
        # A standard's departures go together, as when its medium is another. But few standards show little of that.
        apart = len(known.T) / (len(known.T) + len(known) / 2)
        chances = np.sqrt(1 - apart) * rng.choice(known, count)
        chances += np.sqrt(apart * np.mean(known**2, axis=0)) * rng.standard_normal(chances.shape)
        chances[:, 1 : amounts.shape[1] + 1] *= _growth(amounts, self.amounts)
        terms = _terms(amounts, self.closed)
        gains = np.exp(chances[:, 0]) / (terms @ self.competition)
        return gains[:, None] * (terms @ self.response) + chances[:, 1:], amounts

    def _compositions(self, count: int, rng: np.random.Generator) -> Floats:
        """Half near the standards, and half anywhere in their range."""
        known, shape = self.amounts, (count, self.amounts.shape[1])
        near = rng.choice(known, count) * rng.lognormal(0, 0.2, shape)
        anywhere = rng.uniform(0, 1.1, shape) * known.max(axis=0) * (rng.random(shape) > ABSENT)
        amounts = np.where(rng.random((count, 1)) < 0.5, near, anywhere)
        if self.closed:
            amounts = np.where(amounts.any(axis=1, keepdims=True), amounts, near)
            return amounts / amounts.sum(axis=1, keepdims=True)
        return amounts * 3 ** (rng.random((count, 1)) * (rng.random((count, 1)) < BEYOND))


def _langmuir(readings: Floats, amounts: Floats) -> Floats:
    """(N, 1) the gains, about 1, by the law alone. From a worse start the alternating fit would crawl."""

    def misfits(affinities: Floats) -> Floats:
        own = amounts / (1 + amounts @ affinities)[:, None]
        own, centred = own - own.mean(axis=0), readings - readings.mean(axis=0)
        return (centred - own * np.vecdot(own.T, centred.T) / (np.vecdot(own.T, own.T) + TINY)).ravel()

    fit = least_squares(misfits, np.full(amounts.shape[1], 0.1), bounds=(0, MOST_AFFINITY), max_nfev=15)
    gains = 1 / (1 + amounts @ fit.x)[:, None]
    return gains / gains.mean()


def _growth(amounts: Floats, known: Floats) -> Floats:
    """Part of an error is constant, and part grows with the amount."""
    return np.sqrt((1 + amounts**2 / (np.mean(known**2, axis=0) + TINY)) / 2)


def _sizes(values: Floats) -> Floats:
    return np.abs(values).mean(axis=0) + TINY


def _terms(amounts: Floats, closed: bool) -> Floats:
    return np.column_stack([amounts, np.full(len(amounts), not closed)])
