"""What is in a Raman or SERS sample, how much, how sure, and what is left unexplained."""

import pkgutil
from typing import TYPE_CHECKING, Any

from sersplat.data import backends

if TYPE_CHECKING:
    from sersplat.api import analyze as analyze
    from sersplat.api import discover as discover
    from sersplat.api import preprocess as preprocess
    from sersplat.api import simulate as simulate
    from sersplat.api import train as train
    from sersplat.data.discovery import Discovery as Discovery
    from sersplat.data.library import Library as Library
    from sersplat.data.limits import Limits as Limits
    from sersplat.data.mixtures import Mixtures as Mixtures
    from sersplat.data.mixtures import Truth as Truth
    from sersplat.data.result import Result as Result
    from sersplat.data.spectra import Spectra as Spectra
    from sersplat.errors import SersplatError as SersplatError
    from sersplat.evaluation import evaluate as evaluate
    from sersplat.events import listening as listening
    from sersplat.files.limits import read_limits as read_limits
    from sersplat.files.reading import read as read
    from sersplat.files.truth import read_truth as read_truth
    from sersplat.kernels import nnls as nnls
    from sersplat.kernels import set_threads as set_threads
    from sersplat.pipeline.estimate import estimate_library as estimate_library
    from sersplat.pipeline.method import Method as Method
    from sersplat.references.checks import check_library as check_library
    from sersplat.searching import search as search
    from sersplat.watching import watch as watch

# Imported on first use, so that `sersplat --help` loads nothing that it does not need.
_HOMES = {
    "Discovery": "data.discovery",
    "Library": "data.library",
    "Limits": "data.limits",
    "Method": "pipeline.method",
    "Mixtures": "data.mixtures",
    "Result": "data.result",
    "SersplatError": "errors",
    "Spectra": "data.spectra",
    "Truth": "data.mixtures",
    "analyze": "api",
    "check_library": "references.checks",
    "discover": "api",
    "estimate_library": "pipeline.estimate",
    "evaluate": "evaluation",
    "listening": "events",
    "nnls": "kernels",
    "preprocess": "api",
    "read": "files.reading",
    "read_limits": "files.limits",
    "read_truth": "files.truth",
    "search": "searching",
    "set_threads": "kernels",
    "simulate": "api",
    "train": "api",
    "watch": "watching",
}
__all__ = list(_HOMES)


def _readers() -> backends.Readers:
    from sersplat.files import objects

    return objects


def _reports() -> backends.Reports:
    from sersplat.report import objects

    return objects


backends.readers, backends.reports = _readers, _reports


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("sersplat")
    if name not in _HOMES:
        raise AttributeError(f"module 'sersplat' has no attribute {name!r}")
    return pkgutil.resolve_name(f"sersplat.{_HOMES[name]}:{name}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
