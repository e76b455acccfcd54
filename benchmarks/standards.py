"""Each measured set with amounts, calibrated on a few of its spectra drawn at random and judged on its other recipes.

python -m benchmarks.standards [DRAWS]
"""

import sys
import warnings
from dataclasses import replace

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, KFold

import sersplat
from benchmarks.common import table
from benchmarks.tasks import Task, tasks
from sersplat import Mixtures, Spectra
from sersplat.errors import SersplatWarning
from sersplat.plugin import recipes_of

STANDARDS = 25
MOST_COMPONENTS = 15


def pooled(task: Task) -> Mixtures:
    sets = [task.known, *([task.standards.over(task.known.substances)] if task.standards else [])]
    spectra, amounts = Spectra.concat([each.spectra for each in sets]), np.vstack([each.amounts for each in sets])
    return replace(task.known, spectra=spectra, amounts=amounts)


def drawn(task: Task, count: int, seed: int) -> list[float]:
    """The RMSE of PLS and of sersplat, and the coverage, with one spectrum of each of `count` recipes as standards."""
    known, rng = pooled(task), np.random.default_rng(seed)
    recipes = recipes_of(known.amounts)
    rows = [rng.choice(np.flatnonzero(recipes == each)) for each in rng.permutation(recipes.max() + 1)[:count]]
    standards = replace(known, spectra=known.spectra[np.array(rows)], amounts=known.amounts[rows])
    others = ~np.isin(recipes, recipes[rows])
    samples, truth = known.spectra[others], known.amounts[others]

    components = {"n_components": range(1, min(MOST_COMPONENTS, count // 2 + 2))}
    search = GridSearchCV(PLSRegression(scale=False), components, cv=KFold(5), scoring="neg_mean_squared_error")
    search.fit(np.nan_to_num(standards.spectra.intensities), standards.amounts)
    result = sersplat.train(task.library, standards=standards).analyze(samples)
    columns = [result.substances.index(name) for name in known.substances]
    found = search.predict(np.nan_to_num(samples.intensities)).clip(0), np.nan_to_num(result.amount[:, columns])
    covered = (result.amount_low[:, columns] <= truth) & (truth <= result.amount_high[:, columns])
    return [*(np.sqrt(np.mean((each - truth) ** 2)) for each in found), covered[truth > 0].mean()]


def main() -> None:
    warnings.simplefilter("ignore", SersplatWarning)
    draws, rows = int(sys.argv[1]) if sys.argv[1:] else 4, []
    for task in (task for task in tasks(["amounts"]) if not task.step):
        count = min(STANDARDS, len(task.standards or range(STANDARDS)))
        pls, own, coverage = np.mean([drawn(task, count, seed) for seed in range(draws)], axis=0)
        rows.append([task.name.removesuffix("-amounts"), count, f"{pls:.3g}", f"{own:.3g}", f"{coverage:.2f}"])
    print(table(["Data", "Standards", "RMSE of PLS", "RMSE of sersplat", "Coverage"], rows))


if __name__ == "__main__":
    main()
