"""The kinds of plugin that act on spectra. Subclass one, and nest a class `Options` in it if it has any."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

import numpy as np
from numpy.typing import NDArray

from sersplat.data.evidence import Amounts, Calls, Evidence, Signals
from sersplat.data.explanation import Explanation, Fit
from sersplat.data.held_out import HeldOut
from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.plugin.base import Plugin
from sersplat.plugin.training import Training

Chain = Sequence[str | Mapping[str, Any]]
"""Plugins in order, each a name or `{"name": ..., option: value}`."""


@dataclass(frozen=True)
class State:
    """All that a trained plugin knows: what a method file holds and a worker receives."""

    json: dict[str, Any] = field(default_factory=dict)
    tensors: dict[str, NDArray[Any]] = field(default_factory=dict)


class Preprocessor(Plugin, Protocol):
    rescales: ClassVar[bool] = False
    """Whether each spectrum gets a scale of its own, which rules out absolute amounts."""

    @abstractmethod
    def apply(self, spectra: Spectra) -> Spectra:
        """The same spectra, changed. No row may depend on another, and masked points stay masked."""

    def step(self) -> Mapping[str, Any] | None:
        """The step of `sersplat.kernels.run` that does the same, if any. Consecutive steps are fused."""
        return None


class Trainable(Plugin, Protocol):
    """After `fit`, a new instance given `restore(state())` must answer exactly alike."""

    slow: ClassVar[bool] = False
    """Whether fitting takes long enough for the method to be cached."""

    device: str = "auto"
    """`auto`, `cpu` or `cuda`; set before any other call."""

    def preprocessing(self, library: Library) -> Chain:
        """The preprocessors that make this plugin's own view of the samples and references."""
        return ()

    def fit(self, training: Training) -> None:
        return None

    def state(self) -> State:
        return State()

    def restore(self, state: State) -> None:
        return None

    def overview(self) -> list[Explanation]:
        """Explanations of the trained plugin as a whole, such as training curves."""
        return []


class Simulator(Trainable, Protocol):
    @abstractmethod
    def simulate(self, count: int, rng: np.random.Generator, amounts: Floats | None = None) -> Mixtures:
        """`count` fresh mixtures, as an instrument would give them, at `amounts` (count, K) if given."""


class Model(Trainable, Protocol):
    @abstractmethod
    def predict(self, spectra: Spectra) -> Evidence:
        """Evidence for `training.substances`. The spectra may lie on any axis: see `Spectra.on`."""

    def measure(self, spectra: Spectra, evidence: Evidence, present: Bools) -> Signals | None:
        """The signals given the set `present`, if the model can fit one. `evidence` is what `predict` gave."""
        return None

    def explain(self, spectra: Spectra) -> list[Explanation]:
        """Explanations of what the model saw in each spectrum."""
        return []

    def quantifier(self, standards: Mixtures) -> str | None:
        """The quantifier to bring for these standards when the user names none."""
        return None

    def decompose(self, spectra: Spectra, present: Bools) -> list[Fit]:
        """Each spectrum taken apart into the substances called, if the model can do that."""
        return []


class Decision(Trainable, Protocol):
    model: ClassVar[str | None] = None
    """The model to bring when the user names none."""

    @abstractmethod
    def decide(self, evidence: Evidence, spectra: Spectra) -> Calls:
        """The substances in each spectrum. `spectra` is the decision's own view of them."""


class Quantifier(Trainable, Protocol):
    @abstractmethod
    def quantify(self, spectra: Spectra, present: Bools, signals: Signals | None) -> Amounts | None:
        """Amounts for the set `present`, or None if nothing calibrates them.

        `spectra` is the quantifier's own view. `signals` are the model's, else the audit's, else None.
        """

    def held_out(self) -> HeldOut | None:
        """Its cross-validation on the standards, if it made one. The validation report is drawn from this."""
        return None
