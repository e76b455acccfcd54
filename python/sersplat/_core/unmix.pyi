from collections.abc import Mapping, Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["LAYERS", "STEP", "TUNING", "Grid", "References", "Scorer"]

_Rows = NDArray[np.floating[Any]]
_Doubles = NDArray[np.float64]
_Singles = NDArray[np.float32]

STEP: float
TUNING: dict[str, float]
LAYERS: list[tuple[str, int, int]]

@final
class Grid:
    def __new__(cls, start: float, points: int) -> Grid: ...
    @property
    def points(self) -> int: ...
    @property
    def levels(self) -> list[tuple[int, int]]: ...
    @property
    def places(self) -> list[float]: ...
    def resample(self, rows: _Rows, shifts: _Doubles) -> dict[str, Any]: ...
    def forward(self, rows: _Singles) -> _Singles: ...

@final
class Scorer:
    def __new__(cls, layers: Sequence[_Singles], changes: Mapping[str, float] = ...) -> Scorer: ...

@final
class References:
    def __new__(
        cls,
        grid: Grid,
        profiles: _Rows,
        spans: Sequence[tuple[int, ...]],
        gaps: Sequence[tuple[int, ...]],
        noise: _Singles,
        sizes: Sequence[float],
        groups: Sequence[int],
        variation: Mapping[int, tuple[int, _Singles, _Singles]],
    ) -> References: ...
    def in_range(self, start: int, end: int) -> _Singles: ...
    def analyze(
        self, rows: _Rows, shifts: _Doubles, scorer: Scorer, options: object, sets: Sequence[Sequence[int]] | None
    ) -> dict[str, Any]: ...
    def parts(
        self, rows: _Rows, shifts: _Doubles, set: Sequence[int]
    ) -> tuple[_Doubles, list[tuple[int, _Doubles]]] | None: ...
    def features(self, rows: _Rows, shifts: _Doubles) -> dict[str, Any]: ...
    def search(self, rows: _Rows, shifts: _Doubles, wanted: int) -> list[list[tuple[int, float, float]]]: ...
