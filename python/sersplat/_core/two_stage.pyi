from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.floating[Any]]

def decide(
    prototypes: _Floats, spectra: _Floats, weights: _Floats, evidence: _Floats, rules: Mapping[str, Any]
) -> _Floats:
    """(N, K) log odds, positive for the substances called. All arrays are C-contiguous float64.

    Rows of `prototypes` beyond the K of `evidence` are background. `rules` has the fields of the kernel's `Rules`.
    """
