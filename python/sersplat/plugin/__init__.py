"""Everything that a plugin needs beyond `sersplat` and `sersplat.kernels`."""

from sersplat.data.evidence import FRACTION, Amounts, Calls, Evidence, Signals
from sersplat.data.explanation import Explanation, Fit
from sersplat.data.held_out import HeldOut
from sersplat.data.library import Library, name_key
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import MAX_POINTS, Bools, Floats, Spectra
from sersplat.data.units import unit_factor
from sersplat.errors import InputError, UsageError
from sersplat.events import progress, warn
from sersplat.kernels.options import Options
from sersplat.plugin.atomic import atomic_path
from sersplat.plugin.hooks import API_VERSION, Entry, hookimpl
from sersplat.plugin.intervals import Intervals, folds_of, recipes_of, student
from sersplat.plugin.kinds import Chain, Decision, Model, Preprocessor, Quantifier, Simulator, State
from sersplat.plugin.reader import Reader
from sersplat.plugin.training import Training

__all__ = [
    "API_VERSION",
    "FRACTION",
    "MAX_POINTS",
    "Amounts",
    "Bools",
    "Calls",
    "Chain",
    "Decision",
    "Entry",
    "Evidence",
    "Explanation",
    "Fit",
    "Floats",
    "HeldOut",
    "InputError",
    "Intervals",
    "Library",
    "Mixtures",
    "Model",
    "Options",
    "Preprocessor",
    "Quantifier",
    "Reader",
    "Signals",
    "Simulator",
    "Spectra",
    "State",
    "Training",
    "UsageError",
    "atomic_path",
    "folds_of",
    "hookimpl",
    "name_key",
    "progress",
    "recipes_of",
    "student",
    "unit_factor",
    "warn",
]
