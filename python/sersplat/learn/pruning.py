"""Dropping and joining the components that are no substance of their own."""

import numpy as np

from sersplat.learn.bands import norms, unit
from sersplat.learn.fit import Fit
from sersplat.learn.novelty import Novelty
from sersplat.learn.peeling import EXACT, contained
from sersplat.learn.resolve import FAINTEST, LEAST_HOLDERS, OWN_BANDS, Resolution

LOOK_ALIKE, CLEAR = 0.3, 1.7
"""Any other must differ from what is known by this share, and leaving it out must raise the misfit so many times."""


def prune(run: Resolution) -> None:
    """Drop, the least distinct first, the components that the run's ordinary misfit could have made."""
    while len(run.found):
        fit = run.fit()
        among = run.expected(fit)
        new = [run.novelty(each, np.delete(run.found, k, axis=0), among) for k, each in enumerate(run.found)]
        weakest = sorted(range(len(new)), key=lambda place: new[place].bands)
        misfit = fit.ordinary_misfit
        doubted = next((place for place in weakest if not _distinct(run, place, new[place], fit, misfit)), None)
        if doubted is None:
            return
        run.adopt(np.delete(run.found, doubted, axis=0))


def _distinct(run: Resolution, place: int, new: Novelty, fit: Fit, misfit: float) -> bool:
    column, fellows = len(run.used) + place, np.delete(run.found, place, axis=0)
    most = np.sort(fit.weights[:, column])[-min(LEAST_HOLDERS, len(run.rows))]
    if most * new.shape < FAINTEST or run.novelty(run.found[place], run.found[:0]).shape < FAINTEST:
        return False
    # What is left of a known spectrum whose bands have changed looks new by itself, but not in its holders.
    held = fit.weights[fit.weights[:, column] >= most].mean(axis=0) @ run.basis
    if norms(held) * run.novelty(held, fellows, run.expected(fit)).bands < 0.75 * FAINTEST:
        return False
    if new.bands > OWN_BANDS:
        return True
    # Known spectra exactly as they are, and foreign bands on top.
    others = np.delete(run.basis, column, axis=0)
    if new.bands > max(FAINTEST, 2.5 * misfit):
        rest = run.found[place] - contained(run.found[place], others, np.full(len(others), EXACT), run.step) @ others
        if run.novelty(rest, fellows, run.expected(fit)).bands > OWN_BANDS:
            return True
    # A look-alike must stand well clear of every other way in which the run varies; further still from a
    # component, since nothing but the run says what that should look like.
    of_reference = (others @ run.found[place]).argmax() < len(run.used)
    floor = LOOK_ALIKE if len(run.references) else 0.7 * LOOK_ALIKE

    def clear(misfit: float, without: float, times: float) -> bool:
        least = max(floor, 4 * misfit if of_reference else min(7 * misfit, 0.5), 3 * misfit)
        return new.shape > least and without > times * misfit

    without = Fit(run.rows, others).ordinary_misfit
    # With no library there is no call to spoil, and a spare form of a substance is the lesser fault.
    if not len(run.references) and new.shape > OWN_BANDS and without**2 - misfit**2 > FAINTEST**2:
        return True
    return clear(misfit, without, CLEAR) or clear(run.firm_misfit(run.basis), run.firm_misfit(others), 2 * CLEAR)


def join_forms(run: Resolution) -> None:
    """Components with the same bands at other heights become their mean, if the run varies that much anyway.

    The others are then settled beside them. To settle a mean would pull it to one of its forms.
    """
    joined = np.zeros(len(run.found), bool)
    while len(run.found) > 1:
        new = [run.novelty(each, np.delete(run.found, k, axis=0)) for k, each in enumerate(run.found)]
        form = min(range(len(new)), key=lambda place: new[place].bands)
        run.misfit = run.fit().ordinary_misfit
        if new[form].bands > OWN_BANDS or new[form].shape > 4 * run.misfit:
            break
        pair = np.argsort(-run.found @ run.found[form], kind="stable")[:2]
        totals = run.weights()[:, len(run.used) + pair].sum(axis=0) + 1e-9
        run.found = np.vstack([np.delete(run.found, pair, axis=0), unit(totals @ run.found[pair])])
        joined = np.append(np.delete(joined, pair), True)
    means = run.found[joined]
    for _ in range(3 * joined.any()):
        run.settle(1)
        run.found[joined] = means
