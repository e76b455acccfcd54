"""The plugin under test."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sersplat import api
from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.pipeline.method import Method
from sersplat.pipeline.plan import Stage
from sersplat.pipeline.settings import DEFAULT_MODEL
from sersplat.plugin.kinds import Chain
from sersplat.plugin.registry import registry
from sersplat.testing import specimens


class Subject:
    """Trains through the real pipeline, and keeps one trained method for all the checks that can share it."""

    def __init__(self, name: str, options: Mapping[str, Any], examples: Sequence[str | PathLike[str]]) -> None:
        self.name, self.options, self.examples = name, options, [Path(path) for path in examples]
        self.installed = registry().find(name)

    def create(self) -> Any:
        return self.installed.create(self.options)

    def train(self, library: Library, standards: Mixtures | None = None) -> Method:
        # A decision must work with any model, so it does not get the one that it asks for.
        model = [DEFAULT_MODEL] if self.installed.kind == "decision" else []
        plugins: Chain = [{"name": self.name, **self.options}, *model]
        if self.installed.kind == "quantifier" and not standards:
            standards = specimens.standards()
        return api.train(library, plugins, standards=standards, audit=False, device="cpu", cache=False)

    def stage(self, method: Method) -> Stage:
        kind = self.installed.kind
        return method.plan.simulators[0] if kind == "simulator" else method.plan.stages[kind]

    @cached_property
    def library(self) -> Library:
        """What `method` was trained on."""
        return specimens.library()

    @cached_property
    def method(self) -> Method:
        return self.train(self.library)

    @cached_property
    def reloaded(self) -> Method:
        """`method` after a trip through a method file."""
        with TemporaryDirectory() as folder:
            self.method.save(path := Path(folder, "method.sersplat"))
            return Method.load(path, "cpu")
