"""Checks for decisions. Each gets probabilities alone, which is all that a model must give."""

from typing import Any

import numpy as np

from sersplat.data.evidence import Calls, Evidence
from sersplat.data.spectra import Floats, Spectra
from sersplat.testing import specimens
from sersplat.testing.expect import alike, expect, independent_rows, unchanged, valid_probability
from sersplat.testing.subject import Subject


def _doubtful() -> Floats:
    return np.random.default_rng(0).random(specimens.mixtures().amounts.shape)


def _decide(subject: Subject, probability: Floats, spectra: Spectra) -> Calls:
    stage = subject.method.plan.decision
    calls = stage.plugin.decide(Evidence(probability), stage.view(spectra))
    expect(isinstance(calls, Calls), f"decide gave {type(calls).__name__}, not Calls")
    shape = len(spectra), probability.shape[1]
    expect(np.shape(calls.present) == shape and calls.present.dtype == bool, f"present is not {shape} of bool")
    if calls.probability is not None:
        valid_probability(calls.probability, shape)
    return calls


def gives_valid_calls(subject: Subject) -> None:
    """Doubtful evidence, and probabilities of exactly 0 or 1, get well-formed calls, the same each time."""
    for probability in (_doubtful(), _doubtful().round(), 0 * _doubtful()):
        first, second = (_decide(subject, probability, specimens.samples()) for _ in range(2))
        alike(first, second, "asked twice, it answers differently")


def leaves_input_alone(subject: Subject) -> None:
    """The evidence and spectra given are not written to."""
    stage = subject.method.plan.decision
    with unchanged(evidence := Evidence(_doubtful()), seen := stage.view(specimens.damaged())):
        stage.plugin.decide(evidence, seen)


def takes_any_spectra(subject: Subject) -> None:
    """Masked spectra, other axes and float32 get valid calls."""
    for spectra in (specimens.damaged(), *specimens.on_other_axes().values()):
        _decide(subject, _doubtful(), spectra)


def rows_are_independent(subject: Subject) -> None:
    """A spectrum gets the same calls alone and in any batch."""
    spectra, probability = specimens.varied(), _doubtful()

    def answer(rows: Any) -> dict[str, Any]:
        calls = _decide(subject, probability[rows], spectra[rows])
        return {name: values for name, values in vars(calls).items() if values is not None}

    independent_rows(answer, len(spectra))


def follows_plain_evidence(subject: Subject) -> None:
    """Where a pure sample's spectrum and a sure model agree, it calls that substance and no other."""
    held = specimens.mixtures().amounts > 0
    pure = held.sum(axis=1) == 1
    calls = _decide(subject, np.where(held[pure], 0.999, 0.001), specimens.samples()[pure])
    expect(np.array_equal(calls.present, held[pure]), "it overrules a model that is sure and right")


CHECKS = [gives_valid_calls, leaves_input_alone, takes_any_spectra, rows_are_independent, follows_plain_evidence]
