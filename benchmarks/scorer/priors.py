"""Search for better priors of the fit, on simulated studies, one at a time.

python -m benchmarks.scorer.priors

Write what it prints into core_rs/kernels/src/unmix/tuning.rs, and train the scorer again.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from safetensors.numpy import load_file

from benchmarks.scorer.studies import Study, study
from sersplat._core.unmix import LAYERS, TUNING, Scorer
from sersplat.builtin.models.unmix.fitter import WEIGHTS
from sersplat.builtin.models.unmix.options import UnmixOptions
from sersplat.data.spectra import Floats
from sersplat.references import Grid, Prepared

SEEDS = range(250, 750)
STEP = 1.6
EVIDENCE = 2.0
"""A step is taken if it lowers the score by so many standard errors over the studies."""


def brier(made: Study, prepared: Prepared, scorer: Scorer) -> float:
    """The squared error of the probabilities, for a sample."""
    found = prepared.core.analyze(made.samples.intensities, made.samples.shifts, scorer, UnmixOptions(), None)
    chance, samples = np.zeros(made.sizes.shape), np.repeat(range(len(made.sizes)), found["count"].astype(int))
    np.maximum.at(chance, (samples, prepared.substance[found["row"]]), found["probability"])
    return float(np.square(chance - (made.sizes > 0)).sum(axis=1).mean())


def searched(start: dict[str, float], scores: Callable[[dict[str, float]], Floats]) -> dict[str, float]:
    priors, best = dict(start), scores(start)
    for name in sorted(priors):
        for step in (STEP, 1 / STEP):
            while True:
                tried = priors | {name: priors[name] * step}
                gain = best - scores(tried)
                if gain.mean() <= EVIDENCE * gain.std() / np.sqrt(len(gain)):
                    break
                priors, best = tried, best - gain
            if priors[name] != start[name]:
                break
        print(f"{name} = {priors[name]:.2g},  // Brier score {best.mean():.4f}", flush=True)
    return priors


def main() -> None:
    weights = load_file(WEIGHTS)
    studies = [(made, Prepared(made.library, Grid.over(made.library.parts))) for made in map(study, SEEDS)]

    def scores(priors: dict[str, float]) -> Floats:
        scorer = Scorer([weights[name] for name, _, _ in LAYERS], priors)
        return np.array([brier(made, prepared, scorer) for made, prepared in studies])

    searched(TUNING, scores)


if __name__ == "__main__":
    main()
