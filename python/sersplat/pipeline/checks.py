"""A few spectra with their answers, by which a stored method can tell that a later release answers otherwise."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Floats, Spectra
from sersplat.events import Warned, listening
from sersplat.pipeline.judging import judge
from sersplat.pipeline.plan import Plan

COUNT = 6
PROBABILITY = 0.1
AMOUNT = 0.1
"""Of the interval's width. Less is lost in the amount's own error."""


@dataclass(frozen=True)
class Checks:
    """`answers` is (4, N, K): present, probability, amount, and the width of its interval."""

    spectra: Spectra
    answers: Floats

    @classmethod
    def of(cls, plan: Plan, library: Library, standards: Mixtures | None) -> Checks:
        """Standards if there are any; else references, alone and two by two."""
        source = standards.spectra if standards else max(library.parts, key=len)
        spectra = source[np.unique(np.linspace(0, len(source) - 1, COUNT).astype(int))]
        if not standards:
            values = spectra.intensities.copy()
            values[1::2] = (values[1::2] + values[:-1:2]) / 2
            spectra = spectra.replace(intensities=values)
        spectra = spectra.replace(names=[f"check {number + 1}" for number in range(len(spectra))])
        return cls(spectra, _answers(plan, library.substances, spectra))

    def differences(self, plan: Plan, substances: list[str]) -> list[str]:
        (was, chance, amount, width), now = self.answers, _answers(plan, substances, self.spectra)
        moved = np.abs(now[2] - amount) > AMOUNT * np.fmin(width, np.abs(amount))
        changes = {
            "the call": (now[0] != was) & (np.abs(now[1] - chance) > PROBABILITY / 10),
            "the probability": np.abs(now[1] - chance) > PROBABILITY,
            "the amount": (moved & (now[0] == was)) | (np.isnan(now[2]) != np.isnan(amount)),
        }
        return [
            f"{what} of {substances[column]} in {self.spectra.names[row]} was {self.answers[figure, row, column]:.3g} "
            f"and is {now[figure, row, column]:.3g}"
            for figure, (what, changed) in enumerate(changes.items())
            for row, column in np.argwhere(changed)
        ]


def _answers(plan: Plan, substances: list[str], spectra: Spectra) -> Floats:
    with listening(lambda _: None, Warned):
        result = judge(plan, substances, spectra)
    return np.array([result.present, result.probability, result.amount, result.amount_high - result.amount_low])
