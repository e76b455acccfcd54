"""Preprocessors that subtract a baseline, with the options and defaults of pybaselines."""

from typing import Annotated

from pydantic import Field

from sersplat import plugin
from sersplat.builtin.preprocessors.fused import Fused

Rounds = Annotated[int, Field(ge=0, le=100_000, description="The most rounds after the first fit")]
Stiffness = Annotated[float, Field(ge=1e-6, le=1e100, description="The penalty on roughness: larger is stiffer")]


class _Iterative(plugin.Options):
    tol: float = Field(1e-3, ge=0, description="The relative change at which the rounds stop")


class _Whittaker(_Iterative):
    lam: Stiffness = 1e6
    diff_order: int = Field(2, ge=1, le=3, description="The order of the differences that are penalised")
    max_iter: Rounds = 50


class Modpoly(Fused):
    """Subtract a polynomial baseline, fitted again and again to the spectrum clipped by it."""

    name = "modpoly"

    class Options(_Iterative):
        poly_order: int = Field(2, ge=0, le=31, description="The order of the polynomial")
        max_iter: Rounds = 250
        use_original: bool = Field(False, description="Clip the original spectrum each round, not the last clipped one")


class Asls(Fused):
    """Subtract a baseline found by asymmetric least squares."""

    name = "asls"

    class Options(_Whittaker):
        p: float = Field(0.01, gt=0, lt=1, description="The weight of points above the baseline; others get 1 − p")


class Arpls(Fused):
    """Subtract a baseline found by asymmetrically reweighted penalised least squares."""

    name = "arpls"

    class Options(_Whittaker):
        lam: Stiffness = 1e5


class Airpls(Fused):
    """Subtract a baseline found by adaptive iteratively reweighted penalised least squares."""

    name = "airpls"

    class Options(_Whittaker):
        normalize_weights: bool = Field(False, description="Scale each round's weights to a maximum of 1")
