"""The plugins of a method, each with its own view of the spectra."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sersplat.data.library import Library
from sersplat.errors import UsageError
from sersplat.pipeline.chain import Preprocessing
from sersplat.pipeline.settings import DEFAULT_DECISION, DEFAULT_MODEL, DEFAULT_SIMULATOR, Choice, Settings

DEVICES = ("auto", "cpu", "cuda")


@dataclass(frozen=True)
class Stage:
    choice: Choice
    view: Preprocessing

    @classmethod
    def of(cls, choice: Choice, settings: Settings, library: Library, chain: Sequence[Choice] = ()) -> Stage:
        """With `chain` in place of the preprocessing that the plugin asks for."""
        return cls(choice, Preprocessing(chain or [settings.choose(p) for p in choice.plugin.preprocessing(library)]))

    @property
    def plugin(self) -> Any:
        return self.choice.plugin

    def describe(self) -> dict[str, Any]:
        return self.choice.describe() | {"preprocessing": [choice.describe() for choice in self.view.choices]}


@dataclass(frozen=True)
class Plan:
    """`auditor` is the default model, run beside another to check its calls and fill in what it leaves out."""

    model: Stage
    decision: Stage
    auditor: Stage | None
    simulators: tuple[Stage, ...]

    @classmethod
    def of(cls, settings: Settings, library: Library) -> Plan:
        decision = settings.single("decision") or settings.choose(DEFAULT_DECISION)
        model = settings.single("model") or settings.choose(decision.plugin.model or DEFAULT_MODEL)
        audited = settings.audit and model.name != DEFAULT_MODEL
        return cls(
            Stage.of(model, settings, library, settings.named("preprocessor")),
            Stage.of(decision, settings, library),
            Stage.of(settings.choose(DEFAULT_MODEL), settings, library) if audited else None,
            tuple(Stage.of(choice, settings, library) for choice in settings.named("simulator")),
        )

    @property
    def stages(self) -> dict[str, Stage]:
        """By place, in the order of training."""
        places = {f"simulator{i}": stage for i, stage in enumerate(self.simulators)}
        audit = {"auditor": self.auditor} if self.auditor else {}
        return places | audit | {"model": self.model, "decision": self.decision}

    def check_used(self, settings: Settings) -> None:
        choices = [choice for stage in self.stages.values() for choice in (stage.choice, *stage.view.choices)]
        simulates = DEFAULT_SIMULATOR in settings.options and (self.auditor or self.simulators or not settings.audit)
        settings.check_used([*choices, *([settings.choose(DEFAULT_SIMULATOR)] if simulates else [])])

    def use(self, device: str) -> None:
        check_device(device)
        for stage in self.stages.values():
            stage.plugin.device = device


def check_device(device: str) -> None:
    if device not in DEVICES:
        raise UsageError(f"device must be one of {', '.join(DEVICES)}, not {device!r}")
    if device == "cuda":
        import torch

        if not torch.cuda.is_available():
            raise UsageError("CUDA was asked for, but torch finds no CUDA device: use --device cpu or auto")
