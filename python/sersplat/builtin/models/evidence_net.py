"""The plugin `evidence_net`. torch and SciPy are imported only once it trains or is restored."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from sersplat.builtin.networks.history import History, training_curves
from sersplat.builtin.networks.matching.options import MatcherOptions
from sersplat.plugin import Evidence, Explanation, Model, Spectra, State, Training

if TYPE_CHECKING:
    from sersplat.builtin.networks.matching.matcher import Matcher


class EvidenceNet(Model):
    """A network that weighs how each reference and its key bands fit, trained on what pure spectra can simulate."""

    Options = MatcherOptions
    options: MatcherOptions
    slow = True

    substances: list[str]
    history: History
    matcher: Matcher

    def fit(self, training: Training) -> None:
        from sersplat.builtin.networks.matching.matcher import Matcher
        from sersplat.builtin.networks.runtime import choose_device

        self.substances = list(training.substances)
        self.matcher, self.history = Matcher.trained("evidence_net", training, self.options, choose_device(self.device))

    def state(self) -> State:
        return State({"substances": self.substances, "history": self.history}, self.matcher.tensors())

    def restore(self, state: State) -> None:
        from sersplat.builtin.networks.matching.matcher import Matcher
        from sersplat.builtin.networks.runtime import choose_device

        self.substances, self.history = state.json["substances"], state.json["history"]
        self.matcher = Matcher.restored(state.tensors, choose_device(self.device))

    def predict(self, spectra: Spectra) -> Evidence:
        return Evidence((1 + np.tanh(self.matcher.odds(spectra) / 2)) / 2, calibrated=self.options.steps > 0)

    def explain(self, spectra: Spectra) -> list[Explanation]:
        return self.matcher.explain(spectra, self.substances)

    def overview(self) -> list[Explanation]:
        return training_curves("evidence_net", self.history)
