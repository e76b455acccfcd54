"""The RS-MLP paper's experiments, with plain NNLS on the same spectra.

python -m benchmarks.rs_mlp protocol|limits|gan|table2|blends|paper [--seeds 0 1 ...] [--set PLUGIN.OPTION=VALUE ...]
"""

import argparse
import json
import sys
import tomllib
from collections import defaultdict
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

import sersplat
from benchmarks.common import table
from benchmarks.tasks import each_blend_left_out, known, references
from sersplat import Library, Spectra
from sersplat.builtin.simulators.compositions import table_one
from sersplat.builtin.simulators.stock import above_baseline

PAPER = Path(__file__).resolve().parents[1] / "configs" / "rs-mlp-paper.toml"
EFFECTS = ("spot", "band_intensity", "band_shift", "noise", "baseline", "drift", "broadening", "response")
CLEAN = dict.fromkeys(EFFECTS, 0) | {"noise_spread": 1, "dilution": 1}
RATIOS = np.repeat(table_one(), 40, axis=0)  # a fifth of the paper's 200 a ratio
TRAINED_ON = 5040  # the paper's: seven tenths of the other four fifths
TEST_SEED = 1000


def measured_set():
    return replace(known("simulants", standards=True), unit="fraction")


def replicate_noise(measured):
    """White noise between a blend's replicates, less each one's offset, over its highest band; the blends' median."""
    levels = []
    for blend in np.unique(measured.amounts, axis=0):
        values = measured.spectra.intensities[(measured.amounts == blend).all(axis=1)]
        noise = np.sqrt((values - values.mean(axis=1, keepdims=True)).var(axis=0, ddof=1).mean())
        levels.append(noise / above_baseline(values.mean(axis=0, keepdims=True), measured.spectra.shifts).max())
    return float(np.median(levels))


def simulants(arguments):
    """The estimated references, and the options that simulate Table 1 from them."""
    measured = measured_set()
    noise = arguments.noise or replicate_noise(measured)
    print(f"Simulated spectra, noise {noise:.3%} of the highest band", flush=True)
    options = CLEAN | {"compositions": "table1", "pure": 0, "blank": 0, "noise": noise}
    return sersplat.estimate_library(measured), options


def unseen_ratios(seed):
    """1800 random binary and ternary compositions, each part at least 5 %."""
    rng = np.random.default_rng([TEST_SEED, seed])
    return np.vstack([random_sets(900, size, 3, rng) for size in (2, 3)])


def random_sets(count, size, substances, rng):
    parts = 0.05 + (1 - 0.05 * size) * rng.dirichlet(np.ones(size), count)
    return rng.permuted(np.pad(parts, ((0, 0), (0, substances - size))), axis=1)


def simulate(library, simulator, options, amounts, seed):
    return sersplat.simulate(library, [{"name": simulator, **options}], amounts=amounts, seed=TEST_SEED + seed)


def train(arguments, library, plugins, options, seed, **more):
    for setting in arguments.set:
        name, _, value = setting.partition("=")
        plugin, option = name.split(".")
        if plugin in plugins:
            options = options | {plugin: options.get(plugin, {}) | {option: tomllib.loads(f"v = {value}")["v"]}}
    return sersplat.train(library, plugins, options=options, seed=seed, audit=False, cache=False, **more)


def normalised(amounts):
    return amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-30)


def scores(present, fractions, truth):
    figures = {"sets right %": 100 * (present == (truth > 0)).all(axis=1).mean()}
    if not np.isnan(fractions).all():
        error = np.mean((fractions - truth) ** 2)
        figures |= {"RMSE %": 100 * np.sqrt(error), "R²": 1 - error / truth.var(axis=0).mean()}
    return figures


def judged(method, test):
    result, truth = method.analyze(test.spectra), test.amounts
    if np.isnan(result.amount).all():
        return scores(result.present, result.amount, truth)
    covered = ((result.amount_low <= truth) & (truth <= result.amount_high))[truth > 0]
    return scores(result.present, np.nan_to_num(result.amount), truth) | {"coverage %": 100 * covered.mean()}


def nnls_fractions(library, spectra):
    means = Spectra(library.means, library.spectra.shifts).on(spectra.shifts).intensities
    return normalised(sersplat.nnls(means, spectra.intensities)[0])


def plain_nnls(library, test):
    """At the cut on the fractions that is best in hindsight."""
    fractions = nnls_fractions(library, test.spectra)
    tried = [scores(fractions > cut, fractions, test.amounts) for cut in np.geomspace(1e-4, 0.2, 60)]
    return max(tried, key=lambda figures: figures["sets right %"])


def best_possible(library, options, test, free):
    """Bayes' rule, told the 45 noise-free spectra and their noise: no method does better on average.

    With `free` it fits each spectrum's gain and offset, as any method for real blends must: both vary between them.
    """
    ratios, draws = table_one(), 40
    exact = simulate(library, "nonlinear", options | {"noise": 0}, ratios, 0).spectra.intensities.astype(float)
    noisy = simulate(library, "nonlinear", options, np.repeat(ratios, draws, axis=0), 999).spectra.intensities
    variance = (noisy.reshape(len(ratios), draws, -1) - exact[:, None]).var(axis=(1, 2))
    spectra = test.spectra.intensities.astype(float)
    if free:
        spectra, exact = (values - values.mean(axis=1, keepdims=True) for values in (spectra, exact))
    gain = spectra @ exact.T / np.square(exact).sum(axis=1) if free else np.ones((1, len(exact)))
    distance = np.stack(
        [np.square(spectra - g[:, None] * row).sum(axis=1) for g, row in zip(gain.T, exact, strict=True)], axis=1
    )
    variance = variance * gain**2
    likelihood = -distance / (2 * variance) - exact.shape[1] / 2 * np.log(variance)
    posterior = normalised(np.exp(likelihood - likelihood.max(axis=1, keepdims=True)))
    sets, members = np.unique(ratios > 0, axis=0, return_inverse=True)
    best = (posterior @ np.eye(len(sets))[members.ravel()]).argmax(axis=1)
    return scores(sets[best], posterior @ ratios, test.amounts)


def limits(arguments):
    library, options = simulants(arguments)
    for seed in arguments.seeds:
        test = simulate(library, "nonlinear", options, RATIOS, seed)
        yield "45 ratios", "Bayes limit", best_possible(library, options, test, free=False)
        yield "45 ratios", "Bayes limit, gain and offset unknown", best_possible(library, options, test, free=True)


def simulant_tests(library, options, seed):
    return {
        "45 ratios": simulate(library, "nonlinear", options, RATIOS, seed),
        "unseen ratios": simulate(library, "nonlinear", options, unseen_ratios(seed), seed),
    }


def protocol(arguments):
    library, options = simulants(arguments)
    for seed in arguments.seeds:
        settings = {"nonlinear": options, "rs_mlp": {"mixtures": TRAINED_ON}}
        method = train(arguments, library, ["nonlinear", "rs_mlp"], settings, seed)
        for name, test in simulant_tests(library, options, seed).items():
            yield name, "rs_mlp", judged(method, test)
            yield name, "unmix", judged(sersplat.train(library), test)
            yield name, "NNLS", plain_nnls(library, test)


def fidelity(library, options, method, seed):
    """Generated and simulated spectra at 100 unseen compositions, 16 of each."""
    compositions = unseen_ratios(seed)[::18]
    amounts = np.repeat(compositions, 16, axis=0)
    exact = simulate(library, "nonlinear", options | {"noise": 0}, compositions, seed).spectra.intensities
    made = {
        "wgan_gp": sersplat.simulate(method, amounts=amounts, seed=seed),
        "the simulator": simulate(library, "nonlinear", options, amounts, seed),
    }
    for name, mixtures in made.items():
        groups = mixtures.spectra.intensities.reshape(len(compositions), 16, -1)
        single = [np.corrcoef(row, group)[0, 1:] for row, group in zip(exact, groups, strict=True)]
        means = [np.corrcoef(row, group.mean(axis=0))[0, 1] for row, group in zip(exact, groups, strict=True)]
        error = nnls_fractions(library, mixtures.spectra) - amounts
        figures = {"r, single": np.mean(single), "least r, mean of 16": np.min(means)}
        figures |= {"noise, counts": groups.std(axis=1, ddof=1).mean(), "RMSE %": 100 * np.sqrt(np.mean(error**2))}
        yield "fidelity; RMSE by NNLS", name, figures


def gan(arguments):
    library, options = simulants(arguments)
    for seed in arguments.seeds:
        settings = {"nonlinear": options, "wgan_gp": {"mixtures": 2250}, "rs_mlp": {"mixtures": TRAINED_ON}}
        method = train(arguments, library, ["nonlinear", "wgan_gp", "rs_mlp"], settings, seed)
        yield from fidelity(library, options, method, seed)
        for name, test in simulant_tests(library, options, seed).items():
            yield name, "rs_mlp with the GAN", judged(method, test)


def paper(arguments):
    """The config file's recipe, and its network on the simulator's own mixtures."""
    library, options = simulants(arguments)
    recipe = tomllib.loads(PAPER.read_text()) | {"nonlinear": options}
    for seed in arguments.seeds:
        for label, plugins in (("paper's network", ["nonlinear", "rs_mlp"]), ("paper's recipe", recipe["plugins"])):
            method = train(arguments, library, plugins, {name: recipe[name] for name in plugins}, seed)
            if "wgan_gp" in plugins:
                yield from fidelity(library, options, method, seed)
            for name, test in simulant_tests(library, options, seed).items():
                yield name, label, judged(method, test)


def table2(arguments):
    print("Simulated spectra of 15 chemicals, 500 of each size", flush=True)
    decoys = references("chemicals/decoys.csv")
    library = Library(Spectra(decoys.means[:15], decoys.spectra.shifts, decoys.substances[:15], {"amount": 1.0}))
    options = CLEAN | {"noise": 0.01, "baseline": 1, "trace": 0}
    models = {
        "rs_mlp": ["linear", "rs_mlp"],
        "rs_mlp with the GAN": ["linear", "wgan_gp", "rs_mlp"],
        "evidence_net": ["two_stage"],
        "unmix": ["linear", "unmix"],
    }
    for seed in arguments.seeds:
        rng = np.random.default_rng([TEST_SEED, seed])
        tests = {
            name: simulate(library, "linear", options, random_sets(500, size, 15, rng), 10 * seed + size)
            for size, name in enumerate(("pure", "binary", "ternary", "quaternary", "quinary"), 1)
        }
        for label in arguments.models or [*models, "NNLS"]:
            method = label != "NNLS" and train(
                arguments, library, models[label], {"linear": options} if "linear" in models[label] else {}, seed
            )
            for name, test in tests.items():
                if label == "evidence_net":
                    alone = method.model.predict(method.plan.model.view(test.spectra)).probability > 0.5
                    yield name, label, scores(alone, np.nan, test.amounts)
                    yield name, "evidence_net with two_stage", judged(method, test)
                else:
                    yield name, label, judged(method, test) if method else plain_nnls(library, test)


def blends(arguments):
    """Each blend in turn is left out of the references and the fine-tuning. The seeds take turns."""
    print("Measured spectra: 10 blends of 10, one blend left out at a time", flush=True)
    seeds = cycle(arguments.seeds)

    def answers(standards, spectra):
        library = sersplat.estimate_library(standards)
        method = train(arguments, library, ["rs_mlp"], {}, next(seeds), standards=standards)
        return method.analyze(spectra), nnls_fractions(library, spectra)

    found, truth = each_blend_left_out(measured_set(), answers)
    result, fractions = sersplat.Result.concat([ours for ours, _ in found]), np.vstack([plain for _, plain in found])
    covered = (result.amount_low <= truth) & (truth <= result.amount_high)
    yield "blends", "rs_mlp", scores(result.present, result.amount, truth) | {"coverage %": 100 * covered.mean()}
    yield "blends", "NNLS", scores(fractions > 0.001, fractions, truth)


def summary(rows):
    """Each figure's mean over the seeds, with its range."""
    runs, columns = defaultdict(lambda: defaultdict(list)), {}
    for test, method, figures in rows:
        print(json.dumps([test, method, figures], default=float, ensure_ascii=False), file=sys.stderr, flush=True)
        columns |= figures
        for name, value in figures.items():
            runs[test, method][name].append(value)

    def cell(values):
        return f"{np.mean(values):.4g}" + (f" ({min(values):.4g} to {max(values):.4g})" if np.ptp(values) else "")

    lines = [[*key, *(cell(run[name]) if name in run else "" for name in columns)] for key, run in runs.items()]
    return table(["Test", "Method", *columns], lines)


def main():
    experiments = {run.__name__: run for run in (protocol, limits, gan, table2, blends, paper)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--set", nargs="+", default=[], metavar="PLUGIN.OPTION=VALUE")
    parser.add_argument("--noise", type=float, help="share of the highest band (default: that of the replicates)")
    parser.add_argument("--models", nargs="+", help="the rows of table2 to run (default: all)")
    arguments = parser.parse_args()
    print(summary(experiments[arguments.experiment](arguments)))


if __name__ == "__main__":
    main()
