from collections.abc import Mapping
from typing import Any

from sersplat.kernels.arrays import Floats

def decide(prototypes: Floats, spectra: Floats, weights: Floats, evidence: Floats, rules: Mapping[str, Any]) -> Floats:
    """(N, K) log odds, positive for the substances called. All arrays are C-contiguous float64.

    Rows of `prototypes` beyond the K of `evidence` are background. `rules` has the fields of the kernel's `Rules`.
    """
