"""Every approach is cross-validated on the standards, and each substance gets a blend of those that did best."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal, TypeAlias, get_args

import numpy as np
from numpy.typing import NDArray

from sersplat.builtin.quantifiers.calibration.responses import SHAPES, Response, ResponseForm
from sersplat.builtin.quantifiers.calibration.ridge import EMPHASES, Ridge, RidgeForm
from sersplat.builtin.quantifiers.calibration.views import WIDTHS, Seen
from sersplat.builtin.quantifiers.calibration.weighing import Jury
from sersplat.plugin import Bools, Floats, folds_of, recipes_of

Form: TypeAlias = ResponseForm | RidgeForm
Columns: TypeAlias = NDArray[np.intp]

Approach: TypeAlias = Literal["response_curve", "linear_regression", "kernel_regression", "competition"]
APPROACHES: tuple[Approach, ...] = get_args(Approach)
PRIOR = np.array([1.0, 0, 0, 0])
"""Log odds. Curves hold best away from the standards, so they win a tie."""
SHAPE_PRIOR = {"proportional": 2.0, "line": 1.0}
POWERS = (0.9, 0.8, 0.7)
SHORTLIST = 110
"""With more standards, a sample of this size says which forms are worth fitting to all."""
MANY = 300
"""From so many standards on, five folds and each approach's leading form do as well as ten and a blend of forms."""
LEAST_FOR_REGRESSION = 5  # recipes
LEAST_SPREAD = 0.05  # of a substance's amounts, relative; with less they are one level
LEAST_FREEDOM = 0.1  # the spread, in standard deviations, that the amounts must have in every direction


@dataclass(frozen=True)
class Problem:
    """Standards, and what may be tried on them.

    Attributes:
        total: What the amounts sum to, or 0 if they are not parts of a whole.
        own: Whether the model's signals come from these very standards, so that they cannot be cross-validated.
    """

    seen: Seen
    amounts: Floats
    total: float
    own: bool
    approaches: tuple[str, ...]

    def __getitem__(self, rows: Bools | Columns) -> Problem:
        return replace(self, seen=self.seen[rows], amounts=self.amounts[rows])

    def __add__(self, other: Problem) -> Problem:
        return replace(self, seen=self.seen + other.seen, amounts=np.vstack([self.amounts, other.amounts]))

    @property
    def signals(self) -> bool:
        """Whether the model's signals can be used."""
        return not self.own and bool(np.isfinite(self.seen.signal).all())

    @property
    def varied(self) -> Bools:
        return self.amounts.std(axis=0) > LEAST_SPREAD * self.amounts.mean(axis=0)

    @property
    def confounded(self) -> bool:
        """Whether some amounts follow from the others, as in dilutions of one stock.

        Regression would then read a substance off the others' bands, and cross-validation would not notice.
        """
        recipes = np.unique(self.amounts[:, self.varied], axis=0)
        scores = (recipes - recipes.mean(axis=0)) / recipes.std(axis=0) / np.sqrt(len(recipes))
        return bool(
            (np.linalg.svd(scores, compute_uv=False) > LEAST_FREEDOM).sum() < scores.shape[1] - bool(self.total)
        )

    def targets(self, sizes: Floats) -> Floats:
        """The K amounts, their K shares of the surface, and the total."""
        total = (self.amounts / sizes).sum(axis=1, keepdims=True)
        shares = np.where(total > 0, self.amounts / sizes / total.clip(1e-100), 1 / len(sizes))
        return np.hstack([self.amounts, shares, total])

    def entries(self) -> dict[Form, Columns]:
        """Each form to try, with the targets to try it on."""
        seen, count = self.seen, self.amounts.shape[1]
        everything, varied = np.arange(count), np.flatnonzero(self.varied)
        recipes, mixed = recipes_of(self.amounts).max() + 1, ((self.amounts > 0).sum(axis=1) > 1).any()
        signals = self.signals
        entries: dict[Form, Columns] = {}
        if "response_curve" in self.approaches and (signals or seen.grid):
            blank = signals and seen.blank.min() > 0.05 * seen.blank.max()
            for shape, divisor in product(SHAPES, ["sum"] if self.total else ["", "blank"] if blank else [""]):
                needed = {"saturating": 4, "competing": count + 4 if mixed and not self.total else np.inf}.get(shape, 0)
                if recipes >= needed:
                    columns = everything if shape == "proportional" else varied
                    entries[ResponseForm(shape, divisor, not signals)] = columns
            if self.total:
                entries |= {ResponseForm("proportional", "sum", not signals, power): everything for power in POWERS}
            if signals and not self.total and count > 1 and recipes >= 2 * count + 2 and not self.confounded:
                entries[RidgeForm(0, False, "even", False)] = varied
        # With few recipes, one of so many regressions would win by chance.
        teachable = recipes >= 2 * count + 2 and not self.confounded if signals else recipes >= LEAST_FOR_REGRESSION
        if seen.grid and (teachable or not entries):
            competes = "competition" in self.approaches and mixed and len(varied) == count and not self.total
            scalings = [True] if self.total else [False, True]
            for form in map(RidgeForm._make, product(WIDTHS, scalings, EMPHASES, (False, True))):
                direct = varied if APPROACHES[1 + form.curved] in self.approaches else varied[:0]
                shares = np.arange(count, 2 * count + 1) if competes and form.emphasis != "relevant" else varied[:0]
                entries[form] = np.r_[direct, shares]
        return {form: columns for form, columns in entries.items() if len(columns)}

    def among(self, trial: Trial) -> dict[Form, Columns]:
        """All the curves, and the regressions that did best in another trial."""
        best = {form: columns for form, columns, _ in trial.winners(spare=True)}
        if len(self.amounts) >= MANY:
            led = trial.leading()
            best = {form: np.array([column for (_, column), f in sorted(led.items()) if f == form]) for form in best}
            best = {form: columns for form, columns in best.items() if len(columns)}
        entries = self.entries()
        return {f: best[f] if _family(f) else columns for f, columns in entries.items() if f in best or not _family(f)}


@dataclass(frozen=True)
class Blend:
    """Fitted forms, each with the targets that it adds to, and the weights (approaches, K) of their answers."""

    members: list[tuple[Response | Ridge, Columns]]
    weights: Floats
    sizes: Floats
    total: float

    @property
    def saturates(self) -> Bools:
        """(K,): whether the curves have lost half their slope by the top standard."""
        curves = [member for member, _ in self.members if isinstance(member, Response)]
        return sum((each.weights * each.bends * each.top for each in curves), 0 * self.sizes) > np.sqrt(2) - 1

    def predict(self, seen: Seen) -> tuple[Floats, Floats]:
        """(N, K) of the whole blend, and of the response curves alone. Neither is clipped at zero."""
        count = len(self.sizes)
        sums = np.zeros((3, len(seen), 2 * count + 1))
        for member, columns in self.members:
            found = member.predict(seen)[0]
            sums[_family(member.form)][:, columns] += found[:, columns] if isinstance(member, Response) else found
        pooled = sums.sum(axis=0)
        answers = np.concatenate([sums[..., :count], [_shared_out(pooled[:, count:-1], pooled[:, -1:], self.sizes)]])
        blend = np.where(self.weights[:, None] > 0, self.weights[:, None] * answers, 0).sum(axis=0)
        return _closed(blend, self.total), _closed(answers[0], self.total)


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
    def of(cls, problem: Problem, entries: dict[Form, Columns] | None = None, quick: bool = False) -> Trial:
        amounts, count = problem.amounts, problem.amounts.shape[1]
        entries = _shortlist(problem) if entries is None else entries
        sizes = amounts.mean(axis=0) + 1e-100
        targets, folds = problem.targets(sizes), folds_of(amounts, 5 if quick or len(amounts) >= MANY else 10)
        held = _held_out(problem, targets, folds, entries)
        recipes = recipes_of(amounts).max() + 1
        care = _care(targets, held)
        rivals: dict[Form, tuple[Columns, Floats]] = {
            form: (columns, np.zeros((len(held[form]), len(columns)))) for form, columns in entries.items()
        }

        def contest(forms: list[Form], part: slice) -> Floats:
            if not forms:
                return np.full(targets[:, part].shape, np.nan)
            groups = np.repeat(np.arange(len(forms)), [len(held[form]) for form in forms])
            prior = np.array([_prior(form) for form in forms])[groups, None]
            jury = Jury(targets[:, part], folds, recipes, care[:, part])
            won, blend = jury.weigh(np.concatenate([held[form][..., part] for form in forms]), groups, prior)
            for place, form in enumerate(forms):
                columns, weights = rivals[form]
                own = (columns >= part.start) & (columns < part.stop)
                weights[:, own] = won[groups == place][:, columns[own] - part.start]
            return blend

        answers = [contest([f for f in entries if _family(f) == family], slice(0, count)) for family in range(3)]
        ridges = [form for form in entries if _family(form)]
        shares, total = contest(ridges, slice(count, 2 * count)), contest(ridges, slice(2 * count, 2 * count + 1))
        stacked = np.array([*(_closed(each, problem.total) for each in answers), _shared_out(shares, total, sizes)])
        jury = Jury(amounts, folds, recipes, care[:, :count])
        weights, predicted = jury.weigh(stacked, np.arange(len(stacked)), PRIOR[:, None])
        return cls(rivals, stacked, weights, _closed(predicted, problem.total), sizes)

    def winners(self, spare: bool = False) -> Iterator[tuple[Form, Columns, Floats]]:
        """What the blend uses, and the response curves in any case. `spare` takes the best of every approach."""
        used = (self.weights > 0) | spare
        used[0] = True
        for form, (columns, weights) in self.rivals.items():
            wanted = np.r_[used[_family(form)], np.full(used.shape[1] + 1, used[3].any())]
            if (kept := wanted[columns] & weights.any(axis=0)).any():
                yield form, columns[kept], weights[:, kept]

    def leading(self) -> dict[tuple[int, int], Form]:
        """For each approach and target, the form with the greatest weight."""
        best: dict[tuple[int, int], tuple[float, Form]] = {}
        for form, (columns, weights) in self.rivals.items():
            for column, weight in zip(columns.tolist(), weights.sum(axis=0), strict=True):
                key = _family(form) if column < len(self.sizes) else 3, column
                if weight > best.get(key, (0,))[0]:
                    best[key] = weight, form
        return {key: form for key, (_, form) in best.items()}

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
        targets, members = problem.targets(self.sizes), []
        for form, columns, weights in self.winners():
            if isinstance(form, ResponseForm):
                weights = weights @ (columns[:, None] == np.arange(len(self.sizes)))
            members.append((_fit(form, problem.seen, targets, columns).weighted(weights), columns))
        return Blend(members, self.weights, self.sizes, problem.total)


def _shortlist(problem: Problem) -> dict[Form, Columns]:
    entries = problem.entries()
    if len(problem.amounts) <= 1.3 * SHORTLIST:
        return entries
    # Sorted, so that the sample spans the recipes whatever order the standards came in.
    order = np.lexsort([problem.seen.cells.sum(axis=1), *problem.amounts.T[::-1]])
    some = problem[order[np.linspace(0, len(order) - 1, SHORTLIST).astype(int)]]
    regressions: dict[Form, Columns] = {form: columns for form, columns in entries.items() if _family(form)}
    return problem.among(Trial.of(some, regressions, len(order) >= MANY)) if regressions else entries


def _held_out(problem: Problem, targets: Floats, folds: Columns, entries: dict[Form, Columns]) -> dict[Form, Floats]:
    """For each form (variants, N, targets), NaN for the targets that it was not entered for."""
    for form in entries:
        if isinstance(form, RidgeForm):
            form.features(problem.seen)  # once for all folds
    held: dict[Form, Floats] = {}
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        taught, asked, known = problem.seen[folds != fold], problem.seen[rows], targets[folds != fold]
        for form, columns in entries.items():
            found = _fit(form, taught, known, columns).predict(asked)
            table = held.setdefault(form, np.full((len(found), *targets.shape), np.nan))
            table[:, rows[:, None], columns] = found[..., columns] if isinstance(form, ResponseForm) else found
    return held


def _fit(form: Form, seen: Seen, targets: Floats, columns: Columns) -> Response | Ridge:
    """A curve always takes all amounts, since each may bear on the others."""
    return form.fit(seen, targets[:, : seen.signal.shape[1]] if isinstance(form, ResponseForm) else targets[:, columns])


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


def _family(form: Form) -> int:
    """Its place in `APPROACHES`."""
    return 1 + form.curved if isinstance(form, RidgeForm) and form.width else 0


def _prior(form: Form) -> float:
    """Log odds: the plainer curve wins a tie, and a ladder of penalties counts as one rival."""
    if isinstance(form, RidgeForm):
        return -2.0
    return SHAPE_PRIOR.get(form.shape, 0.0) - (form.divisor == "blank")


def _shared_out(shares: Floats, total: Floats, sizes: Floats) -> Floats:
    return shares / shares.clip(0).sum(axis=1, keepdims=True).clip(0.1) * total.clip(0) * sizes


def _closed(amounts: Floats, total: float) -> Floats:
    if not total:
        return amounts
    return amounts * total / np.nansum(amounts.clip(0), axis=1, keepdims=True).clip(0.01 * total)
