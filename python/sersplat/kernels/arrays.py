"""Arrays of numbers, as the kernels take them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sersplat.errors import InputError

Floats = NDArray[np.floating[Any]]


def as_numbers(values: ArrayLike, what: str) -> Floats:
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise ValueError("they are complex")
        if array.dtype not in (np.float32, np.float64):
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of real numbers: {error}") from None
    return np.where(np.ma.getmaskarray(values), np.nan, array) if np.ma.isMaskedArray(values) else array
