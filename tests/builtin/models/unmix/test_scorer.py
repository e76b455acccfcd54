"""The scorer against its torch twin, and on simulated studies that it was not trained on."""

import numpy as np
import pytest
import torch
from benchmarks.scorer.__main__ import FIRST_SEED
from benchmarks.scorer.examples import examples
from benchmarks.scorer.network import batches, trained
from benchmarks.scorer.priors import STEP, brier, searched
from benchmarks.scorer.studies import study
from safetensors.numpy import load_file

from sersplat._core.unmix import LAYERS, TUNING, Scorer
from sersplat.builtin.models.unmix.fitter import WEIGHTS, Fitter
from sersplat.builtin.models.unmix.options import UnmixOptions


@pytest.mark.parametrize("seed", range(3))
def test_rust_runs_the_network_that_torch_trained(seed):
    made = study(seed)
    shown = examples(made)
    network = trained(shown, epochs=6, size=8)
    weights = network.weights()
    scorer = Scorer([np.ascontiguousarray(weights[name]) for name, _, _ in LAYERS])
    core, samples = Fitter(made.library, UnmixOptions()).prepared.core, made.samples
    found = core.analyze(samples.intensities, samples.shifts, scorer, UnmixOptions(), None)
    described = core.features(samples.intensities, samples.shifts)
    by_row = np.zeros((len(samples), found["row"].max() + 1))
    by_row[np.repeat(range(len(samples)), found["count"].astype(int)), found["row"]] = found["probability"]
    ran = by_row[np.repeat(range(len(samples)), described["counts"].clip(0)), described["rows"]]
    with torch.no_grad():
        chance = network(next(batches(shown, np.arange(len(shown["counts"])), 32)))[0].exp()
    assert chance.std() > 0.1
    # From 0.8 up the residual may hold a call back. The rest are the samples whose shift was undone, or that the
    # posterior alone judged.
    assert np.isclose(ran.clip(max=0.8), chance.clip(max=0.8), rtol=0.01, atol=1e-4).mean() > 0.9


def test_calls_are_right_as_often_as_they_say():
    chance, there = [], []
    for made in map(study, range(FIRST_SEED)[:80]):
        chance.append(Fitter(made.library, UnmixOptions()).fit(made.samples).probability.ravel())
        there.append(made.sizes.ravel() > 0)
    chance, there = np.concatenate(chance), np.concatenate(there)
    assert (chance[there] > 0.9).mean() > 0.5
    for low, high in [(0.5, 0.7), (0.7, 0.9), (0.9, 1)]:
        some = (low < chance) & (chance <= high)
        # Traces are doubted on purpose, so it may understate more than it may overstate.
        assert -0.05 < there[some].mean() - chance[some].mean() < 0.15


def test_a_changed_prior_reaches_the_fit():
    made, weights = study(0), load_file(WEIGHTS)
    prepared, layers = Fitter(made.library, UnmixOptions()).prepared, [weights[name] for name, _, _ in LAYERS]
    usual, same, timid = (brier(made, prepared, Scorer(layers, each)) for each in ({}, TUNING, {"redundancy": 1000}))
    assert usual == same < timid


def test_the_search_for_priors_steps_to_the_minimum():
    rng = np.random.default_rng(0)

    def scores(priors):
        return np.log(priors["far"] / STEP**3) ** 2 + np.log(priors["right"]) ** 2 + rng.normal(0, 0.01, 50)

    assert searched({"far": 1, "right": 1}, scores) == pytest.approx({"far": STEP**3, "right": 1})
