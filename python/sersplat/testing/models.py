"""Checks for models."""

from typing import Any

import numpy as np

from sersplat.data.evidence import Evidence
from sersplat.data.spectra import Spectra
from sersplat.testing import specimens
from sersplat.testing.expect import alike, expect, independent_rows, unchanged, valid_explanations, valid_probability
from sersplat.testing.subject import Subject

FIGURES = ("share", "amount", "amount_low", "amount_high", "detection_limit", "amount_limit")


def evidence_for(subject: Subject, spectra: Spectra) -> Evidence:
    """The answer of the method's model, which must be well formed."""
    stage = subject.method.plan.model
    evidence = stage.plugin.predict(stage.view(spectra))
    expect(isinstance(evidence, Evidence), f"predict gave {type(evidence).__name__}, not Evidence")
    shape = len(spectra), len(subject.method.substances)
    valid_probability(evidence.probability, shape)
    for name in (*FIGURES, "unexplained"):
        if (values := getattr(evidence, name)) is not None:
            wanted = shape[:1] if name == "unexplained" else shape
            expect(np.shape(values) == wanted, f"{name} is {np.shape(values)}, not {wanted}")
            expect(not (values < 0).any(), f"{name} is negative")
    for name, values in (evidence.flags | evidence.notes).items():
        expect(np.shape(values) in (shape, shape[:1]), f"{name!r} is {np.shape(values)}, not {shape} or {shape[:1]}")
        expect(name in evidence.notes or values.dtype == bool, f"the flag {name!r} is not an array of bool")
    if evidence.amount is not None:
        expect(len(evidence.units or ()) == shape[1], "amounts need `units`, one for each substance")
        below = evidence.amount_low is not None and (evidence.amount < evidence.amount_low).any()
        above = evidence.amount_high is not None and (evidence.amount > evidence.amount_high).any()
        expect(not below and not above, "an amount lies outside its own interval")
    return evidence


def gives_valid_evidence(subject: Subject) -> None:
    """Shapes are right, probabilities lie in 0 to 1, and amounts have units and lie in their intervals."""
    first = evidence_for(subject, specimens.samples())
    alike(first, evidence_for(subject, specimens.samples()), "asked twice, it answers differently")


def leaves_input_alone(subject: Subject) -> None:
    """The spectra given are not written to."""
    stage = subject.method.plan.model
    with unchanged(seen := stage.view(specimens.damaged())):
        stage.plugin.predict(seen)


def takes_masked_spectra(subject: Subject) -> None:
    """Spectra that are masked in part or whole, or flat, still get valid evidence."""
    spectra = specimens.damaged()
    spectra.intensities[4] = 7.0
    evidence_for(subject, spectra)


def takes_other_axes(subject: Subject) -> None:
    """Spectra on coarser, uneven, narrower and wider axes, and in float32, get valid evidence."""
    for spectra in specimens.on_other_axes().values():
        evidence_for(subject, spectra)


def rows_are_independent(subject: Subject) -> None:
    """A spectrum gets the same evidence alone and in any batch."""
    spectra = specimens.varied()

    def answer(rows: Any) -> dict[str, Any]:
        evidence = evidence_for(subject, spectra[rows])
        figures = {name: value for name, value in vars(evidence).items() if isinstance(value, np.ndarray)}
        return figures | evidence.flags | evidence.notes

    independent_rows(answer, len(spectra))


def finds_pure_substances(subject: Subject) -> None:
    """In a pure sample, on any axis, its own substance is the likeliest. Skip this for a barely trained network."""
    held = specimens.mixtures().amounts > 0
    pure = held.sum(axis=1) == 1
    for what, spectra in {"the library's axis": specimens.samples(), **specimens.on_other_axes()}.items():
        probability = evidence_for(subject, spectra[pure]).probability
        own, others = probability[held[pure]], np.where(held[pure], 0, probability).max(axis=1)
        expect((own > others).all(), f"with {what}, another substance is as likely as a pure sample's own")


def signals_follow_the_set(subject: Subject) -> None:
    """`measure` gives nothing, or signals for the set given: without its substances, more is unexplained."""
    stage, present = subject.method.plan.model, specimens.mixtures().amounts > 0
    seen = stage.view(specimens.samples())
    whole, none = (
        stage.plugin.measure(seen, stage.plugin.predict(seen), given) for given in (present, present & False)
    )
    if whole:
        expect(np.array_equal(whole.present, present), "the signals are not those of the set given")
        figures = (whole.signal, whole.error, whole.limit)
        expect(all(np.shape(values) == present.shape for values in figures), f"signals must be {present.shape}")
        expect((whole.signal[present] > 0).all(), "a substance that is there has no signal")
        if whole.unexplained is not None:
            expect((none.unexplained > whole.unexplained)[present.any(axis=1)].all(), "`unexplained` ignores the set")


def explanations_are_valid(subject: Subject) -> None:
    """`explain` names its samples, and `decompose` gives nothing or one fit for each, of the substances called."""
    method, spectra = subject.method, specimens.damaged()[:3]
    seen, present = method.plan.model.view(spectra), specimens.mixtures().amounts[:3] > 0
    valid_explanations(method.model.explain(seen), spectra.names)
    if fits := method.model.decompose(seen, present):
        expect([fit.sample for fit in fits] == spectra.names, "decompose must give one fit for each spectrum, in order")
        for fit, called in zip(fits, present, strict=True):
            curves = [fit.measured, fit.background, *fit.components.values()]
            expect(all(np.shape(curve) == fit.shifts.shape for curve in curves), "a curve does not fit Fit.shifts")
            expect(set(fit.components) <= set(np.array(method.substances)[called]), "a component was not called")


CHECKS = [
    gives_valid_evidence,
    leaves_input_alone,
    takes_masked_spectra,
    takes_other_axes,
    rows_are_independent,
    finds_pure_substances,
    signals_follow_the_set,
    explanations_are_valid,
]
