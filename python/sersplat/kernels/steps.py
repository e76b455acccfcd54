"""The steps of `run`, and the options of each. Those of the baselines have the names and defaults of pybaselines."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from sersplat.kernels.options import Options


class Crop(Options):
    start: float | None = Field(None, description="The lowest shift in cm⁻¹; by default the spectra's own")
    stop: float | None = Field(None, description="The highest shift in cm⁻¹; by default the spectra's own")

    @model_validator(mode="after")
    def _ascends(self) -> Self:
        if self.start is not None and self.stop is not None and self.start >= self.stop:
            raise ValueError(f"start ({self.start:g}) must be below stop ({self.stop:g})")
        return self


class Resample(Crop):
    points: int | None = Field(
        None, ge=2, le=200_000, description="The number of shifts; by default as many as keep the mean step"
    )


class Despike(Options):
    threshold: float = Field(6.0, gt=0, description="A spike's least height, in standard deviations of the noise")


class Savgol(Options):
    window: int = Field(5, ge=1, le=200_000, description="The points in each local fit, an odd number")
    order: int = Field(2, ge=0, le=20, description="The order of the local polynomial, below the window")

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.window % 2 == 0 or self.window <= self.order:
            raise ValueError(f"window ({self.window}) must be odd and above order ({self.order})")
        return self


Rounds = Annotated[int, Field(ge=0, le=100_000, description="The most rounds after the first fit")]
Stiffness = Annotated[float, Field(ge=1e-6, le=1e100, description="The penalty on roughness: larger is stiffer")]


class _Iterative(Options):
    tol: float = Field(1e-3, ge=0, description="The relative change at which the rounds stop")


class _Whittaker(_Iterative):
    lam: Stiffness = 1e6
    diff_order: int = Field(2, ge=1, le=3, description="The order of the differences that are penalised")
    max_iter: Rounds = 50


class Modpoly(_Iterative):
    poly_order: int = Field(2, ge=0, le=31, description="The order of the polynomial")
    max_iter: Rounds = 250
    use_original: bool = Field(False, description="Clip the original spectrum each round, not the last clipped one")


class Asls(_Whittaker):
    p: float = Field(0.01, gt=0, lt=1, description="The weight of points above the baseline; others get 1 − p")


class Arpls(_Whittaker):
    lam: Stiffness = 1e5


class Airpls(_Whittaker):
    normalize_weights: bool = Field(False, description="Scale each round's weights to a maximum of 1")


class Power(Options):
    exponent: float = Field(1.5, gt=0, le=10, description="Above 1 stresses strong bands, below 1 weak ones")


STEPS: dict[str, type[Options]] = {
    "crop": Crop,
    "resample": Resample,
    "despike": Despike,
    "savgol": Savgol,
    "modpoly": Modpoly,
    "asls": Asls,
    "arpls": Arpls,
    "airpls": Airpls,
    "minmax": Options,
    "vector": Options,
    "snv": Options,
    "power": Power,
}
