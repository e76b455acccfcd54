"""Preprocessors that remove spikes and noise."""

from sersplat.builtin.preprocessors.fused import Fused
from sersplat.kernels import steps


class Despike(Fused):
    """Remove cosmic spikes up to four points wide, and leave bands alone. Use it before resampling."""

    name = "despike"
    Options = steps.Despike


class Savgol(Fused):
    """Smooth with a Savitzky–Golay filter."""

    name = "savgol"
    Options = steps.Savgol
