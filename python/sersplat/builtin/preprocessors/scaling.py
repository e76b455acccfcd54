"""Preprocessors that give each spectrum a scale of its own."""

from pydantic import Field

from sersplat import plugin
from sersplat.builtin.preprocessors.fused import Fused


class _Scaling(Fused):
    rescales = True


class Minmax(_Scaling):
    """Scale each spectrum to the range 0 to 1."""

    name = "minmax"


class Vector(_Scaling):
    """Scale each spectrum to a Euclidean norm of 1."""

    name = "vector"


class Snv(_Scaling):
    """Scale each spectrum to a mean of 0 and a standard deviation of 1 (standard normal variate)."""

    name = "snv"


class Power(_Scaling):
    """Raise each intensity to a power, keeping its sign."""

    name = "power"

    class Options(plugin.Options):
        exponent: float = Field(1.5, gt=0, le=10, description="Above 1 stresses strong bands, below 1 weak ones")
