"""Preprocessors in order, with consecutive native steps fused."""

from collections.abc import Sequence
from itertools import groupby

from sersplat import kernels
from sersplat.data.spectra import Spectra
from sersplat.errors import PluginError
from sersplat.pipeline.settings import Choice


class Preprocessing:
    def __init__(self, choices: Sequence[Choice]) -> None:
        for choice in choices:
            if choice.installed.kind != "preprocessor":
                raise PluginError(f"{choice.name} is a {choice.installed.kind} and cannot preprocess")
        self.choices = list(choices)

    @property
    def rescaler(self) -> str | None:
        """The first step that gives each spectrum a scale of its own."""
        return next((choice.name for choice in self.choices if choice.plugin.rescales), None)

    def __call__(self, spectra: Spectra) -> Spectra:
        steps = [(choice.plugin, choice.plugin.step()) for choice in self.choices]
        for native, run in groupby(steps, key=lambda pair: pair[1] is not None):
            if native:
                values, shifts = kernels.run(spectra.intensities, spectra.shifts, [step for _, step in run])
                spectra = spectra.replace(intensities=values, shifts=shifts)
            else:
                for plugin, _ in run:
                    spectra = plugin.apply(spectra)
        return spectra
