"""The plugins of a method, each with its own view of the spectra."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.errors import UsageError
from sersplat.pipeline.chain import Preprocessing
from sersplat.pipeline.conditioning import Conditioning
from sersplat.pipeline.settings import (
    DEFAULT_DECISION,
    DEFAULT_MODEL,
    DEFAULT_QUANTIFIER,
    DEFAULT_SIMULATOR,
    DESPIKE,
    Choice,
    Settings,
)
from sersplat.plugin.devices import check_device


@dataclass(frozen=True)
class Stage:
    """A plugin, and its own preprocessing of what the conditioning gives."""

    choice: Choice
    view: Preprocessing

    @classmethod
    def of(cls, choice: Choice, settings: Settings, library: Library) -> Stage:
        return cls.seeing(choice, [settings.choose(step) for step in choice.plugin.preprocessing(library)])

    @classmethod
    def seeing(cls, choice: Choice, steps: Sequence[Choice]) -> Stage:
        # A simulator stands before the conditioning, not behind it.
        return cls(choice, Preprocessing(steps if choice.installed.kind == "simulator" else _despike_apart(steps)[1]))

    @property
    def plugin(self) -> Any:
        return self.choice.plugin

    def describe(self) -> dict[str, Any]:
        return self.choice.describe() | {"preprocessing": [choice.describe() for choice in self.view.choices]}


@dataclass(frozen=True)
class Plan:
    """The stages in the order that a sample meets them.

    Attributes:
        auditor: A second model, which checks the first one's calls and fills in what it leaves out.
        quantifier_named: Whether the user chose the quantifier, which then overrules a model's own amounts.
        unknowns: The places of the substances that were recovered from a run, each with its bands as text.
        counts: How many of that run's samples held 0, 1, 2, ... substances.
    """

    conditioning: Conditioning
    model: Stage
    decision: Stage
    auditor: Stage | None
    quantifier: Stage
    quantifier_named: bool
    simulators: tuple[Stage, ...]
    unknowns: dict[Any, str] = field(default_factory=dict)
    counts: Sequence[int] = ()

    @classmethod
    def of(cls, settings: Settings, library: Library, standards: Mixtures | None = None) -> Plan:
        decision = settings.single("decision") or settings.choose(DEFAULT_DECISION)
        model = settings.single("model") or settings.choose(decision.plugin.model or DEFAULT_MODEL)
        quantifier = settings.single("quantifier")
        if standards and not quantifier and DEFAULT_QUANTIFIER not in settings.options:
            quantifier = (brought := model.plugin.quantifier(standards)) and settings.choose(brought)
        auditor = settings.audit and settings.choose(DEFAULT_MODEL if settings.audit is True else settings.audit)
        if auditor and auditor.installed.kind != "model":
            raise UsageError(f"the audit must be a model, and {auditor.name} is a {auditor.installed.kind}")
        named = settings.named("preprocessor")
        despike, steps = _despike_apart(named)
        return cls(
            Conditioning(despike or settings.choose(DESPIKE), Preprocessing(steps), library),
            Stage.seeing(model, ()) if named else Stage.of(model, settings, library),
            Stage.of(decision, settings, library),
            Stage.of(auditor, settings, library) if auditor and auditor.installed != model.installed else None,
            Stage.of(quantifier or settings.choose(DEFAULT_QUANTIFIER), settings, library),
            bool(quantifier) or DEFAULT_QUANTIFIER in settings.options,
            tuple(Stage.of(choice, settings, library) for choice in settings.named("simulator")),
        )

    @property
    def stages(self) -> dict[str, Stage]:
        """By place, in the order of training."""
        places = {f"simulator{i}": stage for i, stage in enumerate(self.simulators)}
        audit = {"auditor": self.auditor} if self.auditor else {}
        return places | audit | {"model": self.model, "decision": self.decision, "quantifier": self.quantifier}

    @property
    def choices(self) -> list[Choice]:
        """Every plugin that runs."""
        staged = [choice for stage in self.stages.values() for choice in (stage.choice, *stage.view.choices)]
        return [*self.conditioning.choices, *staged]

    def describe(self) -> dict[str, Any]:
        stages = {place: stage.describe() for place, stage in self.stages.items()}
        return {"conditioning": [choice.describe() for choice in self.conditioning.choices], "plugins": stages}

    def check_used(self, settings: Settings) -> None:
        simulates = DEFAULT_SIMULATOR in settings.options and (self.auditor or self.simulators or not settings.audit)
        settings.check_used([*self.choices, *([settings.choose(DEFAULT_SIMULATOR)] if simulates else [])])

    def use(self, device: str) -> None:
        check_device(device)
        for stage in self.stages.values():
            stage.plugin.device = device


def _despike_apart(steps: Sequence[Choice]) -> tuple[Choice | None, Sequence[Choice]]:
    """The conditioning despikes once for all, so a chain that begins with that loses its first step."""
    leads = steps and (steps[0].name, steps[0].installed.package) == (DESPIKE, "sersplat")
    return (steps[0], steps[1:]) if leads else (None, steps)
