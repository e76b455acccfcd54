"""Tables of known amounts."""

from typing import Any

import numpy as np

from sersplat.data.mixtures import Truth
from sersplat.files.layout import read_columns


def read_truth(path: Any) -> Truth:
    columns = read_columns(path)
    samples = columns.pop("sample")
    return Truth(samples, list(columns), np.array(list(columns.values()), dtype=float).T)
