"""The functions of `sersplat`, over which the command line and the app are thin layers."""

from sersplat.api.analysis import analyze, discover, stream, train
from sersplat.api.preprocessing import preprocess, preprocessed
from sersplat.api.simulation import simulate

__all__ = ["analyze", "discover", "preprocess", "preprocessed", "simulate", "stream", "train"]
