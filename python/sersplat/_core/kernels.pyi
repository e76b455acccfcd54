from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_THREADS: int

def run(
    intensities: NDArray[np.floating[Any]], shifts: NDArray[np.float64], steps: Sequence[tuple[str, dict[str, Any]]]
) -> tuple[NDArray[np.floating[Any]], NDArray[np.float64]]: ...
def nnls(
    references: NDArray[np.float64], intensities: NDArray[np.floating[Any]], subsets: NDArray[np.bool_] | None
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def set_threads(count: int) -> None: ...
def threads() -> int: ...
def simd_level() -> str: ...
