"""The approaches, and the forms of them that a set of standards can support."""

from __future__ import annotations

from itertools import product
from typing import Literal, TypeAlias, get_args

import numpy as np

from sersplat.builtin.quantifiers.calibration.problem import Columns, Problem
from sersplat.builtin.quantifiers.calibration.responses import SHAPES, Response, ResponseForm
from sersplat.builtin.quantifiers.calibration.ridge import Ridge, RidgeForm
from sersplat.builtin.quantifiers.calibration.views import WIDTHS
from sersplat.plugin import Floats, recipes_of

Form: TypeAlias = ResponseForm | RidgeForm
Entries: TypeAlias = dict[Form, Columns]
"""Each form to try, with the targets to try it on."""

Approach: TypeAlias = Literal["response_curve", "linear_regression", "kernel_regression", "competition"]
APPROACHES: tuple[Approach, ...] = get_args(Approach)
SHAPE_PRIOR = {"proportional": 2.0, "line": 1.0}
POWERS = (0.9, 0.8, 0.7)
LEAST_FOR_REGRESSION = 5  # recipes


def entries_for(problem: Problem) -> Entries:
    recipes, count = recipes_of(problem.amounts).max() + 1, problem.amounts.shape[1]
    # With few recipes, one of so many regressions would win by chance.
    teachable = recipes >= 2 * count + 2 and not problem.confounded
    entries: Entries = {}
    if "response_curve" in problem.approaches and (problem.signals or problem.seen.grid):
        entries = _curves(problem, recipes)
        if problem.signals and teachable and not problem.total and count > 1:
            entries[RidgeForm(0, False, "even", False)] = np.flatnonzero(problem.varied)
    if problem.seen.grid and (not entries or (teachable if problem.signals else recipes >= LEAST_FOR_REGRESSION)):
        entries |= _regressions(problem).items()
    elif problem.references and recipes >= LEAST_FOR_REGRESSION and not problem.confounded:
        entries |= {form: columns for form, columns in _regressions(problem).items() if form.references}
    return {form: columns for form, columns in entries.items() if len(columns)}


def _curves(problem: Problem, recipes: int) -> Entries:
    blanks, own, count = problem.seen.blank, not problem.signals, problem.amounts.shape[1]
    everything, varied = np.arange(count), np.flatnonzero(problem.varied)
    divisors = ["sum"] if problem.total else ["", "blank"] if not own and blanks.min() > 0.05 * blanks.max() else [""]
    needed = {"saturating": 4, "competing": count + 4 if problem.mixed and not problem.total else np.inf}
    entries: Entries = {
        ResponseForm(shape, divisor, own): everything if shape == "proportional" else varied
        for shape, divisor in product(SHAPES, divisors)
        if recipes >= needed.get(shape, 0)
    }
    return entries | {ResponseForm("proportional", "sum", own, power): everything for power in POWERS if problem.total}


def _regressions(problem: Problem) -> dict[RidgeForm, Columns]:
    count, varied = problem.amounts.shape[1], np.flatnonzero(problem.varied)
    competes = "competition" in problem.approaches and problem.mixed and len(varied) == count and not problem.total
    # Whether normalised, and whether the gain is learnt. Parts of a whole must not depend on the scale.
    scalings = [(True, False), (True, True)] if problem.total else [(False, False), (True, False), (False, True)]
    views = [(width, emphasis, False) for width, emphasis in product(WIDTHS[1:], ("quiet", "relevant"))]
    views += [(WIDTHS[-1], "quiet", True)] * bool(problem.references)
    entries = {}
    for (width, emphasis, references), (normalised, gained), curved in product(views, scalings, (False, True)):
        direct = varied if APPROACHES[1 + curved] in problem.approaches else varied[:0]
        shares = np.arange(count, 2 * count + 1) if competes and emphasis == "quiet" and not gained else varied[:0]
        entries[RidgeForm(width, normalised, emphasis, curved, gained, references)] = np.r_[direct, shares]
    return entries


def fitted_form(form: Form, problem: Problem, sizes: Floats, columns: Columns) -> Response | Ridge:
    """A curve always takes all amounts, since each may bear on the others."""
    if isinstance(form, ResponseForm):
        return form.fit(problem.seen, problem.amounts)
    problem = problem.with_references if form.references else problem
    gain = problem.gain(form.width, form.normalised) if form.gained else None
    return form.fit(problem.seen, problem.targets(sizes)[:, columns], gain)


def approach_of(form: Form) -> int:
    """Its place in `APPROACHES`."""
    return 1 + form.curved if isinstance(form, RidgeForm) and form.width else 0


def prior_of(form: Form) -> float:
    """Log odds: the plainer curve wins a tie, and a ladder of penalties counts as one rival."""
    if isinstance(form, RidgeForm):
        return -2.0
    return SHAPE_PRIOR.get(form.shape, 0.0) - (form.divisor == "blank")
