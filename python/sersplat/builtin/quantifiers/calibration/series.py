"""References of one substance at several amounts: their curve, its cross-validation, and a level that is mistyped."""

from __future__ import annotations

import numpy as np

from sersplat.builtin.quantifiers.calibration.curves import Curve, Curves, equation
from sersplat.plugin import Bools, Floats, HeldOut, Library, folds_of

LEAST_LEVELS = 3
MOST_CELLS = 1 << 21  # references times substances, for the cross-validation to be kept
FLAT = 0.1  # the slope of log signal on log amount under which a series tells nothing
SLIP = 3.0
"""A suspect level's signal is off the others' curve by this factor, and it widens their scatter by as much."""


def fitted_series(
    library: Library, amounts: Floats, signals: Floats, units: list[str]
) -> tuple[Curves, HeldOut | None]:
    """`amounts` and `signals` have a value for each reference."""
    table, labels = np.tile(Curve(), (len(units), 1)), library.labels
    stated = np.flatnonzero(amounts > 0)
    stated = stated[np.argsort(labels[stated], kind="stable")]
    suspect, refused, series = np.zeros(len(amounts), bool), np.zeros(len(units), bool), []
    for rows in np.split(stated, np.flatnonzero(np.diff(labels[stated])) + 1) if len(stated) else ():
        if len(set(amounts[rows])) >= LEAST_LEVELS:
            suspect[rows] = _suspects(amounts[rows], signals[rows])
            series.append(rows)
        sound = rows[~suspect[rows]]
        table[labels[rows[0]]] = Curve.fit(amounts[sound], signals[sound])
        if len(set(amounts[rising := sound[signals[sound] > 0]])) >= LEAST_LEVELS:
            refused[labels[rows[0]]] = np.polyfit(np.log(amounts[rising]), np.log(signals[rising]), 1)[0] < FLAT
    curves = Curves(np.where(refused[:, None], Curve(), table))
    if not series or sum(map(len, series)) * len(units) > MOST_CELLS:
        return curves, None

    rows = np.concatenate(series)
    own = labels[rows, None] == np.arange(len(units))
    slope, bend = table[labels[rows], :2].T
    predicted = np.concatenate([_held_out(amounts[some], signals[some], suspect[some]) for some in series])
    shapes = ["a saturating curve" if curve[1] else "a line through zero" for curve in table]
    return curves, HeldOut(
        [f"reference {n} of {library.substances[labels[some[0]]]}" for some in series for n in range(1, len(some) + 1)],
        own * amounts[rows, None],
        np.where(own, predicted[:, None], np.nan),
        units,
        own & suspect[rows, None],
        refused,
        np.where(own, signals[rows, None], np.nan),
        np.where(own, (slope * amounts[rows] / (1 + bend * amounts[rows]))[:, None], np.nan),
        weights={"response_curve": np.ones(len(units))},
        forms={"response_curve": shapes},
        equations=[equation(0, curve[0], curve[1]) for curve in table],
    )


def _held_out(amounts: Floats, signals: Floats, suspect: Bools) -> Floats:
    folds, predicted = folds_of(amounts[:, None]), np.empty(len(amounts))
    for fold in np.unique(folds):
        taught, asked = (folds != fold) & ~suspect, signals[folds == fold, None]
        curve = Curves(np.array([Curve.fit(amounts[taught], signals[taught])]))
        predicted[folds == fold] = curve.amounts(asked, 0 * asked, 0 * asked, asked > 0).amount[:, 0]
    return predicted


def _suspects(amounts: Floats, signals: Floats) -> Bools:
    """At most one level, and only if four remain to judge it by."""
    levels = np.unique(amounts)
    if len(levels) > 4:
        curves = [Curve.fit(amounts[amounts != level], signals[amounts != level]) for level in levels]
        worst = int(np.argmin([curve.scatter for curve in curves]))
        curve, level = curves[worst], levels[worst]
        ratio = np.median(signals[amounts == level]) * (1 + curve.bend * level) / (curve.slope * level)
        if not 1 / SLIP < ratio < SLIP and Curve.fit(amounts, signals).scatter > SLIP * curve.scatter:
            return np.equal(amounts, level)
    return np.zeros(len(amounts), bool)
