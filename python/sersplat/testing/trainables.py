"""Checks for the kinds that are trained: simulators, models, decisions and quantifiers."""

import json
from typing import Any

import numpy as np

from sersplat.pipeline.method import Method
from sersplat.plugin.kinds import State
from sersplat.testing import specimens
from sersplat.testing.expect import alike, expect, valid_explanations
from sersplat.testing.subject import Subject


def _answers(subject: Subject, method: Method) -> Any:
    if subject.installed.kind == "simulator":
        return subject.stage(method).plugin.simulate(5, np.random.default_rng(0))
    return method.analyze(specimens.damaged()).columns(all=True)


def leaves_library_alone(subject: Subject) -> None:
    """Training does not write to the references."""
    alike(subject.method.library.parts, specimens.library().parts, "training changed the library: work on a copy")


def state_is_plain_data(subject: Subject) -> None:
    """The state is JSON and arrays of numbers, so nothing needs pickle."""
    state = subject.stage(subject.method).plugin.state()
    expect(isinstance(state, State), f"state() gave {type(state).__name__}, not State")
    try:
        json.dumps(state.json)
    except TypeError as error:
        raise AssertionError(f"State.json is not JSON: {error}") from None
    for name, tensor in state.tensors.items():
        expect(np.asarray(tensor).dtype.kind in "fiub", f"the tensor {name!r} is not an array of numbers")


def survives_a_method_file(subject: Subject) -> None:
    """A saved and loaded method answers exactly alike, and can be saved again."""
    alike(_answers(subject, subject.method), _answers(subject, subject.reloaded), "a restored plugin answers otherwise")
    trained, restored = [subject.stage(method).plugin.state() for method in (subject.method, subject.reloaded)]
    alike(trained, restored, "a restored plugin has another state")


def is_seeded(subject: Subject) -> None:
    """Training twice with one seed gives the same answers."""
    again = subject.train(specimens.library())
    alike(_answers(subject, subject.method), _answers(subject, again), "two trainings differ: draw from training.seed")


def takes_a_bare_library(subject: Subject) -> None:
    """One reference a substance is enough, on different axes, with no blank and no amounts."""
    method = subject.train(specimens.bare_library())
    answers = _answers(subject, method)
    if subject.installed.kind == "model":
        expect(np.isnan(answers["amount"]).all(), "it gives amounts though nothing calibrates them: leave them None")


def takes_standards(subject: Subject) -> None:
    """Standards may be given, and are not written to."""
    standards = specimens.standards()
    _answers(subject, subject.train(specimens.library(), standards))
    alike(standards, specimens.standards(), "training changed the standards: work on a copy")


def overview_is_valid(subject: Subject) -> None:
    """`overview` gives well-formed explanations, before and after a method file."""
    for method in (subject.method, subject.reloaded):
        valid_explanations(subject.stage(method).plugin.overview(), [None])


CHECKS = [
    leaves_library_alone,
    state_is_plain_data,
    survives_a_method_file,
    is_seeded,
    takes_a_bare_library,
    takes_standards,
    overview_is_valid,
]
