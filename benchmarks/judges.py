"""The figure of each kind of task, and what else must hold for its target to count as met."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

import sersplat
from sersplat import Library, Result, Spectra
from sersplat.data.spectra import Bools, Floats

if TYPE_CHECKING:
    from benchmarks.tasks import Task

SURE = 0.9
MOST_SURE_AND_FALSE = 0.05
MOST_FALSE_CALLS = 0.1
COVERAGE = (0.88, 0.99)
WIDEST = 6
"""The median interval, in RMSEs."""
MOST_SPARE = 3


@dataclass(frozen=True)
class Outcome:
    """`more` holds the figures beside the main one."""

    figure: float
    met: bool
    more: dict[str, float] = field(default_factory=dict)


def calls(task: Task, result: Result) -> tuple[Bools, Floats, Bools]:
    """Called, probability and truly there, for every substance of the library or the truth.

    Components that were learnt from the run name no substance, and are neither right nor wrong.
    """
    names = list(dict.fromkeys([*task.library.substances, *task.known.substances]))
    columns = [result.substances.index(name) if name in result.substances else -1 for name in names]
    called, chance = (np.pad(each, [(0, 0), (0, 1)])[:, columns] for each in (result.present, result.probability))
    return called, chance, task.known.over(names).amounts > 0


def _holders(task: Task) -> Bools:
    return task.known.truth.columns([task.omit])[:, 0] > 0


def _flagged(result: Result) -> Bools:
    return result.flags.get("unknown", np.zeros(len(result), bool)).reshape(len(result), -1).any(axis=1)


def identity(task: Task, result: Result) -> Outcome:
    called, chance, there = calls(task, result)
    right, wrong = (called == there).all(axis=1).mean(), ((chance >= SURE) & ~there).any(axis=1).mean()
    return Outcome(right, right >= task.target and wrong <= MOST_SURE_AND_FALSE, {"sure and false": wrong})


def amounts(task: Task, result: Result) -> Outcome:
    truth, columns = task.known.amounts, [result.substances.index(name) for name in task.known.substances]
    read, low, high = (each[:, columns] for each in (result.amount, result.amount_low, result.amount_high))
    error = np.sqrt(np.mean((np.nan_to_num(read) - truth) ** 2))
    coverage = ((low <= truth) & (truth <= high))[truth > 0].mean()
    width = np.median(np.where(np.isnan(high - low), np.inf, high - low)[truth > 0]) / error
    met = error <= task.target and COVERAGE[0] <= coverage <= COVERAGE[1] and width <= WIDEST
    return Outcome(error, met, {"coverage": coverage, "width in RMSEs": width})


def unknowns(task: Task, result: Result) -> Outcome:
    (called, _, there), holders, flagged = calls(task, result), _holders(task), _flagged(result)
    figure, false = (flagged[holders].mean() + (~flagged[~holders]).mean()) / 2, (called & ~there)[holders].sum(axis=1)
    met = figure >= task.target and false.mean() <= MOST_FALSE_CALLS
    return Outcome(figure, met, {"false calls a sample": false.mean()})


def blanks(task: Task, result: Result) -> Outcome:
    clean = (~result.present[:, np.isin(result.substances, task.library.substances)].any(axis=1)).mean()
    return Outcome(clean, clean >= task.target)


def missing(task: Task, **training: Any) -> Outcome:
    rows = []
    for lacking in task.lacking().values():
        _, chance, there = calls(lacking, result := lacking.analysed(**training))
        rows.append(np.column_stack([((chance >= SURE) & ~there).any(axis=1), _flagged(result)])[_holders(lacking)])
    wrong, flagged = np.vstack(rows).mean(axis=0)
    return Outcome(wrong, wrong <= task.target, {"flagged `unknown`": flagged})


def hits(task: Task) -> Outcome:
    found = sersplat.search(task.samples, task.library, top=5).to_frame()
    return ranked(task, found.groupby("sample", sort=False)["substance"].agg(list).to_dict())


def ranked(task: Task, lists: dict[str, list[str]]) -> Outcome:
    """Of each sample's hits, the best first. Samples that hold nothing of the truth do not count."""
    known = task.known
    held = {
        name: set(np.compress(row > 0, known.substances))
        for name, row in zip(task.samples.names, known.amounts, strict=True)
    }
    first, five = (
        np.mean([not own.isdisjoint(lists.get(name, [])[:top]) for name, own in held.items() if own]) for top in (1, 5)
    )
    return Outcome(first, first >= task.target, {"among five": five})


def recovery(task: Task) -> Outcome:
    lacking, cosines, spare = task.lacking(), [], 0
    runs = [(list(lacking), None)] if task.blind else [([name], each.library) for name, each in lacking.items()]
    for sought, library in runs:
        found = sersplat.discover(task.samples, library).library
        cosines += _nearest(task.library, sought, found) if found.substances else [0.0] * len(sought)
        spare = max(spare, len(found.substances) - len(sought))
    figure = float(np.mean(cosines))
    return Outcome(figure, figure >= task.target and spare <= MOST_SPARE, {"worst": min(cosines), "spare": spare})


def _nearest(library: Library, sought: list[str], found: Library) -> list[float]:
    """Cosines between bands of 3 to 30 cm⁻¹, less the blank's, over the fingerprint region."""
    shifts = library.spectra.shifts
    axis = np.arange(max(shifts[0], 350), min(shifts[-1], 1800), 2.0)

    def bands(values: Floats, own: Floats) -> Floats:
        even = np.array([np.interp(axis, own[~np.isnan(row)], row[~np.isnan(row)]) for row in values])
        return np.subtract(*(gaussian_filter1d(even, width / 2) for width in (3, 30)))[:, 20:-20]

    true, recovered = bands(library.means[library.places(sought)], shifts), bands(found.means, found.spectra.shifts)
    blank: Spectra = library.blanks
    if len(blank):
        basis = bands(blank.intensities.mean(axis=0, keepdims=True), shifts)
        true, recovered = (each - each @ np.linalg.pinv(basis) @ basis for each in (true, recovered))
    sizes = np.outer(*(np.linalg.norm(each, axis=1) for each in (true, recovered)))
    return (true @ recovered.T / sizes).max(axis=1).tolist()


OF_A_RESULT = {judge.__name__: judge for judge in (identity, amounts, unknowns, blanks)}
OF_A_TASK = {judge.__name__: judge for judge in (missing, hits, recovery)}
