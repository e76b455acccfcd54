"""The two-stage paper: its protocol on simulated pesticides, and what each part adds on measured mixtures.

python -m benchmarks.two_stage [simulated | measured] [--seeds N]
"""

import argparse
from pathlib import Path

import numpy as np

import sersplat
from benchmarks.common import table
from benchmarks.tasks import known, references
from sersplat import demo

PAPER = Path(__file__).resolve().parents[1] / "configs" / "two-stage-paper.toml"
REPLICATES, VALIDATION, TEST = (157, 215, 220), 50, 53
CONDITIONS = {"noise": 0.02, "spot_variation": 0.08, "strengths": (5, 3, 1)}
CLASSES = ["".join("ABC"[place] for place in members) for members in demo.CLASSES]
SETS = ("nanoplastics", "catecholamines", "pesticides-spinach", "pesticides-single", "sugars-bright", "sugars-faint")
UNTRAINED = {"evidence_net": {"steps": 0}}
NNLS_CUT = 0.04


def with_network(trained, library, plugins, **settings):
    """Another method round a network that is already trained."""
    options = {"evidence_net": dict(trained.model.options) | {"steps": 0}} | settings.pop("options", {})
    method = sersplat.train(library, plugins, options=options, cache=False, **settings)
    method.model.restore(trained.model.state())
    return method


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
        alone = with_network(default, library, ["evidence_net"], audit=False)
        untrained = sersplat.train(library, ["two_stage"], options=UNTRAINED, seed=seed, cache=False)
        # The paper names a pure sample by the network alone, having been told that it is pure.
        likeliest = with_network(paper, library, ["evidence_net"], audit=False).analyze(test.spectra).probability
        pure = (test.amounts > 0).sum(axis=1, keepdims=True) == 1
        calls = {
            "`two_stage`": default.analyze(test.spectra).present,
            "Stage one alone": alone.analyze(test.spectra).present,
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


def measured():
    figures = {}
    for name in SETS:
        library = references(f"{name}/library.csv")
        samples = known(name).over(library.substances)
        default = sersplat.train(library, ["two_stage"])
        mixed = sersplat.train(library, ["two_stage"], options={"evidence_net": {"mixtures": 0.75}}, audit=False)
        methods = {
            "`--plugin two_stage`": default,
            "Without the audit": with_network(default, library, ["two_stage"], audit=False),
            "Untrained network": sersplat.train(library, ["two_stage"], options=UNTRAINED, audit=False, cache=False),
            "Stage one alone": with_network(default, library, ["evidence_net"], audit=False),
            "Trained on mixtures too": mixed,
            "The same, stage one alone": with_network(mixed, library, ["evidence_net"], audit=False),
            "The paper's recipe": sersplat.train(library, config=PAPER),
        }
        for label, method in methods.items():
            right = (method.analyze(samples.spectra).present == (samples.amounts > 0)).all(axis=1)
            figures.setdefault(label, []).append(f"{right.mean():.3f}")
    print("Measured mixtures: share of samples whose set is exactly right, seed 0\n")
    print(table(["Method", *SETS], [[label, *row] for label, row in figures.items()]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["simulated", "measured"], help="by default both")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.part != "measured":
        simulated(arguments.seeds)
    if arguments.part != "simulated":
        measured()
