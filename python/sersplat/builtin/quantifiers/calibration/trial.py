"""Every approach is cross-validated on the standards, and each substance gets a blend of those that did best."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sersplat.builtin.quantifiers.calibration.blend import Blend, closed, shared_out
from sersplat.builtin.quantifiers.calibration.forms import (
    Entries,
    Form,
    approach_of,
    entries_for,
    fitted_form,
    prior_of,
)
from sersplat.builtin.quantifiers.calibration.problem import Columns, Problem
from sersplat.builtin.quantifiers.calibration.responses import ResponseForm
from sersplat.builtin.quantifiers.calibration.ridge import RidgeForm
from sersplat.builtin.quantifiers.calibration.weighing import Jury
from sersplat.plugin import Floats, folds_of, recipes_of

PRIOR = np.array([1.0, 0, 0, 0])
"""Log odds. Curves hold best away from the standards, so they win a tie."""
APPROACH_RECIPES = 6
"""The approaches are weighed as if on so few. They err in different ways, so their mean beats a narrow winner."""
SHORTLIST = 110
"""With more standards, a sample of this size says which forms are worth fitting to all."""
MANY = 300
"""From so many standards on, five folds and each approach's leading form do as well as ten and a blend of forms."""


@dataclass(frozen=True)
class Trial:
    """A cross-validation.

    Attributes:
        rivals: For each form, its targets and the weights (variants, targets) that it won within its approach.
        answers: (approaches, N, K) held-out amounts, NaN where an approach was not tried.
        predicted: (N, K) those of the blend, whose `weights` are (approaches, K).
    """

    rivals: dict[Form, tuple[Columns, Floats]]
    answers: Floats
    weights: Floats
    predicted: Floats
    sizes: Floats

    @classmethod
    def of(cls, problem: Problem, entries: Entries | None = None, quick: bool = False) -> Trial:
        amounts, count = problem.amounts, problem.amounts.shape[1]
        entries = _shortlist(problem) if entries is None else entries
        sizes = amounts.mean(axis=0) + 1e-100
        targets, folds = problem.targets(sizes), folds_of(amounts, 5 if quick or len(amounts) >= MANY else 10)
        held = _held_out(problem, sizes, folds, entries)
        recipes = recipes_of(amounts).max() + 1
        care = _care(targets, held)
        rivals: dict[Form, tuple[Columns, Floats]] = {
            form: (columns, np.zeros((len(held[form]), len(columns)))) for form, columns in entries.items()
        }

        def contest(forms: list[Form], part: slice) -> Floats:
            if not forms:
                return np.full(targets[:, part].shape, np.nan)
            groups = np.repeat(np.arange(len(forms)), [len(held[form]) for form in forms])
            prior = np.array([prior_of(form) for form in forms])[groups, None]
            jury = Jury(targets[:, part], folds, recipes, care[:, part])
            won, blend = jury.weigh(np.concatenate([held[form][..., part] for form in forms]), groups, prior)
            for place, form in enumerate(forms):
                columns, weights = rivals[form]
                own = (columns >= part.start) & (columns < part.stop)
                weights[:, own] = won[groups == place][:, columns[own] - part.start]
            return blend

        answers = [contest([f for f in entries if approach_of(f) == family], slice(0, count)) for family in range(3)]
        ridges = [form for form in entries if approach_of(form)]
        shares, total = contest(ridges, slice(count, 2 * count)), contest(ridges, slice(2 * count, 2 * count + 1))
        stacked = np.array([*(closed(each, problem.total) for each in answers), shared_out(shares, total, sizes)])
        jury = Jury(amounts, folds, min(recipes, APPROACH_RECIPES), care[:, :count])
        weights, predicted = jury.weigh(stacked, np.arange(len(stacked)), PRIOR[:, None])
        return cls(rivals, stacked, weights, closed(predicted, problem.total), sizes)

    def winners(self, spare: bool = False) -> Iterator[tuple[Form, Columns, Floats]]:
        """What the blend uses, and the response curves in any case. `spare` takes the best of every approach."""
        used = (self.weights > 0) | spare
        used[0] = True
        for form, (columns, weights) in self.rivals.items():
            wanted = np.r_[used[approach_of(form)], np.full(used.shape[1] + 1, used[3].any())]
            if (kept := wanted[columns] & weights.any(axis=0)).any():
                yield form, columns[kept], weights[:, kept]

    def leading(self) -> dict[tuple[int, int], Form]:
        """For each approach and target, the form with the greatest weight."""
        best: dict[tuple[int, int], tuple[float, Form]] = {}
        for form, (columns, weights) in self.rivals.items():
            for column, weight in zip(columns.tolist(), weights.sum(axis=0), strict=True):
                key = approach_of(form) if column < len(self.sizes) else 3, column
                if weight > best.get(key, (0,))[0]:
                    best[key] = weight, form
        return {key: form for key, (_, form) in best.items()}

    def promising(self, problem: Problem) -> Entries:
        """For other standards: all the curves, and the regressions that did best here."""
        best = {form: columns for form, columns, _ in self.winners(spare=True)}
        if len(problem.amounts) >= MANY:
            led = sorted(self.leading().items())
            best = {form: np.array([column for (_, column), f in led if f == form]) for form in best}
        entries = {f: best.get(f, c[:0]) if approach_of(f) else c for f, c in entries_for(problem).items()}
        return {form: columns for form, columns in entries.items() if len(columns)}

    def leaders(self) -> list[list[Form | None]]:
        """(approaches, K) of those. For competition, that of the shares."""
        led, count = self.leading(), len(self.sizes)
        return [[led.get((approach, k + count * (approach == 3))) for k in range(count)] for approach in range(4)]

    def leading_curves(self) -> list[ResponseForm | None]:
        count = len(self.sizes)
        curves = [form for form in self.rivals if isinstance(form, ResponseForm)]
        won = np.zeros((len(curves), count))
        for row, form in zip(won, curves, strict=True):
            row[self.rivals[form][0]] = self.rivals[form][1][0]
        return [curves[column.argmax()] if curves else None for column in won.T]

    def fitted(self, problem: Problem) -> Blend:
        members = []
        for form, columns, weights in self.winners():
            if isinstance(form, ResponseForm):
                weights = weights @ (columns[:, None] == np.arange(len(self.sizes)))
            members.append((fitted_form(form, problem, self.sizes, columns).weighted(weights), columns))
        return Blend(members, self.weights, self.sizes, problem.total)


def _shortlist(problem: Problem) -> Entries:
    entries = entries_for(problem)
    if len(problem.amounts) <= 1.3 * SHORTLIST:
        return entries
    # Sorted, so that the sample spans the recipes whatever order the standards came in.
    order = np.lexsort([problem.seen.cells.sum(axis=1), *problem.amounts.T[::-1]])
    some = problem[order[np.linspace(0, len(order) - 1, SHORTLIST).astype(int)]]
    regressions: Entries = {form: columns for form, columns in entries.items() if approach_of(form)}
    return Trial.of(some, regressions, len(order) >= MANY).promising(problem) if regressions else entries


def _held_out(problem: Problem, sizes: Floats, folds: Columns, entries: Entries) -> dict[Form, Floats]:
    """For each form (variants, N, targets), NaN for the targets that it was not entered for."""
    for form in entries:
        if isinstance(form, RidgeForm):
            form.features(problem.seen)  # once for all folds
    held: dict[Form, Floats] = {}
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        taught, asked = problem[folds != fold], problem.seen[rows]
        for form, columns in entries.items():
            found = fitted_form(form, taught, sizes, columns).predict(asked)
            table = held.setdefault(form, np.full((len(found), len(folds), 2 * len(sizes) + 1), np.nan))
            table[:, rows[:, None], columns] = found[..., columns] if isinstance(form, ResponseForm) else found
    return held


def _care(targets: Floats, held: dict[Form, Floats]) -> Floats:
    """(N, T): errors count relative to the amount, down to the level below which they no longer shrink.

    Else a calibration over three decades would be judged by its top standard alone.
    """
    errors = np.concatenate([np.square(table - targets) for table in held.values()] or [targets[None] ** 2])
    errors = np.where(np.isnan(errors), np.inf, errors) + 1e-100
    positive = np.sort(np.where(targets > 0, targets, np.inf), axis=0)
    lowest = positive[(targets > 0).sum(axis=0) // 4, np.arange(targets.shape[1])].clip(max=1e100)
    cares = 1 / (np.square(lowest * np.array([1, 3, 10, 1e3])[:, None, None]) + targets**2)
    loss = np.log(np.einsum("mnt,cnt->cmt", errors, cares).min(axis=1)) - np.log(cares).mean(axis=1)
    return cares[loss.argmin(axis=0), :, np.arange(targets.shape[1])].T
