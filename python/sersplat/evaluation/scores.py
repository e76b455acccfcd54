"""Calls, amounts and verdicts, scored against the truth."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.library import name_key
from sersplat.data.limits import VERDICTS, Verdicts
from sersplat.data.spectra import Bools, Floats
from sersplat.data.units import unit_factor
from sersplat.data.validation import Validation
from sersplat.events import warn

SURPRISING = 2.33  # standard errors: chance gives so much once in a hundred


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
    """In the truth's unit.

    Attributes:
        coverage: The share of true amounts above 0 that lie in their 95 % interval.
        bias: The mean error.
        expected: The RMSE that the method's validation leads one to expect at these amounts; NaN without one.
        faults: How the samples contradict the calibration, by more than chance allows.
    """

    rmse: float
    r2: float
    coverage: float
    bias: float
    count: int
    expected: float
    faults: tuple[str, ...]


@dataclass(frozen=True)
class VerdictScores:
    """Counts of samples against one limit."""

    right: int
    inconclusive: int
    false_passes: int
    false_fails: int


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
    verdicts: Verdicts | None = None
    validation: Validation | None = None

    @cached_property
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
        names, both = np.array(self.substances, dtype=object), np.stack([self.there, self.present], axis=1)
        _, first, counts = np.unique(_as_bytes(np.packbits(both, axis=2)), return_index=True, return_counts=True)
        pairs = [(" + ".join(names[a]) or "nothing", " + ".join(names[b]) or "nothing") for a, b in both[first]]
        return dict(sorted(zip(pairs, counts.tolist(), strict=True)))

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
        scored = {name: self._amount_scores(slice(column, column + 1)) for column, name in enumerate(self.substances)}
        return {name: scores for name, scores in scored.items() if scores}

    @cached_property
    def overall_amounts(self) -> AmountScores | None:
        return self._amount_scores(slice(None))

    @property
    def by_limit(self) -> dict[str, VerdictScores]:
        """For each limit of the result that the truth's amounts can be compared with."""
        if not (verdicts := self.verdicts) or self._presence_only:
            return {}
        scores, limits = {}, verdicts.limits
        for column, place in enumerate(limits.places(self.substances).tolist()):
            limit = limits.values[column] * conversion(self.unit, limits.units[column])
            if place >= 0 and not np.isnan(limit):
                over, said = self.true_amount[:, place] > limit, verdicts.ranks[:, column]
                passed, open_, failed = (said == rank for rank in range(len(VERDICTS)))
                counts = np.sum([np.where(over, failed, passed), open_, passed & over, failed & ~over], axis=1)
                scores[self.substances[place]] = VerdictScores(*counts.tolist())
        return scores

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

    @cached_property
    def _recipes(self) -> Bools:
        """(N,): the first sample of each composition. Its replicates share its errors, and prove nothing more."""
        first = np.unique(_as_bytes(self.true_amount), return_index=True)[1]
        return np.bincount(first, minlength=len(self.samples)) > 0

    def _amount_scores(self, columns: slice) -> AmountScores | None:
        amount, true = self.amount[:, columns], self.true_amount[:, columns]
        known = ~np.isnan(amount)
        if not known.any() or self._presence_only:
            return None
        judged, errors = known & (true > 0), (amount - true)[known]
        covered = (self.amount_low[:, columns] <= true) & (true <= self.amount_high[:, columns])
        rmse, coverage = float(np.sqrt(errors @ errors / len(errors))), _ratio(covered[judged].sum(), judged.sum())
        recipes = max(int(judged[self._recipes].sum()), 1)
        expected, doubt = self._expected(self.substances[columns], true[known])
        # The intervals were drawn from a limited number of standards too.
        chance = SURPRISING * np.sqrt(0.95 * 0.05 * (1 / recipes + np.nan_to_num(2 * doubt))) + 0.5 / recipes
        excess = max(1.25, np.exp(SURPRISING * np.sqrt(doubt + 0.5 / recipes)))
        faults = {
            "intervals too narrow": coverage < min(0.9, 0.95 - chance),
            "errors above the validated": rmse > excess * expected,
        }
        r2 = 1 - _ratio(rmse**2, true[known].var())
        found = tuple(fault for fault, holds in faults.items() if holds)
        return AmountScores(rmse, r2, coverage, float(errors.mean()), len(errors), expected, found)

    def _expected(self, names: list[str], true: Floats) -> tuple[float, float]:
        """A substance's validated RMSE at these amounts, and the variance of its logarithm."""
        validated = self.validation.substances if self.validation and len(names) == 1 else {}
        if not (figures := next((v for name, v in validated.items() if name_key(name) == name_key(names[0])), None)):
            return np.nan, np.nan
        amounts, _, deviations = figures.errors.T * conversion(self.unit, figures.unit)
        deviation = np.interp(true, amounts, deviations) * np.maximum(true / amounts[-1], 1)
        return float(np.sqrt(np.mean(deviation**2))), 0.5 / figures.recipes


def _as_bytes(rows: NDArray[Any]) -> NDArray[np.void]:
    """Each row as one value, which sorts many times faster than a row does."""
    flat = np.ascontiguousarray(rows).reshape(len(rows), -1)
    return flat.view(f"V{flat[0].nbytes}").ravel() if flat.size else np.zeros(len(flat), "V1")


def conversion(wanted: str, unit: str) -> float:
    """Amounts are scored in the truth's unit. Where either states none, they are taken to agree."""
    factor = unit_factor(unit, wanted) if unit and wanted else 1.0
    if factor is None:
        warn(f"amounts in {unit} cannot be compared with a truth in {wanted}, and are not scored: give it in {unit}")
    return np.nan if factor is None else factor


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")
