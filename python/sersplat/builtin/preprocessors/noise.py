"""Preprocessors that remove spikes and noise."""

from typing import Self

from pydantic import Field, model_validator

from sersplat import plugin
from sersplat.builtin.preprocessors.fused import Fused


class Despike(Fused):
    """Remove cosmic spikes up to four points wide, and leave bands alone. Use it before resampling."""

    name = "despike"

    class Options(plugin.Options):
        threshold: float = Field(6.0, gt=0, description="A spike's least height, in standard deviations of the noise")


class Savgol(Fused):
    """Smooth with a Savitzky–Golay filter."""

    name = "savgol"

    class Options(plugin.Options):
        window: int = Field(5, ge=1, le=200_000, description="The points in each local fit, an odd number")
        order: int = Field(2, ge=0, le=20, description="The order of the local polynomial, below the window")

        @model_validator(mode="after")
        def _fits(self) -> Self:
            if self.window % 2 == 0 or self.window <= self.order:
                raise ValueError(f"window ({self.window}) must be odd and above order ({self.order})")
            return self
