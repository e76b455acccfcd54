"""A result against the truth."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from os import PathLike

import numpy as np

from sersplat.data.discovery import UNKNOWN
from sersplat.data.library import BLANK, name_key
from sersplat.data.mixtures import Mixtures, Truth
from sersplat.data.result import Result
from sersplat.data.spectra import Bools, Floats
from sersplat.events import warn
from sersplat.units import unit_factor


@dataclass(frozen=True)
class Scores:
    """NaN where there is nothing to divide by. `support` counts the true cases."""

    precision: float
    recall: float
    f1: float
    support: int

    @classmethod
    def of(cls, right: int, called: int, true: int) -> "Scores":
        return cls(_ratio(right, called), _ratio(right, true), _ratio(2 * right, called + true), true)


@dataclass(frozen=True)
class AmountScores:
    """`coverage` is the share of true amounts above 0 that lie in their 95 % interval."""

    rmse: float
    r2: float
    coverage: float


@dataclass(frozen=True)
class Evaluation:
    """Arrays are samples by substances: those of the result, then those that only the truth has."""

    samples: list[str]
    substances: list[str]
    true_amount: Floats
    present: Bools
    probability: Floats
    amount: Floats
    amount_low: Floats
    amount_high: Floats
    unit: str = ""

    @property
    def there(self) -> Bools:
        return self.true_amount > 0

    @property
    def accuracy(self) -> float:
        """The share of samples whose set of substances is exactly right."""
        return float((self.present == self.there).all(axis=1).mean())

    @property
    def by_substance(self) -> dict[str, Scores]:
        counts = zip((self.present & self.there).sum(0), self.present.sum(0), self.there.sum(0), strict=True)
        return {name: Scores.of(*map(int, count)) for name, count in zip(self.substances, counts, strict=True)}

    @cached_property
    def confusion(self) -> dict[tuple[str, str], int]:
        """Samples by (true class, called class). A class is a set of substances, such as "A + B" or "nothing"."""
        names = np.array(self.substances, dtype=object)
        true, called = ([" + ".join(names[row]) or "nothing" for row in sets] for sets in (self.there, self.present))
        return dict(sorted(Counter(zip(true, called, strict=True)).items()))

    @property
    def by_class(self) -> dict[str, Scores]:
        true, called = Counter[str](), Counter[str]()
        for (truly, call), count in self.confusion.items():
            true[truly] += count
            called[call] += count
        return {name: Scores.of(self.confusion.get((name, name), 0), called[name], true[name]) for name in true}

    @cached_property
    def amounts(self) -> dict[str, AmountScores]:
        """For each substance that has amounts. Empty if the truth gives only presence."""
        scored = {name: self._amount_scores([column]) for column, name in enumerate(self.substances)}
        return {name: scores for name, scores in scored.items() if scores}

    @property
    def overall_amounts(self) -> AmountScores | None:
        return self._amount_scores(list(range(len(self.substances))))

    def reliability(self, bins: int = 10) -> tuple[Floats, Floats, Floats]:
        """For each filled bin of probability: its mean, the share that was there, and the count.

        Absent substances below 0.02 are left out: in a large library they would drown the rest.
        """
        judged = ~np.isnan(self.probability) & ((self.probability >= 0.02) | self.there)
        probability = self.probability[judged]
        places = np.minimum(probability * bins, bins - 1).astype(int)
        count, said, seen = (np.bincount(places, weights, bins) for weights in (None, probability, self.there[judged]))
        filled = count > 0
        return said[filled] / count[filled], seen[filled] / count[filled], count[filled].astype(float)

    @property
    def calibration_error(self) -> float:
        said, seen, count = self.reliability()
        return _ratio(np.abs(said - seen).dot(count), count.sum())

    @cached_property
    def _presence_only(self) -> bool:
        return bool(np.isin(self.true_amount, (0, 1)).all())

    def _amount_scores(self, columns: list[int]) -> AmountScores | None:
        amount, true = self.amount[:, columns], self.true_amount[:, columns]
        known = ~np.isnan(amount)
        if not known.any() or self._presence_only:
            return None
        error = np.square(amount - true)[known].sum()
        covered = (self.amount_low[:, columns] <= true) & (true <= self.amount_high[:, columns])
        judged = known & (true > 0)
        r2 = 1 - _ratio(error, true[known].var() * known.sum())
        return AmountScores(float(np.sqrt(error / known.sum())), r2, _ratio(covered[judged].sum(), judged.sum()))


def evaluate(result: Result | str | PathLike[str], truth: Truth | Mixtures | str | PathLike[str]) -> Evaluation:
    """Every sample of the result needs a row in the truth. A substance that the truth does not name is absent."""
    if not isinstance(result, Result):
        result = Result.read(result)
    if isinstance(truth, Mixtures):
        truth = truth.truth
    elif not isinstance(truth, Truth):
        from sersplat.files.truth import read_truth

        truth = read_truth(truth)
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
        np.pad(values, more, constant_values=np.nan)
        for values in (result.probability, result.amount, result.amount_low, result.amount_high)
    )
    # A table without `--all` has no row for a substance not found; its amount is 0, unless the sample got none.
    lacking = [result.flags[flag] for flag in ("no_signal", "amounts_withheld") if flag in result.flags]
    counted = ~np.any(
        [np.zeros(len(result), bool), *(mask.reshape(len(result), -1).any(axis=1) for mask in lacking)], axis=0
    )
    amount = np.where(np.isnan(probability) & ~present & ~np.isnan(amount).all(axis=0) & counted[:, None], 0.0, amount)
    factors = np.array([_into(truth.unit, unit) for unit in (*result.units, *[""] * more[1][1])])
    true = Truth(result.samples, truth.substances, known).columns(substances)
    amount, low, high = factors * amount, factors * low, factors * high
    return Evaluation(result.samples, substances, true, present, probability, amount, low, high, truth.unit)


def _into(wanted: str, unit: str) -> float:
    """Amounts are scored in the truth's unit. Where either states none, they are taken to agree."""
    factor = unit_factor(unit, wanted) if unit and wanted else 1.0
    if factor is None:
        warn(f"amounts in {unit} cannot be compared with a truth in {wanted}, and are not scored: give it in {unit}")
    return np.nan if factor is None else factor


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")
