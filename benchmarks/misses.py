"""What limits the default model on the measured tasks, judged with the truth in hand.

python -m benchmarks.misses
"""

from itertools import product

import numpy as np

import sersplat
from benchmarks import textbook
from benchmarks.common import table
from benchmarks.tasks import Task, references, tasks
from sersplat import Library
from sersplat.data.spectra import Floats


def best_cuts(figures: Floats, truth: Floats) -> float:
    """The share of sets that is right when each substance has the cut that is best in hindsight."""
    cuts = np.quantile(figures, np.linspace(0, 0.5, 41), axis=0)
    right = (figures > cuts[:, None]) == (truth > 0)
    columns = np.arange(truth.shape[1])
    choices = product(range(len(cuts)), repeat=len(columns))
    return max(float(right[choice, :, columns].all(axis=0).mean()) for choice in choices)


def amounts(name: str, task: Task, read: Floats) -> list[str]:
    """The slopes of what is read against the truth, and the error that they alone cause and that they leave."""
    truth = task.truth
    slopes = np.vecdot(read.T, truth.T) / np.vecdot(truth.T, truth.T)
    errors = (np.sqrt(np.mean((each - truth) ** 2)) for each in (read, truth * slopes, read / slopes))
    return [name, f"{task.target}", ", ".join(f"{slope:.2f}" for slope in slopes), *(f"{e:.4f}" for e in errors)]


def main() -> None:
    (task,) = tasks(["catecholamines"])
    figures = task.analysed().probability, textbook.fit(task.library, task.samples)[1]
    ours, theirs = (best_cuts(each, task.truth) for each in figures)
    print(f"catecholamines, with the best cut for each substance: `unmix` {ours:.3f}, textbook {theirs:.3f}\n")

    rows = [
        amounts(task.name, task, task.analysed().amount)
        for task in tasks(["sugars*-amounts", "an*s-amounts", "amino-*"])
    ]
    (task,) = tasks(["anions-amounts"])
    complete = Library(*task.library.parts, *references("anions/interferents.csv").parts)
    known = len(task.library.substances)
    rows.append(
        amounts("anions, given the interferents", task, sersplat.analyze(task.samples, complete).amount[:, :known])
    )
    basis = np.vstack([complete.spectra.on(task.samples.shifts).intensities, np.ones(len(task.samples.shifts))])
    plain = np.linalg.lstsq(basis.T, task.samples.intensities.T)[0].T[:, :known]
    rows.append(amounts("The same, by plain least squares", task, plain))
    print(table(["Task", "Target", "Slopes", "RMSE", "From the slopes alone", "With them divided out"], rows))


if __name__ == "__main__":
    main()
