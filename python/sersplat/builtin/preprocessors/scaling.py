"""Preprocessors that give each spectrum a scale of its own."""

from sersplat.builtin.preprocessors.fused import Fused
from sersplat.kernels import steps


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
    Options = steps.Power
