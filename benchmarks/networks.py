"""The networks on measured spectra: what each part adds to identity and to amounts.

python -m benchmarks.networks two_stage|rs_mlp|amounts|gan [--tasks PATTERN ...] [--seeds 0 1 ...]
"""

import argparse
import sys
import time
import warnings
from collections import defaultdict
from dataclasses import replace

import numpy as np

import sersplat
from benchmarks import judges
from benchmarks.common import table
from benchmarks.tasks import tasks
from sersplat import demo
from sersplat.errors import SersplatWarning

NINE = ["pesticides-s*", "catecholamines", "nanoplastics", "*-crowded", "sugars-bright", "sugars-faint", "solvents"]
WITH_STANDARDS = ["catecholamines-amounts", "bioprocess-amounts", "amino-clay-amounts", "slurry-amounts"]
SURE, CLEAR_NEGATIVE = 0.9, 0.02


def trained(task, plugins, **more):
    """As `sersplat analyze` trains, learning from the run; and the processor time that took."""
    started = time.process_time()
    return sersplat.train(task.library, plugins, samples=task.samples, **more), time.process_time() - started


def two_stage(task, seed):
    method, seconds = trained(task, ["two_stage"], seed=seed)
    threshold = sersplat.train(demo.library(1)).plan.decision
    untrained = trained(task, ["two_stage"], options={"evidence_net": {"steps": 0}})[0]
    alone = replace(method, plan=replace(method.plan, decision=threshold))
    return {"`two_stage`": method, "Stage one alone": alone, "Untrained": untrained}, seconds


def rs_mlp(task, seed):
    method, seconds = trained(task, ["rs_mlp"], seed=seed)
    return {"`rs_mlp`": method, "`unmix`": trained(task, [])[0]}, seconds


def calibration(chance, there):
    """The expected calibration error, without the clear negatives that decoys would dilute it by."""
    judged = (chance >= CLEAR_NEGATIVE) | there
    bins = np.minimum(10 * chance[judged], 9).astype(int)
    return np.abs(np.bincount(bins, chance[judged] - there[judged])).sum() / judged.sum()


def identity(methods, wanted, seeds):
    right, forecasts, rows = defaultdict(dict), defaultdict(dict), []
    for task in tasks(wanted or ["identity"]):
        found, times = defaultdict(list), []
        for seed in seeds:
            each, seconds = methods(task, seed)
            times.append(seconds)
            for label, method in each.items():
                found[label].append(judges.calls(task, method.analyze(task.samples)))
        for label, runs in found.items():
            called, chance, there = (np.concatenate([run[part] for run in runs]) for part in range(3))
            right[label][task.name] = (called == there).all(axis=1).mean()
            forecasts[label][task.name] = chance.ravel(), there.ravel()
        rows.append([task.name, *(f"{each[task.name]:.3f}" for each in right.values()), f"{max(times):.0f}"])
        print(*rows[-1], file=sys.stderr, flush=True)
    every = [row[0] for row in rows]
    for title, names in (("nine", [task.name for task in tasks(NINE) if task.name in every]), ("all", every)):
        if names:
            pooled = [
                [np.concatenate([each[n][part] for n in names]) for part in (0, 1)] for each in forecasts.values()
            ]
            figures = {
                "Mean": [np.mean([each[name] for name in names]) for each in right.values()],
                "Calibration error": [calibration(*each) for each in pooled],
                f"Right at p ≥ {SURE}": [there[chance >= SURE].mean() for chance, there in pooled],
            }
            rows += [[f"{name}, {title}", *(f"{x:.3f}" for x in values), ""] for name, values in figures.items()]
    return table(["Task", *right, "Training, processor s"], rows)


def quantified(variants, wanted, seeds):
    """The mean RMSE over the seeds with its range, then the coverage. The sets are the default model's."""
    rows = []
    for task in tasks(wanted or WITH_STANDARDS):
        rows.append([task.name])
        for plugins in variants.values():
            outcomes = [task.outcome(plugins=plugins, seed=seed) for seed in seeds]
            errors, coverage = [each.figure for each in outcomes], np.mean([each.more["coverage"] for each in outcomes])
            spread = f" ({min(errors):.3g} to {max(errors):.3g})" if np.ptp(errors) else ""
            rows[-1].append(f"{np.mean(errors):.3g}{spread}, {coverage:.2f}")
        print(*rows[-1], sep=" | ", file=sys.stderr, flush=True)
    return table(["Task", *variants], rows)


def quantifier(**options):
    return {"name": "rs_mlp_amounts", **options}


AMOUNTS = {
    "`calibration`": [],
    "`rs_mlp_amounts`": [quantifier()],
    "No pretraining": [quantifier(steps=0)],
    "No fine-tuning": [quantifier(tuning_steps=0)],
    "Filters alone": [quantifier(steps=0, tuning_steps=0)],
}
GAN = {
    "Without": [quantifier()],
    "With the GAN": [{"name": "wgan_gp", "source": "standards"}, quantifier(borrowed=0.5)],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {
        "two_stage": (identity, two_stage),
        "rs_mlp": (identity, rs_mlp),
        "amounts": (quantified, AMOUNTS),
        "gan": (quantified, GAN),
    }
    parser.add_argument("part", choices=parts)
    parser.add_argument("--tasks", nargs="+")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", SersplatWarning)
    run, compared = parts[arguments.part]
    print(run(compared, arguments.tasks, arguments.seeds))


if __name__ == "__main__":
    main()
