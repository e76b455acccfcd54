"""Preprocessors that subtract a baseline, with the options and defaults of pybaselines."""

from sersplat.builtin.preprocessors.fused import Fused
from sersplat.kernels import steps


class Modpoly(Fused):
    """Subtract a polynomial baseline, fitted again and again to the spectrum clipped by it."""

    name = "modpoly"
    Options = steps.Modpoly


class Asls(Fused):
    """Subtract a baseline found by asymmetric least squares."""

    name = "asls"
    Options = steps.Asls


class Arpls(Fused):
    """Subtract a baseline found by asymmetrically reweighted penalised least squares."""

    name = "arpls"
    Options = steps.Arpls


class Airpls(Fused):
    """Subtract a baseline found by adaptive iteratively reweighted penalised least squares."""

    name = "airpls"
    Options = steps.Airpls
