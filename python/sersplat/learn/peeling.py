"""Taking one substance out of another's spectrum by their bands, where no sample shows the two apart."""

import numpy as np

from sersplat import kernels
from sersplat.condition.noise import noise_of
from sersplat.data.spectra import Bools, Floats
from sersplat.learn.bands import high_passed, norms, unit
from sersplat.learn.facets import lacking
from sersplat.learn.novelty import NEAR
from sersplat.learn.resolve import OWN_BANDS, Resolution

SHARP = 70.0
"""In cm⁻¹: the period beyond which a wave is left out here, so that a band reaches little beyond its width."""
WINDOW = 28.0
LEAST = 0.06
"""The share of a spectrum below which another is not taken out of it."""
MISSING = 0.18
"""A spectrum does not hold another if it lacks this share of the other's bands."""
EXACT = 0.6
"""A spectrum holds another for sure if this share of the other's bands are in it exactly."""
TIGHT = 0.06
"""The share of them that must match even better. A relative's bands are never quite the same."""
DIP = 0.08
"""Of its highest band: how far below its baseline no spectrum goes."""
MOSTLY = 0.55
UPRIGHT = 0.25
"""The skew that what is left must have, since bands point up."""


def peel(run: Resolution) -> None:
    """Take out of each component what it holds only because no sample shows it without."""
    fit, basis, first = run.fit(), run.basis, len(run.used)
    peeled, earlier, run.inseparable = run.found.copy(), run.inseparable or [[]] * len(run.found), []
    for column in range(first, len(basis)):
        holders = fit.held[:, column] > 0.15 * fit.weights[:, column].max()
        others = np.delete(np.arange(len(basis)), column)
        faces = [lacking(fit.weights[holders, other], fit.errors[holders, other]) for other in others]
        apart = np.array([face.any() for face in faces], bool)
        varied = np.array([_varied(fit.held[holders][face]) for face in faces], bool)
        proof = np.where(varied, EXACT, np.where(apart, EXACT / 2, 0.0))
        proof = np.where(np.r_[run.expected(fit)[run.used], np.ones(len(run.found), bool)][others], proof, EXACT)
        amounts = contained(basis[column], basis[others], proof, run.step)
        peeled[column - first] -= amounts @ basis[others]
        run.inseparable.append(sorted({*earlier[column - first], *others[~apart | (amounts > 0)].tolist()}))
    run.found = unit(peeled)


def take_out(run: Resolution, called: Bools) -> bool:
    """Take out of each component with bands of its own the references that are `called` in it; false if none is.

    Left there, they would lose their calls to it. Only those go that no sample shows apart from it.
    """
    fit, found = run.fit(), run.found.copy()
    shown, expected, window = run.shown(fit), run.expected(fit), np.ones(max(int(WINDOW / run.step), 3))
    for place, calls in enumerate(called[:, run.used]):
        rows = np.flatnonzero(calls & (~shown[run.used] | np.isin(np.arange(len(calls)), run.inseparable[place])))
        if len(rows) and run.novelty(found[place], found[:0], expected).bands > OWN_BANDS:
            sharp = high_passed(np.vstack([found[place], run.basis[rows]]), SHARP / run.step)
            found[place] = unit(found[place] - _robust_fit(sharp[0], sharp[1:], window).clip(0) @ run.basis[rows])
            run.inseparable[place] = sorted({*run.inseparable[place], *rows.tolist()})
    changed, run.found = not np.array_equal(found, run.found), found
    return changed


def _varied(weights: Floats) -> bool:
    """Whether they are more than one mixture."""
    return len(weights) > 2 and float(norms(unit(weights).mean(axis=0))) < 0.97


def contained(spectrum: Floats, others: Floats, proof: Floats, step: float) -> Floats:
    """(K,): how much of each of the unit `others` the unit `spectrum` holds.

    `proof` is, for each, the share of its bands that must be there exactly, all in one proportion.
    """
    target, sharp = high_passed(spectrum, SHARP / step), high_passed(others, SHARP / step)
    window = np.ones(max(int(WINDOW / step), 3))
    tried: Bools = np.ones(len(others), bool)
    while tried.any():
        weights = _robust_fit(target, sharp[tried], window)
        parts = weights[:, None] * sharp[tried]
        left = target - parts.sum(axis=0)
        misfit = np.convolve(left**2, window, "same")
        power, seen = (
            np.array([np.convolve(row, window, "same") for row in rows]) for rows in (parts**2, parts * left)
        )
        shares = unit(parts) ** 2
        exact, tight = (np.vecdot(shares, misfit < part * power) for part in (0.1, 0.02))
        missing, asked = np.vecdot(shares, seen < -0.6 * power), proof[tried]
        # The less is left over, the less there is to spoil the match.
        least = min(0.7 - float(norms(left) / norms(target)), 0.6)
        proven = (weights > LEAST) & (exact >= np.maximum(asked, least)) & (tight >= TIGHT * (asked > 0))
        proven &= missing < np.where(asked >= EXACT, MISSING / 3, MISSING)
        if proven.all():
            amounts = np.zeros(len(others))
            amounts[tried] = weights
            upright = skew(left) > (UPRIGHT if exact.min() < 0.9 else 0)
            return amounts * (upright and norms(left) > LEAST * norms(target))
        tried[tried] = proven
    return np.zeros(len(others))


def overdrawn(spectrum: Floats, others: Floats, shifts: Floats) -> Floats:
    """(K,): how much of each of the `others` fills the dips where too much of it was taken out. None has a baseline."""
    step = float(np.median(np.diff(shifts)))
    window = np.hanning(2 * int(6 / step) + 3)
    smooth = np.convolve(spectrum, window / window.sum(), "same")
    dips = smooth < -max(DIP * smooth.max(), 2 * noise_of(spectrum[None])[0])
    # Only where some other has a band: any dip could be filled with enough of a baseline's ripple.
    bands = np.where(others > 0.15 * others.max(axis=1, keepdims=True, initial=0), others, 0.0)
    if not (dips := dips & np.any(bands, axis=0)).any():
        return np.zeros(len(others))
    return kernels.nnls(bands[:, dips], -smooth[dips])[0]


def resembles(spectrum: Floats, other: Floats, step: float) -> bool:
    """Whether it is mostly the other, or has all the other's bands in some proportion."""
    target, sharp = unit(high_passed(np.array([spectrum, other]), SHARP / step))
    reach, window = int(NEAR / step), np.ones(max(int(WINDOW / step), 3))
    target = max((np.roll(target, lag) for lag in range(-reach, reach + 1)), key=lambda moved: moved @ sharp)
    seen, power = (np.convolve(row * sharp, window, "same") for row in (target, sharp))
    return bool(target @ sharp > MOSTLY or sharp**2 @ (seen < 0.4 * (target @ sharp) * power) < MISSING)


def skew(sharp: Floats) -> float:
    """From 1, if all stands above zero, to -1."""
    return float((sharp**3).sum() / ((np.abs(sharp) ** 3).sum() + 1e-300))


def _robust_fit(target: Floats, spectra: Floats, window: Floats) -> Floats:
    """Least squares that goes by the stretches that fit, and lets foreign bands stand."""
    trust = np.ones(len(target))
    floor = 1e-3 * len(window) * np.mean(target**2)
    for _ in range(12):
        weighted = spectra * trust
        gram = weighted @ spectra.T
        weights = np.linalg.solve(gram + 1e-9 * gram.trace() * np.eye(len(gram)), weighted @ target)
        trust = 1 / np.sqrt(np.convolve((target - weights @ spectra) ** 2, window, "same") + floor)
    return weights
