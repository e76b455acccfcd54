"""Accuracy on the measured mixtures of the shared folder.

python -m benchmarks.accuracy [default | held_out | unknowns | pooling | blends | models]...
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import sersplat
from benchmarks import textbook
from benchmarks.common import table
from benchmarks.tasks import Outcome, Task, each_blend_left_out, known, references, tasks, without
from sersplat import Library, Mixtures, Result, Spectra
from sersplat.builtin.models.unmix.options import UnmixOptions
from sersplat.errors import SersplatWarning
from sersplat.evaluation import Evaluation

CONFIGS = Path(__file__).resolve().parents[1] / "configs"
PRIORS = list(UnmixOptions.model_fields)[list(UnmixOptions.model_fields).index("unknown") :]
DRAWS, WIDEST_FACTOR = 200, 3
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


def analysed(task: Task, **training: Any) -> Result:
    return sersplat.analyze(task.samples, task.library, standards=task.standards, **training)


def by_textbook(task: Task) -> Outcome:
    return task.judged(textbook.analyze(task.samples, task.library, task.standards))


def shown(task: Task, figure: float) -> str:
    return "–" if np.isnan(figure) else f"{figure:.4f}" if task.judge == "amounts" else f"{figure:.3f}"


def default() -> Iterator[str]:
    rows, forecasts = [], []
    for task in tasks():
        outcome = task.judged(result := analysed(task))
        figures = (shown(task, each) for each in (by_textbook(task).figure, outcome.figure))
        more = ", ".join(f"{name} {value:.2f}" for name, value in outcome.more.items())
        rows.append([task.name, task.judge, *figures, task.target, "yes" if outcome.met else "**no**", more])
        if task.judge == "identity":
            forecasts.append(np.column_stack([result.probability.ravel(), task.truth.ravel()]))
    yield table(["Task", "Figure", "Textbook", "`unmix`", "Target", "Met", "Beside it"], rows)
    probability, true = np.vstack(forecasts).T[:, :, None]
    pooled = Evaluation([], [], true, probability > 0.5, probability, *[probability * np.nan] * 3)
    right = pooled.there[probability >= 0.9].mean()
    yield f"Calls at p ≥ 0.9 that are right: {right:.3f}. Calibration error: {pooled.calibration_error:.3f}."


def held_out() -> Iterator[str]:
    """Priors drawn at random. Each family of data is judged with the draw that did best on the other families."""
    rng, usual, every = np.random.default_rng(0), UnmixOptions(), tasks()
    figures = np.zeros((DRAWS, len(every)))
    for draw in figures:
        options = {name: getattr(usual, name) * WIDEST_FACTOR ** rng.uniform(-1, 1) for name in PRIORS}
        options["leftover"] = max(options["leftover"], 3)
        draw[:] = [task.judged(analysed(task, options={"unmix": options})).figure for task in every]
    is_error = np.array([task.judge == "amounts" for task in every])
    merit = np.where(is_error, -np.log(figures) / 4, figures)
    rows = []
    for task, column in zip(every, figures.T, strict=True):
        best = merit[:, [other.family != task.family for other in every]].mean(axis=1).argmax()
        low, high = np.quantile(column, [0.1, 0.9])
        cells = (shown(task, each) for each in (task.judged(analysed(task)).figure, column[best], np.median(column)))
        rows.append([task.name, *cells, f"{shown(task, low)} to {shown(task, high)}"])
    yield table(["Task", "Defaults", "Chosen on the other families", "Median draw", "8 draws in 10"], rows)


def unknowns() -> Iterator[str]:
    """Each substance in turn is taken out of the library, and the samples that hold it are analysed."""

    def row(name: str, cases: list[tuple[Library, Mixtures]]) -> list[str]:
        flagged, false, silent = [], [], []
        for library, samples in cases:
            result = sersplat.analyze(samples.spectra, library)
            wrong = result.present & (samples.over(library.substances).amounts == 0)
            flagged += list(result.flags["unknown"])
            false += list(wrong.sum(axis=1))
            silent += list((wrong & (result.probability >= 0.9)).any(axis=1) & ~result.flags["unknown"])
        return [name, *(f"{np.mean(each):.2f}" for each in (flagged, false, silent))]

    def holding(samples: Mixtures, name: str) -> Mixtures:
        rows = samples.truth.columns([name])[:, 0] > 0
        return Mixtures(samples.spectra[rows], samples.substances, samples.amounts[rows])

    rows = []
    for task in tasks(["identity"]):
        samples = known(task.folder)
        held = [name for name, amounts in zip(samples.substances, samples.amounts.T, strict=True) if amounts.any()]
        rows.append(row(task.name, [(without(task.library, name), holding(samples, name)) for name in held]))
    pure = references("chemicals/decoys.csv")
    alone = Mixtures(Spectra(pure.means, pure.spectra.shifts), pure.substances, np.eye(len(pure.substances)))
    rows.append(row("74 pure chemicals", [(without(pure, name), holding(alone, name)) for name in pure.substances]))
    yield table(["Data", "Flagged `unknown`", "False calls a sample", "A false call at p ≥ 0.9 and no flag"], rows)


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
    rows = [["Textbook", *(shown(task, by_textbook(task).figure) for task in every)]]
    for name, training in MODELS.items():
        if name == "RS-MLP paper" and steps:
            training = training | {"options": {plugin: {"steps": steps} for plugin in ("rs_mlp", "wgan_gp")}}
        if not wanted or name.replace("`", "") in wanted:
            rows.append([name, *(shown(task, task.judged(analysed(task, **training)).figure) for task in every)])
    yield table(["Task", *(row[0] for row in rows)], zip([t.name for t in every], *(r[1:] for r in rows), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["default"])
    parser.add_argument("--models", nargs="+", help="the columns of `models` to run (default: all)")
    parser.add_argument("--tasks", nargs="+", default=["identity", "blanks"], help="its rows: tasks or judges")
    parser.add_argument("--paper-steps", type=int, help="training steps of the RS-MLP paper's recipe in `models`")
    arguments = parser.parse_args()
    parts: dict[str, Callable[[], Iterator[str]]] = {
        part.__name__: part for part in (default, held_out, unknowns, pooling, blends)
    }
    parts["models"] = partial(models, arguments.models, arguments.tasks, arguments.paper_steps)
    warnings.simplefilter("ignore", SersplatWarning)
    for name in arguments.parts:
        for text in parts[name]():
            print(text, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
