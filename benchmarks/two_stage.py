"""The two-stage paper: its protocol on simulated pesticides, and why its own recipe falls short there.

python -m benchmarks.two_stage [simulated | gap] [--seeds N]
"""

import argparse
from pathlib import Path

import numpy as np

import sersplat
from benchmarks.common import table
from sersplat import demo
from sersplat.plugin import Evidence

PAPER = Path(__file__).resolve().parents[1] / "configs" / "two-stage-paper.toml"
REPLICATES, VALIDATION, TEST = (157, 215, 220), 50, 53
CONDITIONS = {"noise": 0.02, "spot_variation": 0.08, "strengths": (5, 3, 1)}
CLASSES = ["".join("ABC"[place] for place in members) for members in demo.CLASSES]
UNTRAINED = {"evidence_net": {"steps": 0}}
NNLS_CUT = 0.04
GAP_CASES = {
    "5 : 3 : 1": {},
    "The same, a quarter of the noise": {"noise": 0.005},
    "3 : 2 : 1": {"strengths": (3, 2, 1)},
    "2 : 1.5 : 1": {"strengths": (2, 1.5, 1)},
    "Equal": {"strengths": (1, 1, 1)},
}


def by_network(method, spectra):
    """The model's own probabilities."""
    return method.model.predict(method.plan.model.view(method.plan.conditioning(spectra))).probability


def plain_nnls(library, spectra):
    """Mean references and a constant, fitted to the raw spectra. Present above 4 % of the signal."""
    blank = library.blanks.intensities.mean(axis=0)
    bands = library.means - blank
    weights = sersplat.nnls(np.vstack([bands, blank, np.ones_like(blank)]), spectra.intensities)[0]
    signals = weights[:, : len(bands)] * np.linalg.norm(bands, axis=1)
    return signals > NNLS_CUT * signals.sum(axis=1, keepdims=True)


def classes(present):
    """Each row's place in `CLASSES`; one beyond them for the empty set."""
    members = [tuple(np.flatnonzero(row)) for row in present]
    return np.array([[*demo.CLASSES, ()].index(each) for each in members])


def simulated(seeds):
    truths, answers = [], {}
    for seed in range(seeds):
        library = demo.library(REPLICATES, seed, **CONDITIONS)
        test = demo.samples(TEST, seed, **CONDITIONS)
        validation = demo.samples(VALIDATION, seed + 1000, **CONDITIONS)
        default = sersplat.train(library, ["two_stage"], validation=validation, seed=seed)
        paper = sersplat.train(library, config=PAPER, validation=validation, seed=seed)
        untrained = sersplat.train(library, ["two_stage"], options=UNTRAINED, seed=seed, cache=False)
        # The paper names a pure sample by the network alone, having been told that it is pure.
        likeliest = by_network(paper, test.spectra)
        pure = (test.amounts > 0).sum(axis=1, keepdims=True) == 1
        calls = {
            "`two_stage`": default.analyze(test.spectra).present,
            "Stage one alone": by_network(default, test.spectra) > 0.5,
            "`two_stage`, untrained network": untrained.analyze(test.spectra).present,
            "The paper's recipe, told which samples are pure": np.where(
                pure, np.eye(3, dtype=bool)[likeliest.argmax(axis=1)], paper.analyze(test.spectra).present
            ),
            "Plain NNLS": plain_nnls(library, test.spectra),
        }
        truths.append(classes(test.amounts > 0))
        for name, present in calls.items():
            answers.setdefault(name, []).append(classes(present))

    def accuracy(called, rows):
        each = [100 * np.mean((found == truth)[rows(truth)]) for found, truth in zip(called, truths, strict=True)]
        return f"{np.mean(each):.2f} % ({min(each):.2f} %)"

    rows = [[name, accuracy(c, lambda t: t < 3), accuracy(c, lambda t: t >= 3)] for name, c in answers.items()]
    print(f"Simulated pesticides: mean (worst) of seeds 0 to {seeds - 1}\n")
    print(table(["Method", "Pure classes", "Mixture classes"], rows), end="\n\n")
    confusion = np.zeros((len(CLASSES), len(CLASSES) + 1), dtype=int)
    np.add.at(confusion, (np.concatenate(truths), np.concatenate(answers["`two_stage`"])), 1)
    print("`two_stage`, all seeds. A: paraquat, B: thiram, C: tricyclazole\n")
    rows = [[name, *counts] for name, counts in zip(CLASSES, confusion, strict=True)]
    print(table(["True \\ called", *CLASSES, "none"], rows), end="\n\n")


def gap(seeds):
    """The paper's stage two after a faultless stage one: what is left is the decision's own doing."""
    rows, options = [], {"evidence_resnet": {"steps": 0}}
    for label, changes in GAP_CASES.items():
        figures, conditions = [], CONDITIONS | changes
        for seed in range(seeds):
            library, test = demo.library(20, seed, **conditions), demo.samples(TEST, seed, **conditions)
            mixed = (test.amounts > 0).sum(axis=1) > 1
            spectra, truth = test.spectra[mixed], test.amounts[mixed] > 0
            decision = sersplat.train(library, config=PAPER, options=options, cache=False).plan.decision
            # Of a ternary mixture it proposes the two strongest.
            evidence = Evidence(truth * np.array([0.9, 0.8, 0.7]))
            right = (decision.plugin.decide(evidence, decision.view(spectra)).present == truth).all(axis=1)
            figures.append([right.mean(), right[~truth.all(axis=1)].mean(), right[truth.all(axis=1)].mean()])
        rows.append([label, *(f"{100 * figure:.1f} %" for figure in np.mean(figures, axis=0))])
    print(table(["Strengths", "Mixtures right", "Pairs", "Ternaries"], rows), end="\n\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["simulated", "gap"], help="by default both")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.part in (None, "simulated"):
        simulated(arguments.seeds)
    if arguments.part in (None, "gap"):
        gap(arguments.seeds)
