"""A result against limits. Only an interval that lies wholly on one side of its limit decides."""

from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from sersplat.data.limits import OUTCOMES, REASONS, Limits, Verdicts
from sersplat.data.result import SURE, Result
from sersplat.data.spectra import Bools, Floats
from sersplat.data.units import unit_factor
from sersplat.errors import InputError
from sersplat.events import warn

MOST_NAMED = 5


def check_limits(limits: Limits, substances: list[str]) -> None:
    """A limit for a substance that the library lacks is most often a misspelling."""
    lacking = [name for name, place in zip(limits.substances, limits.places(substances), strict=True) if place < 0]
    if not lacking:
        return
    named = [
        repr(name) + "".join(f" (is it {near!r}?)" for near in get_close_matches(name, substances, 1))
        for name in lacking[:MOST_NAMED]
    ]
    listed = ", ".join(named) + (f" and {len(lacking) - MOST_NAMED:,} more" if len(lacking) > MOST_NAMED else "")
    if len(lacking) == len(limits):
        raise InputError(f"{_named(limits)}: the library has none of {listed}. Spell them as it does")
    warn(f"the library has no {listed}, so no sample can pass: add references, or take these limits out")


def with_verdicts(result: Result, limits: Limits) -> Result:
    places = limits.places(result.substances)
    shape = len(result), len(limits)

    def flagged(name: str, anywhere: bool = False) -> Bools:
        mask = result.flags.get(name, np.zeros(len(result), bool)).reshape(len(result), -1)
        return np.any(mask, axis=1, keepdims=True) if anywhere or mask.shape[1] == 1 else mask[:, places]

    present, probability = result.present[:, places], result.probability[:, places]
    low, high = result.amount_low[:, places], result.amount_high[:, places]
    limit = _converted(limits, [result.units[place] for place in places], places, np.any(~np.isnan(high), axis=0))
    under, over = high <= limit, low > limit
    # An excess may be another substance's, and a look-alike may have taken this one's signal.
    confusable = flagged("ambiguous") | flagged("unconfirmed")
    mistaken = present & (confusable | (probability < SURE))
    hidden: Bools = confusable | (
        ~present & (flagged("crowded") | (flagged("ambiguous", True) & (probability > 1 - SURE)))
    )
    # A blank has nothing above its noise that could be the substance.
    filled = result.present.any(axis=1) | (result.unexplained != 0)
    hidden |= ~present & _resembled(result, places) & filled[:, None]
    reasons = {
        "not_in_library": places < 0,
        "no_signal": flagged("no_signal"),
        "out_of_range": flagged("out_of_range") & ~present,
        "amounts_withheld": flagged("amounts_withheld"),
        "uncalibrated": np.isnan(low) | np.isnan(high),
        "spans_limit": ~under & ~over & (present | (low > 0)),
        "insensitive": ~under & ~over,
        "identity": (over & mistaken) | (under & hidden),
    }
    reasons |= {name: under & flagged(name) for name in ("saturated", "above_range", "unlike_standards")}
    holds = [np.broadcast_to(reasons[name], shape) for name in REASONS]
    outcomes = np.select(holds, [OUTCOMES.index(name) for name in REASONS], over).astype(np.int8)
    return replace(result, verdicts=Verdicts(limits, places, outcomes))


def _resembled(result: Result, places: np.ndarray) -> Bools:
    """(N, L): where something in the sample is like the substance, and may be it after all."""
    resembled, notes = np.zeros((len(result), len(places)), bool), result.notes.get("resembles", np.array([]))
    for row in np.flatnonzero(notes != "") if notes.dtype == object and notes.ndim == 1 else ():
        resembled[row] = [f"; {result.substances[place]}; " in f"; {notes[row]}; " for place in places]
    return resembled


def _converted(limits: Limits, units: list[str], places: np.ndarray, counted: Bools) -> Floats:
    """The limits in the `units` of the amounts, and NaN for the substances without any."""
    values = np.full(len(limits), np.nan)
    for column in np.flatnonzero((places >= 0) & (counted | np.array([bool(unit) for unit in units]))):
        name, given, wanted = limits.substances[column], limits.units[column], units[column]
        if (factor := unit_factor(given, wanted)) is None:
            if not wanted:
                cause = f"is in {given}, and its amounts have no unit: state theirs in the standards or references"
            elif not given:
                cause = f"has no unit, and its amounts are in {wanted}: fill in the column `unit`"
            else:
                cause = f"is in {given}, which cannot be converted to its amounts' {wanted}: give it in {wanted}"
            raise InputError(f"{_named(limits)}: the limit of {name!r} {cause}")
        values[column] = limits.values[column] * factor
    return values


def _named(limits: Limits) -> str:
    return str(limits.source or "limits")
