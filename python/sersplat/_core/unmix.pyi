from collections.abc import Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["STEP", "Layout", "References"]

_Doubles = NDArray[np.float64]
_Singles = NDArray[np.float32]

STEP: float

@final
class Layout:
    def __new__(cls, start: float, points: int) -> Layout: ...
    @property
    def levels(self) -> list[tuple[int, int]]: ...
    @property
    def bands(self) -> tuple[int, int]: ...
    def observe(self, rows: _Doubles, shifts: _Doubles) -> tuple[_Doubles, _Singles]: ...
    def transform(self, rows: _Singles, inverse: bool) -> _Singles: ...

@final
class References:
    def __new__(cls, layout: Layout, tables: Sequence[_Singles], mode_starts: Sequence[int]) -> References: ...
    def analyze(
        self, rows: NDArray[np.floating[Any]], shifts: _Doubles, options: object, present: NDArray[np.bool_] | None
    ) -> dict[str, Any]: ...
    def parts(
        self, row: _Doubles, shifts: _Doubles, options: object, substances: Sequence[int]
    ) -> tuple[_Doubles, _Doubles, _Doubles]: ...
