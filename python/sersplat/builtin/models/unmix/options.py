"""The options of `unmix`."""

from typing import Any

from pydantic import Field, model_validator

from sersplat.plugin import Options


class UnmixOptions(Options):
    start: float | None = Field(None, description="Lowest shift fitted. Default: 100 cm⁻¹, clear of the laser line.")
    stop: float | None = Field(None, description="Highest shift fitted. Default: the library's.")
    unknown: float = Field(0.06, gt=0, description="The size of foreign bands, against all bands, that is flagged.")

    caution: float = Field(1.2, ge=0.1, le=100, description="Widens every variance. Raise it for fewer false calls.")
    substances: float = Field(2.5, gt=0, le=30, description="How many substances a sample is expected to hold.")
    trace: float = Field(0.04, ge=0, le=1, description="The share below which a substance is thought unlikely.")
    floor: float = Field(0.003, ge=1e-5, le=1, description="The least standard error of a share.")
    response: float = Field(0.05, ge=1e-4, le=3, description="Expected change of the log gain over 1000 cm⁻¹.")
    resolution: float = Field(
        0.12, ge=1e-4, le=3, description="Expected change of the log gain of the sharpest detail."
    )
    band_shift: float = Field(1.4, ge=0, le=20, description="Expected shift of one substance's bands, in cm⁻¹.")
    band_width: float = Field(1.2, ge=0, le=100, description="Expected change of half their variance, in cm⁻².")
    replicates: float = Field(3.0, ge=0, le=30, description="How many times further than replicates a sample strays.")
    leftover: float = Field(5.5, ge=3, description="Standard errors at which a leftover band is fitted.")

    @model_validator(mode="before")
    @classmethod
    def _moved(cls, given: Any) -> Any:
        for option in {"internal_standard", "internal_amount", "fractions"} & set(given):
            raise ValueError(f"unmix.{option} is now calibration.{option}")
        return given
