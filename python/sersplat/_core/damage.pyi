from typing import Any

import numpy as np
from numpy.typing import NDArray

SATURATED: int
MISSING_VALUES: int
NO_SIGNAL: int

def screen(intensities: NDArray[np.floating[Any]]) -> tuple[NDArray[np.floating[Any]] | None, NDArray[np.uint8]]: ...
