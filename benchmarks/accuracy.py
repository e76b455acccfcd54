"""Accuracy on the measured mixtures of the shared folder.

python -m benchmarks.accuracy [default | held_out | pooling | blends | models]... [--tasks NAME...]
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sersplat
from benchmarks import judges, textbook
from benchmarks.common import table
from benchmarks.tasks import Task, each_blend_left_out, known, tasks
from sersplat import Library, Mixtures, Result, Spectra
from sersplat.errors import SersplatWarning
from sersplat.evaluation import Evaluation

CONFIGS = Path(__file__).resolve().parents[1] / "configs"
CAUTIONS = (0.25, 0.5, 1, 2, 4)
SPOTS = 3
MODELS: dict[str, dict[str, Any]] = {
    "`unmix`": {},
    "`unmix`, `two_stage`": {"plugins": ["unmix", "two_stage"]},
    "`two_stage`": {"plugins": ["two_stage"]},
    "`evidence_net`": {"plugins": ["evidence_net"]},
    "`rs_mlp`": {"plugins": ["rs_mlp"]},
    "Two-stage paper": {"config": CONFIGS / "two-stage-paper.toml"},
    "RS-MLP paper": {"config": CONFIGS / "rs-mlp-paper.toml"},
}


def by_textbook(task: Task) -> float:
    """NaN where the recipe has no answer."""
    if task.judge == "hits":
        return judges.ranked(task, textbook.search(task.samples, task.library)).figure
    if task.judge not in judges.OF_A_RESULT or not task.library.parts:
        return np.nan
    return task.judged(textbook.analyze(task.samples, task.library, task.standards)).figure


def shown(task: Task, figure: float) -> str:
    return "–" if np.isnan(figure) else f"{figure:.3g}" if task.judge == "amounts" else f"{figure:.3f}"


def default(names: list[str] | None) -> Iterator[str]:
    rows, forecasts = [], []
    for task in tasks(names or ()):
        if task.judge == "identity":
            outcome = task.judged(result := task.analysed())
            forecasts.append(np.column_stack([each.ravel() for each in judges.calls(task, result)[1:]]))
        else:
            outcome = task.outcome()
        figures = (shown(task, each) for each in (by_textbook(task), outcome.figure))
        more = ", ".join(f"{name} {value:.2f}" for name, value in outcome.more.items())
        rows.append([task.name, task.judge, *figures, more])
    yield table(["Task", "Figure", "Textbook", "sersplat", "Beside it"], rows)
    if forecasts:
        probability, true = np.vstack(forecasts).T[:, :, None]
        pooled = Evaluation([], [], true, probability > 0.5, probability, *[probability * np.nan] * 3)
        right = pooled.there[probability >= judges.SURE].mean()
        yield f"Calls at p ≥ 0.9 that are right: {right:.3f}. Calibration error: {pooled.calibration_error:.3f}."


def held_out() -> Iterator[str]:
    """Each family of data, spectrum by spectrum, with the `caution` that does best on the other families."""
    every = [replace(task, alone=True) for task in tasks(["identity"])]
    figures = np.array([[task.outcome(options={"unmix": {"caution": c}}).figure for task in every] for c in CAUTIONS])
    rows = []
    for task, column in zip(every, figures.T, strict=True):
        best = figures[:, [other.family != task.family for other in every]].mean(axis=1).argmax()
        rows.append([task.name, *(shown(task, each) for each in column[[CAUTIONS.index(1), best]]), CAUTIONS[best]])
    yield table(["Task", "Each spectrum by itself", "With its family left out", "The caution chosen"], rows)


def pooling() -> Iterator[str]:
    """Groups of spots that have the same contents, against those spots one by one."""
    rows = []
    for task in tasks(["catecholamines", "nanoplastics-crowded", "pesticides-spinach"]):
        blends = np.unique(task.truth, axis=0, return_inverse=True)[1]
        members = (np.flatnonzero(blends == blend) for blend in range(blends.max() + 1))
        groups = np.vstack([spots[: len(spots) // SPOTS * SPOTS].reshape(-1, SPOTS) for spots in members])
        spots = task.samples[groups.ravel()].replace(metadata={"group": np.arange(groups.size) // SPOTS})
        method, there = sersplat.train(task.library), task.truth[groups] > 0
        single = method.analyze(spots).present.reshape(there.shape) == there
        together = method.analyze(spots, group_by="group").present == there[:, 0]
        rows.append([task.name, len(groups), *(f"{each.all(axis=-1).mean():.3f}" for each in (single, together))])
    yield table(["Data", "Groups", "One spot", f"{SPOTS} spots pooled"], rows)


def blends() -> Iterator[str]:
    """The simulants have no pure spectra. Each blend in turn is left out of the standards."""

    def linear(standards: Mixtures, spectra: Spectra) -> np.ndarray:
        estimated = np.linalg.pinv(standards.amounts) @ standards.spectra.intensities
        weights = textbook.fit(Library(Spectra(estimated, spectra.shifts, standards.substances)), spectra)[0]
        return weights / weights.sum(axis=1, keepdims=True)

    measured = known("simulants", standards=True)
    fractions, truth = each_blend_left_out(measured, linear)
    result = Result.concat(each_blend_left_out(measured, lambda s, x: sersplat.analyze(x, None, standards=s))[0])
    scores = sersplat.evaluate(result, measured).overall_amounts
    assert scores
    yield (
        f"RMSE: linear fit {np.sqrt(np.mean((np.vstack(fractions) - truth) ** 2)):.2%}, `unmix` {scores.rmse:.2%} "
        f"with a coverage of {scores.coverage:.2f}. Called: {result.present[truth > 0.01].mean():.0%} of the "
        f"substances above 1 %, {result.present[truth <= 0.01].mean():.0%} of those at 1 %."
    )


def models(wanted: list[str] | None, names: list[str], steps: int | None) -> Iterator[str]:
    """`steps` cuts short the RS-MLP paper's recipe, which is meant for a GPU."""
    every = tasks(names)
    rows = [["Textbook", *(shown(task, by_textbook(task)) for task in every)]]
    for name, training in MODELS.items():
        if name == "RS-MLP paper" and steps:
            training = training | {"options": {plugin: {"steps": steps} for plugin in ("rs_mlp", "wgan_gp")}}
        if not wanted or name.replace("`", "") in wanted:
            rows.append([name, *(shown(task, task.outcome(**training).figure) for task in every)])
    yield table(["Task", *(row[0] for row in rows)], zip([t.name for t in every], *(r[1:] for r in rows), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["default"])
    parser.add_argument("--models", nargs="+", help="the columns of `models` to run (default: all)")
    parser.add_argument("--tasks", nargs="+", help="the rows of `default` and `models`: tasks, patterns or judges")
    parser.add_argument("--paper-steps", type=int, help="training steps of the RS-MLP paper's recipe in `models`")
    arguments = parser.parse_args()
    parts: dict[str, Callable[[], Iterator[str]]] = {part.__name__: part for part in (held_out, pooling, blends)}
    parts["default"] = partial(default, arguments.tasks)
    parts["models"] = partial(
        models, arguments.models, arguments.tasks or ["identity", "blanks"], arguments.paper_steps
    )
    warnings.simplefilter("ignore", SersplatWarning)
    for name in arguments.parts:
        for text in parts[name]():
            print(text, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
