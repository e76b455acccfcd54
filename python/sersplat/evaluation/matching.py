"""A result lined up with the truth: the same samples, substances and unit."""

import re
from os import PathLike

import numpy as np

from sersplat.data.discovery import UNKNOWN
from sersplat.data.library import BLANK, name_key
from sersplat.data.mixtures import Mixtures, Truth
from sersplat.data.result import Result
from sersplat.evaluation.scores import Evaluation, conversion
from sersplat.events import warn
from sersplat.files.truth import read_truth
from sersplat.pipeline.method import Method


def evaluate(
    result: Result | str | PathLike[str], truth: Truth | Mixtures | str | PathLike[str], method: Method | None = None
) -> Evaluation:
    """Every sample of the result needs a row in the truth. A substance that the truth does not name is absent.

    The errors are judged against the validation of `method`, by default the one that made the result if it is known.
    """
    if not isinstance(result, Result):
        result = Result.read(result)
    method = method or result.method
    if isinstance(truth, Mixtures):
        truth = truth.truth
    elif not isinstance(truth, Truth):
        truth = read_truth(truth)
    result = result.narrowed(truth.substances)
    # A truth cannot be expected to list what was recovered from the run.
    recovered = {name for name in result.substances if re.fullmatch(UNKNOWN, name)} - set(truth.substances)
    result = result.without(recovered) if recovered else result
    known = truth.rows(result.samples)
    if (left := len(truth.samples) - len(result)) > 0:
        warn(f"{left} samples of the truth are not in the result, and are not counted")
    listed = {BLANK, *map(name_key, result.substances)}
    substances = [*result.substances, *(name for name in truth.substances if name_key(name) not in listed)]
    more = ((0, 0), (0, len(substances) - len(result.substances)))
    present = np.pad(result.present, more)
    probability, amount, low, high = (
        np.pad(values, more, constant_values=np.nan) if more[1][1] else values
        for values in (result.probability, result.amount, result.amount_low, result.amount_high)
    )
    # A table without `--all` has no row for a substance not found; its amount is 0, unless the sample got none.
    lacking = [result.flags[flag] for flag in ("no_signal", "amounts_withheld") if flag in result.flags]
    counted = ~np.any(
        [np.zeros(len(result), bool), *(mask.reshape(len(result), -1).any(axis=1) for mask in lacking)], axis=0
    )
    amount = np.where(np.isnan(probability) & ~present & ~np.isnan(amount).all(axis=0) & counted[:, None], 0.0, amount)
    factors = np.array([conversion(truth.unit, unit) for unit in (*result.units, *[""] * more[1][1])])
    true = Truth(result.samples, truth.substances, known).columns(substances)
    if (factors != 1).any():
        amount, low, high = factors * amount, factors * low, factors * high
    validation = method.validate() if method and method.quantifier.held_out() else None
    figures = present, probability, amount, low, high
    return Evaluation(result.samples, substances, true, *figures, truth.unit, result.verdicts, validation)
