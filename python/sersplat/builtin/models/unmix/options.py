"""The options of `unmix`."""

from typing import Any

from pydantic import Field, model_validator

from sersplat.plugin import Options

MOVED = {"internal_standard", "internal_amount", "fractions"}
LEARNT = {
    "substances",
    "trace",
    "floor",
    "response",
    "resolution",
    "band_shift",
    "band_width",
    "replicates",
    "leftover",
}


class UnmixOptions(Options):
    start: float | None = Field(None, description="Lowest shift fitted. Default: 100 cm⁻¹, clear of the laser line.")
    stop: float | None = Field(None, description="Highest shift fitted. Default: the library's.")
    unknown: float = Field(0.1, gt=0, description="The size of foreign bands, against all bands, that is flagged.")
    caution: float = Field(
        1.0, ge=0.01, le=1000, description="Divides every call's odds. Raise it for fewer false calls."
    )

    @model_validator(mode="before")
    @classmethod
    def _withdrawn(cls, given: Any) -> Any:
        for option in MOVED & set(given):
            raise ValueError(f"unmix.{option} is now calibration.{option}")
        for option in LEARNT & set(given):
            raise ValueError(f"unmix.{option} is now estimated from each sample: remove it, or set unmix.caution")
        return given
