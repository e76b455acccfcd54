"""What a result knows of the method that made it, whose class lies in a later layer."""

from pathlib import Path
from typing import Any, Protocol

from typing_extensions import TypeVar

from sersplat.data.explanation import Explanation, Fit
from sersplat.data.spectra import Bools, Spectra


class Origin(Protocol):
    @property
    def substances(self) -> list[str]: ...

    @property
    def inputs(self) -> tuple[Path, ...]: ...

    def decompose(self, spectra: Spectra, present: Bools) -> list[Fit]: ...

    def explain(self, spectra: Spectra) -> list[Explanation]: ...


MethodT = TypeVar("MethodT", bound=Origin, default=Any, covariant=True)
"""To a type checker, `analyze` returns a `Result[Method]`."""
