"""Preprocessors that change the axis."""

from sersplat.builtin.preprocessors.fused import Fused
from sersplat.kernels import steps


class Crop(Fused):
    """Keep the points within a range of shifts."""

    name = "crop"
    Options = steps.Crop


class Resample(Fused):
    """Interpolate linearly onto evenly spaced shifts; those beyond the measured range are masked."""

    name = "resample"
    Options = steps.Resample
