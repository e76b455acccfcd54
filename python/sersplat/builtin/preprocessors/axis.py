"""Preprocessors that change the axis."""

from typing import Self

from pydantic import Field, model_validator

from sersplat import plugin
from sersplat.builtin.preprocessors.fused import Fused


class _Range(plugin.Options):
    start: float | None = Field(None, description="The lowest shift in cm⁻¹; by default the spectra's own")
    stop: float | None = Field(None, description="The highest shift in cm⁻¹; by default the spectra's own")

    @model_validator(mode="after")
    def _ascends(self) -> Self:
        if self.start is not None and self.stop is not None and self.start >= self.stop:
            raise ValueError(f"start ({self.start:g}) must be below stop ({self.stop:g})")
        return self


class Crop(Fused):
    """Keep the points within a range of shifts."""

    name = "crop"
    Options = _Range


class Resample(Fused):
    """Interpolate linearly onto evenly spaced shifts; those beyond the measured range are masked."""

    name = "resample"

    class Options(_Range):
        points: int | None = Field(
            None, ge=2, le=200_000, description="The number of shifts; by default as many as keep the mean step"
        )
