"""Checks for quantifiers. Each is trained on standards, and gets the default model's signals for the true set."""

from typing import Any

import numpy as np

from sersplat.data.evidence import Amounts
from sersplat.data.spectra import Bools, Spectra
from sersplat.pipeline.identity import identify
from sersplat.testing import specimens
from sersplat.testing.expect import alike, expect, independent_rows, unchanged
from sersplat.testing.subject import Subject


def _arguments(subject: Subject, spectra: Spectra, present: Bools) -> tuple[Any, ...]:
    plan = subject.method.plan
    seen = plan.conditioning(spectra)
    return plan.quantifier.view(seen), present, identify(plan, seen, present.shape[1], present).signals


def _quantify(subject: Subject, spectra: Spectra, rows: Any = slice(None)) -> Amounts:
    present = specimens.mixtures().amounts[rows] > 0
    return _valid(subject.method.quantifier.quantify(*_arguments(subject, spectra[rows], present)), present.shape)


def _valid(amounts: Amounts | None, shape: tuple[int, ...]) -> Amounts:
    expect(isinstance(amounts, Amounts), f"given standards, quantify gave {type(amounts).__name__}, not Amounts")
    assert amounts
    for name in ("amount", "low", "high", "limit"):
        values = vars(amounts)[name]
        expect(np.shape(values) == shape, f"{name} is {np.shape(values)}, not {shape}")
        expect(not (values < 0).any(), f"{name} is negative")
    expect(len(amounts.units) == shape[1], "there must be a unit for each substance")
    outside = (amounts.amount < amounts.low) | (amounts.amount > amounts.high)
    expect(not outside.any(), "an amount lies outside its own interval")
    for name, mask in amounts.flags.items():
        expect(np.shape(mask) in (shape, shape[:1]) and mask.dtype == bool, f"the flag {name!r} is not {shape} of bool")
    return amounts


def gives_valid_amounts(subject: Subject) -> None:
    """Shapes are right, and amounts are not negative and lie in their intervals, the same each time."""
    first, second = (_quantify(subject, specimens.samples()) for _ in range(2))
    alike(first, second, "asked twice, it answers differently")


def leaves_input_alone(subject: Subject) -> None:
    """The spectra, the set and the signals given are not written to."""
    arguments = _arguments(subject, specimens.damaged(), specimens.mixtures().amounts > 0)
    with unchanged(*arguments):
        subject.method.quantifier.quantify(*arguments)


def takes_any_spectra(subject: Subject) -> None:
    """Masked spectra, other axes and float32 get valid amounts or none, and so do spectra without signals."""
    for spectra in (specimens.damaged(), *specimens.on_other_axes().values()):
        _quantify(subject, spectra)
    seen, present, _ = _arguments(subject, specimens.samples(), specimens.mixtures().amounts > 0)
    if amounts := subject.method.quantifier.quantify(seen, present, None):
        _valid(amounts, present.shape)


def rows_are_independent(subject: Subject) -> None:
    """A spectrum gets the same amounts alone and in any batch."""
    spectra = specimens.varied()

    def answer(rows: Any) -> dict[str, Any]:
        amounts = _quantify(subject, spectra, rows)
        return {name: values for name, values in vars(amounts).items() if isinstance(values, np.ndarray)}

    independent_rows(answer, len(spectra))


def recovers_amounts(subject: Subject) -> None:
    """On samples like the standards, its error is under half that of their mean, and most intervals hold."""
    amounts, true = _quantify(subject, specimens.samples()), specimens.mixtures().amounts
    expect(np.sqrt(np.mean((amounts.amount - true) ** 2)) < true.std() / 2, "its amounts are far from the true ones")
    expect(((amounts.low <= true) & (true <= amounts.high)).mean() >= 0.75, "its intervals miss the true amounts")


CHECKS = [gives_valid_amounts, leaves_input_alone, takes_any_spectra, rows_are_independent, recovers_amounts]
