"""The pluggy hooks, one per kind, by which packages announce their plugins."""

from dataclasses import KW_ONLY, dataclass

import pluggy

API_VERSION = 2
OLDEST_API = 1

hookimpl = pluggy.HookimplMarker("sersplat")
hookspec = pluggy.HookspecMarker("sersplat")


@dataclass(frozen=True)
class Entry:
    """One plugin, not yet imported.

    Attributes:
        target: Its class as `package.module:Class`, imported on first use.
        api: The plugin API that it was written for. Write the number, not `API_VERSION`.
        suffixes: For a reader, glob patterns of the file endings that it takes, such as `.csv` or `.[0-9]`.
    """

    name: str
    target: str
    _: KW_ONLY
    api: int
    suffixes: tuple[str, ...] = ()


@hookspec
def sersplat_readers() -> list[Entry]:
    """Classes that follow `Reader`."""
    return []


@hookspec
def sersplat_preprocessors() -> list[Entry]:
    """Classes that follow `Preprocessor`."""
    return []


@hookspec
def sersplat_simulators() -> list[Entry]:
    """Classes that follow `Simulator`."""
    return []


@hookspec
def sersplat_models() -> list[Entry]:
    """Classes that follow `Model`."""
    return []


@hookspec
def sersplat_decisions() -> list[Entry]:
    """Classes that follow `Decision`."""
    return []


@hookspec
def sersplat_quantifiers() -> list[Entry]:
    """Classes that follow `Quantifier`."""
    return []
