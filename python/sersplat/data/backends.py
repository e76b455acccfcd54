"""What the data types need from the layers above them, for methods such as `Library.read` and `Result.plot`.

The types know only these interfaces. `sersplat/__init__.py` says which modules fulfil them.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

FilePath: TypeAlias = str | PathLike[str]
PluginOptions: TypeAlias = Mapping[str, Mapping[str, Any]]


class Readers(Protocol):
    """Each returns the type that it names."""

    def read_frame(self, frame: pd.DataFrame) -> Any: ...

    def read_library(self, paths: Sequence[FilePath], laser: float | None, options: PluginOptions | None) -> Any: ...

    def read_mixtures(
        self, spectra: Sequence[FilePath], amounts: FilePath, laser: float | None, options: PluginOptions | None
    ) -> Any: ...

    def read_result(self, path: FilePath) -> Any: ...


class Reports(Protocol):
    """Each takes any of the data types that has such a method."""

    def save(self, value: object, path: Path, all: bool = False) -> None: ...

    def figure(self, value: object) -> Figure: ...

    def html(self, value: object) -> str: ...


# Functions, so that neither module is loaded until it is needed.
readers: Callable[[], Readers]
reports: Callable[[], Reports]
