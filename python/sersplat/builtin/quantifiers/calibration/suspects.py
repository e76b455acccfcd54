"""Standards whose spectra contradict their stated amounts: a slipped decimal point, a swap, a failed preparation."""

from __future__ import annotations

import numpy as np

from sersplat.builtin.quantifiers.calibration.problem import Columns, Problem
from sersplat.builtin.quantifiers.calibration.responses import ResponseForm
from sersplat.builtin.quantifiers.calibration.trial import Trial
from sersplat.plugin import Bools, Floats, Intervals, recipes_of

ROUNDS = 3
LEAST_RECIPES = 4  # that must remain, to judge by
MOST_DOUBTED = 0.2  # of the recipes, at a time
DOUBTED = 8.0  # median errors
CONVICTED = 3.0  # half-widths of the 95 % interval, or about six standard deviations
FOLLOWS = 0.85  # the correlation at which a signal follows a column of amounts
MATERIAL = 0.3, 0.05
"""A slip changes an amount by this much of itself, and of the top standard. Less is poor precision, and counts."""


def screened(problem: Problem, judged: Bools) -> tuple[Trial, Floats]:
    """The trial of the sound standards, and (N, K) what it reads where a stated amount is contradicted, else NaN.

    A wrong amount bends every fit that it enters, so the worst standards are judged by fits made without any of them.
    """
    recipes, read = recipes_of(problem.amounts), np.full(problem.amounts.shape, np.nan)
    sound, trial = np.ones(len(recipes), bool), Trial.of(problem)
    for _ in range(ROUNDS):
        doubted = np.isin(recipes, _worst(problem.amounts[sound], trial.predicted, recipes[sound], judged)) & sound
        if not doubted.any():
            break
        read[doubted] = np.where(judged, _contradictions(problem[sound & ~doubted], problem[doubted], trial), np.nan)
        if np.isnan(read[doubted]).all():
            break
        sound = np.isnan(read).all(axis=1)
        trial = Trial.of(problem[sound])
    return trial, read


def _worst(true: Floats, predicted: Floats, recipes: Columns, judged: Bools) -> Columns:
    """The recipes to put to the test."""
    errors = np.nan_to_num(np.abs(predicted - true)) * judged
    level = np.fmin(true, predicted.clip(0)) + np.median(true, axis=0) + 0.1 * true.mean(axis=0) + 1e-100
    errors *= _material(true, predicted, true.mean(axis=0))
    scores = (errors / level / (np.median(np.abs(np.nan_to_num(predicted) - true) / level, axis=0) + 1e-100)).max(
        axis=1
    )
    count, order = len(set(recipes)), np.argsort(-scores, kind="stable")
    # Among few standards a wrong one inflates the median too, so the worst is always tested.
    listed = order[scores[order] > min(DOUBTED, 0.999 * scores.max())] if scores.any() else order[:0]
    most = min(max(1, int(MOST_DOUBTED * count)), max(0, count - LEAST_RECIPES))
    return np.array(list(dict.fromkeys(recipes[listed]))[:most])


def _contradictions(others: Problem, doubted: Problem, before: Trial) -> Floats:
    trial = Trial.of(others, before.promising(others))
    read, stated, top = trial.fitted(others).predict(doubted.seen)[0], doubted.amounts, others.amounts.max(axis=0)
    read = read.clip(0)
    wrong = np.abs(read - stated) > CONVICTED * Intervals.fit(others.amounts, trial.predicted).half_width(read)
    wrong &= _material(stated, read, top)
    if (beyond := wrong & (stated > top) & (read > 0.7 * top)).any():
        wrong &= ~(beyond & _saturates(others, doubted))
    return np.where(wrong, read, np.nan)


def _material(stated: Floats, read: Floats, top: Floats) -> Bools:
    return np.abs(read - stated) > np.maximum(MATERIAL[0] * np.maximum(stated, read), MATERIAL[1] * top)


def _saturates(others: Problem, doubted: Problem) -> Bools:
    """(K,): whether one saturating curve suits all the standards nearly as well as it suits the others alone."""
    form = ResponseForm("saturating", "", not others.signals)
    misfits = []
    for problem in (others, others + doubted):
        curve = form.fit(problem.seen, problem.amounts)
        signal = curve.undivided(problem.seen)
        misfit = (signal - curve.expected(problem.amounts)) / (np.abs(signal) + np.abs(signal).mean(axis=0) + 1e-100)
        misfits.append(np.square(misfit).mean(axis=0))
    return misfits[1] < 3 * misfits[0] + 0.01**2


def swapped(problem: Problem) -> tuple[int, int] | None:
    """Two substances whose signals each follow the other's column of amounts, and not their own."""
    count = problem.amounts.shape[1]
    if not problem.signals or count < 2 or recipes_of(problem.amounts).max() < LEAST_RECIPES + 1:
        return None
    with np.errstate(invalid="ignore", divide="ignore"):
        follows = np.corrcoef(problem.seen.signal, problem.amounts, rowvar=False)[:count, count:]
    astray = (follows > FOLLOWS) & (follows > follows.diagonal()[:, None] + 0.3)
    pairs = np.argwhere(astray & astray.T).tolist()
    return (pairs[0][0], pairs[0][1]) if pairs else None
