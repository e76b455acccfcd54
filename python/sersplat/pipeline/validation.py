"""The figures of a validation, from what a quantifier found on standards that it had not seen."""

from __future__ import annotations

import numpy as np

from sersplat.data.held_out import HeldOut
from sersplat.data.spectra import Floats
from sersplat.data.validation import Effect, Level, Performance
from sersplat.plugin.intervals import Indices, Intervals, recipes_of, student

MOST_LEVELS = 8
MOST_INTERFERENTS = 30
UNKNOWN = Effect(np.nan, np.nan)


def performances(held: HeldOut, substances: list[str]) -> dict[str, Performance]:
    judged = np.isfinite(held.predicted) & ~held.suspect.any(axis=1, keepdims=True)
    places = np.flatnonzero((judged & (held.true > 0)).any(axis=0)).tolist()
    return {substances[k]: _performance(held, np.flatnonzero(judged[:, k]), k, substances) for k in places}


def _performance(held: HeldOut, rows: Indices, place: int, substances: list[str]) -> Performance:
    amounts, found = held.true[rows], held.predicted[rows, place]
    true, recipes = amounts[:, place], recipes_of(amounts)
    intervals = Intervals.fit(amounts, np.where(np.arange(len(substances)) == place, found[:, None], np.nan))
    detectable, quantifiable = float(intervals.detection_limit[place]), float(intervals.quantitation_limit[place])
    start, top = max(quantifiable, float(true[true > 0].min())), float(true.max())
    spread = float(true.std()) if np.ptp(true) else 0.0
    along = np.linspace(0, top, 41)

    # Replicates share their recipe's errors, so the confidence intervals rest on each recipe's mean.
    counts = np.bincount(recipes)
    means, mean_found = amounts[np.unique(recipes, return_index=True)[1]], np.bincount(recipes, found) / counts
    own, ones = means[:, place], np.ones(len(counts))
    others = [k for k in np.flatnonzero(np.ptp(means, axis=0) > 0)[:MOST_INTERFERENTS] if k != place]
    intercept, slope = _regression(mean_found, ones, own)
    scatter, freedom = np.square(found - mean_found[recipes])[true > 0].sum(), (counts - 1)[own > 0].sum()
    usable, rmse = not held.refused[place], float(np.sqrt(np.mean(np.square(found.clip(0) - true))))
    return Performance(
        place=place,
        unit=held.units[place],
        standards=len(rows),
        recipes=len(counts),
        usable=usable,
        rmse=rmse,
        spread=spread,
        bias=_regression(mean_found - own, ones)[0],
        slope=slope,
        intercept=intercept,
        repeatability=float(np.sqrt(scatter / freedom)) if freedom else np.nan,
        detection_limit=detectable if usable else np.nan,
        quantitation_limit=quantifiable if usable else np.nan,
        blanks=int((true == 0).sum()),
        working_range=(start, top) if usable and start <= top and not 0 < spread <= rmse else None,
        levels=_levels(true, found),
        cross_talk={substances[k]: _regression(mean_found, ones, own, means[:, k])[2] for k in others},
        errors=np.column_stack(
            [along, *(of(along[:, None])[:, place] for of in (intervals.half_width, intervals.deviation))]
        ),
    )


def _regression(values: Floats, *columns: Floats) -> list[Effect]:
    """Least squares. Its standard errors (HC3) hold where the scatter grows with the amount, too."""
    sizes = np.abs(columns).max(axis=1) + 1e-100
    design = np.column_stack(columns) / sizes
    freedom = len(values) - len(columns)
    if freedom < 1 or np.linalg.matrix_rank(design, rtol=1e-3) < len(columns):
        return [UNKNOWN] * len(columns)
    inverse = np.linalg.pinv(design)
    estimates = inverse @ values
    residuals = (values - design @ estimates) / (1 - np.vecdot(design, inverse.T)).clip(1e-6)
    margins = student(freedom) * np.linalg.norm(inverse * residuals, axis=1)
    return [Effect(*pair) for pair in zip((estimates / sizes).tolist(), (margins / sizes).tolist(), strict=True)]


def _levels(true: Floats, found: Floats) -> list[Level]:
    """Zero apart, and the other amounts one by one or in groups of neighbours."""
    distinct = np.unique(true[true > 0])
    groups = np.array_split(distinct, len(distinct) if len(distinct) <= MOST_LEVELS else MOST_LEVELS - 3)
    levels = []
    for group in [np.zeros(1), *groups]:
        if (rows := np.isin(true, group)).any():
            deviation = float(np.std((found - true)[rows], ddof=1)) if rows.sum() > 1 else np.nan
            ends, means = group[[0, -1]].tolist(), [float(values[rows].mean()) for values in (true, found)]
            levels.append(Level(ends[0], ends[1], int(rows.sum()), means[0], means[1], deviation))
    return levels
