"""A calibration that was cross-validated on its standards: amounts, their intervals, and when to distrust them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sersplat.builtin.quantifiers.calibration.blend import Blend
from sersplat.builtin.quantifiers.calibration.curves import Estimates, equation
from sersplat.builtin.quantifiers.calibration.forms import APPROACHES
from sersplat.builtin.quantifiers.calibration.novelty import Novelty
from sersplat.builtin.quantifiers.calibration.problem import Problem
from sersplat.builtin.quantifiers.calibration.suspects import screened
from sersplat.builtin.quantifiers.calibration.trial import Trial
from sersplat.builtin.quantifiers.calibration.views import Grid, Seen
from sersplat.plugin import Bools, Floats, HeldOut, Intervals, recipes_of

LEAST_RECIPES = 3  # that hold a substance, to cross-validate it
USELESS = 0.92
"""Of the error made by answering the mean. Chance alone lets the best of many rivals come about so far under it."""
RIVAL = 1.5  # times the blend's error: curves within it take over for a sample that is unlike the standards
NEAR_ZERO = 1.5  # standard deviations; at the limit of detection an amount loses under 1 % by it
OUTSIDE = 0.1  # of the range's ends, beyond which an amount is extrapolated


def testable(problem: Problem) -> Bools:
    """(K,): the substances that the standards can still calibrate with any one recipe left out."""
    distinct = np.unique(problem.amounts, axis=0)
    enough = (distinct > 0).sum(axis=0) >= LEAST_RECIPES
    if not problem.signals and (not problem.seen.grid or len(distinct) < len(enough) + 2):
        return enough & False
    return enough & (enough.all() or not problem.total)


@dataclass(frozen=True)
class Learnt:
    """Arrays are (K,).

    Attributes:
        intervals: Of the blend. NaN for a substance that gets no amounts from it.
        spare: Those of the response curves alone, which need neither the whole range nor a familiar sample.
        rival: Where the curves are nearly as good as the blend.
        trusted: Where "not found" is best read as none. Other substances can be there and too weak to be called.
        noise: The standards' usual error of the signal.
        lowest: The lowest standard.
        vivid: Whether something was found in nearly every standard.
    """

    grid: Grid | None
    blend: Blend
    novelty: Novelty | None
    intervals: Intervals
    spare: Intervals
    rival: Bools
    trusted: Bools
    noise: Floats
    lowest: Floats
    vivid: bool

    @classmethod
    def fit(cls, given: Problem, called: Bools, names: list[str], unit: str) -> tuple[Learnt, HeldOut]:
        """`called` is (N, K): what the decision found in each standard."""
        judged = testable(given)
        trial, read = screened(given, judged)
        sound = np.all(np.isnan(read), axis=1)
        problem = given[sound]
        true, blend = problem.amounts, trial.fitted(problem)
        error, curve_error = _error(trial.predicted, true), _error(trial.answers[0], true)
        bar = _bar(problem)
        useful = judged & (error < bar)
        intervals = Intervals.fit(true, np.where(useful, trial.predicted, np.nan))
        spare = Intervals.fit(true, np.where(useful & (curve_error < bar), trial.answers[0], np.nan))
        learnt = cls(
            problem.seen.grid,
            blend,
            Novelty.fit(problem.seen, true, bool(problem.total)) if problem.seen.grid else None,
            intervals,
            spare,
            curve_error < np.minimum(RIVAL * error, bar),
            _error(trial.predicted * called[sound], true) <= error,
            np.median(problem.seen.error, axis=0),
            true.min(axis=0),
            bool(called[sound].any(axis=1).mean() > 0.95),
        )
        predicted = blend.predict(given.seen)[0]
        predicted[sound] = trial.predicted
        signal, curve, equations = _curves(trial, problem, given)
        errors, weights, forms = _rivals(trial, true)
        held = HeldOut(
            names,
            given.amounts,
            np.where(judged, predicted, np.nan),
            [unit] * len(judged),
            ~np.isnan(read),
            judged & ~useful,
            signal,
            curve,
            errors,
            weights,
            forms,
            equations,
        )
        return learnt, held

    def amounts(self, seen: Seen, whole: Bools, present: Bools) -> Estimates:
        """`whole` (N,) marks the spectra that cover the standards' range, which regression needs."""
        total = self.blend.total
        blend, curve = (values.clip(0) for values in self.blend.predict(seen))
        blend[~whole] = np.nan
        if any(getattr(member.form, "own", False) for member, _ in self.blend.members):
            curve[~whole] = np.nan
        unlike = whole & self.novelty.unlike(seen, bool(total)) if self.novelty else np.zeros(len(seen), bool)
        # The model's error grows with its misfit too, which regression hardly feels until that has doubled.
        noisier = seen.error / (self.noise + 1e-100) / (1 + OUTSIDE) * (not total)
        noise = np.fmax(noisier / (2 - self.blend.weights[0]), 1)
        half, curve_half = self.intervals.half_width(blend, noise), self.spare.half_width(curve, np.fmax(noisier, 1))
        unlike |= (np.abs(blend - curve) > half + curve_half).any(axis=1)
        # Regression on the shape of the bands would give a blank the standards' mean.
        empty = self.vivid & ~present.any(axis=1, keepdims=True)
        top = self.intervals.top
        # Regression falls back towards the standards' mean outside them, where a curve goes on.
        beyond = curve - curve_half > top
        doubted = unlike[:, None] | empty | beyond | np.isnan(half)
        by_curve = np.isnan(half) | doubted & (self.rival | beyond) & ~np.isnan(curve_half)
        amount = np.where(by_curve, np.where(np.isnan(curve_half), np.nan, curve), blend)
        low = np.fmin(blend - half, np.where(doubted, curve - curve_half, np.nan)).clip(0)
        high = np.fmax(blend + half, np.where(doubted, curve + curve_half, np.nan)).clip(max=total or np.inf)
        # Where some standards hold none, an estimate within the noise of zero most likely stands for none.
        nearness = np.exp(-np.square(amount / (NEAR_ZERO * self.intervals.deviation(0.0) + 1e-100)))
        amount *= 1 - (self.lowest == 0) * np.nan_to_num(nearness)
        above = amount > (1 + OUTSIDE) * top
        high[above & self.blend.saturates] = np.inf

        none = ~present & (doubted | (low == 0) & self.trusted) & ~np.isnan(amount)
        amount[none] = low[none] = 0
        if total:
            amount *= total / np.nansum(amount, axis=1, keepdims=True).clip(0.01 * total)
        flags = {
            "extrapolated": above | (amount < (1 - OUTSIDE) * self.lowest),
            "above_range": above & (not total),
            "below_loq": amount < self.intervals.quantitation_limit * noise,
            "unlike_standards": unlike,
        }
        limit = np.broadcast_to(self.intervals.detection_limit * noise, amount.shape)
        return Estimates(amount, np.minimum(low, amount), np.maximum(high, amount), limit, flags)


def _error(predicted: Floats, true: Floats) -> Floats:
    return np.sqrt(np.mean(np.square(predicted.clip(0) - true), axis=0))


def _bar(problem: Problem) -> Floats:
    """(K,): the error to beat. At one level the mean is always right, so there it is half that level."""
    true = problem.amounts
    recipes = recipes_of(true).max() + 1
    return np.where(problem.varied, USELESS * true.std(axis=0) * recipes / (recipes - 1), true.mean(axis=0) / 2)


def _curves(trial: Trial, problem: Problem, given: Problem) -> tuple[Floats, Floats, list[str]]:
    """Each substance's signal in the standards, what its leading curve expects, and that curve's equation."""
    signal, expected = np.full((2, *given.amounts.shape), np.nan)
    leaders, equations = trial.leading_curves(), [""] * given.amounts.shape[1]
    for form in set(filter(None, leaders)):
        curve, own = form.fit(problem.seen, problem.amounts), [leader == form for leader in leaders]
        signal[:, own] = (curve.undivided(given.seen) / curve.divisor(given.seen))[:, own]
        with np.errstate(invalid="ignore"):
            expected[:, own] = curve.expected(given.amounts)[:, own]
        for k in np.flatnonzero(own & np.isfinite(curve.slopes)):
            equations[k] = equation(curve.offsets[k], curve.slopes[k], curve.bends[k], form.shape == "competing")
    return signal, np.where(np.isfinite(expected), expected, np.nan), equations


def _rivals(trial: Trial, true: Floats) -> tuple[dict[str, Floats], dict[str, Floats], dict[str, list[str]]]:
    tried = [(place, name) for place, name in enumerate(APPROACHES) if not np.isnan(trial.answers[place]).all()]
    leaders = trial.leaders()
    return (
        {name: _error(trial.answers[place], true) for place, name in tried},
        {name: trial.weights[place] for place, name in tried},
        {name: [str(form or "") for form in leaders[place]] for place, name in tried},
    )
