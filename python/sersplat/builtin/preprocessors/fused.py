"""What the preprocessors that run in the Rust core share."""

from collections.abc import Mapping
from typing import Any, ClassVar

from sersplat import kernels
from sersplat.plugin import Preprocessor, Spectra


class Fused(Preprocessor):
    name: ClassVar[str]
    """The step of `sersplat.kernels.run`."""

    def step(self) -> Mapping[str, Any]:
        return {"name": self.name, **dict(self.options)}

    def apply(self, spectra: Spectra) -> Spectra:
        intensities, shifts = kernels.run(spectra.intensities, spectra.shifts, [self.step()])
        return spectra.replace(intensities=intensities, shifts=shifts)
