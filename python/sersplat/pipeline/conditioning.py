"""The one stage that every later one sees the output of."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sersplat.condition.acquisition import Acquisition
from sersplat.condition.damage import screen
from sersplat.condition.scale import Scale
from sersplat.condition.spikes import sharp_bands
from sersplat.data.library import Library
from sersplat.data.spectra import Spectra
from sersplat.pipeline.chain import Preprocessing
from sersplat.pipeline.settings import Choice


@dataclass(frozen=True)
class Conditioning:
    """`measured` and then `cleaned`. References and simulated spectra are only cleaned.

    Attributes:
        named: The preprocessors that the user named.
        library: The references whose sharp bands the despiker must leave.
        offset: How far the samples' axis reads above the references', in cm⁻¹.
    """

    despike: Choice
    named: Preprocessing
    library: Library
    acquisition: Acquisition = field(default_factory=Acquisition)
    scale: Scale = field(default_factory=Scale)
    offset: float = 0.0

    @property
    def choices(self) -> list[Choice]:
        return [self.despike, *self.named.choices]

    def __call__(self, spectra: Spectra) -> Spectra:
        return self.cleaned(self.measured(spectra))

    def measured(self, spectra: Spectra) -> Spectra:
        """With damage masked, and as if taken at the calibrants' settings."""
        return self.acquisition.scaled(self.screened(spectra))

    def screened(self, spectra: Spectra) -> Spectra:
        """With damage masked, on the references' axis."""
        return screen(spectra.replace(shifts=spectra.shifts - self.offset) if self.offset else spectra)

    def cleaned(self, spectra: Spectra) -> Spectra:
        return self.named(self.despiked(spectra))

    def despiked(self, spectra: Spectra) -> Spectra:
        despiked = self.despike.plugin.apply(spectra)
        if (bands := self._sharp_bands(spectra.shifts.tobytes())).any():
            despiked.intensities[:, bands] = spectra.intensities[:, bands]
        return despiked

    @cached_property
    def _sharp_bands(self) -> Any:
        return lru_cache(16)(lambda axis: sharp_bands(self.library, np.frombuffer(axis)))
