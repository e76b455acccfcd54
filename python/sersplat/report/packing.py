"""Data for the page, small and inert: JSON, deflated, in base64. `static/page.js` unpacks it when it is needed."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

# Steps over an array's range, by its key in a plotly trace: far finer than a screen shows.
LEVELS = {"x": 1 << 18, "y": 1 << 12, "z": 1 << 9}
_NESTED = (dict, list, np.ndarray)


def pack(value: Any) -> str:
    return _deflated(to_json(value, inf_nan_mode="null"))


def pack_arrays(value: Any) -> str:
    """As JSON, a zero byte, and the arrays' bytes. Floats are rounded to `LEVELS`; integers and lists stay exact."""
    tail, seen = bytearray(), dict[tuple[int, str], Any]()

    def encoded(item: Any, key: str) -> Any:
        if type(item) is dict:
            return {name: encoded(part, name) if type(part) in _NESTED else part for name, part in item.items()}
        if type(item) is list:
            return [encoded(part, key) if type(part) in _NESTED else part for part in item]
        if (id(item), key) not in seen:  # a chart's curves share their x
            seen[id(item), key] = _steps(item, key, tail)
        return seen[id(item), key]

    return _deflated(to_json(encoded(value, "y"), inf_nan_mode="null") + b"\0" + tail)


def _deflated(content: bytes) -> str:
    # The quickest level: the next ones take three times as long to save a tenth.
    return base64.b64encode(zlib.compress(content, 1)).decode()


def _steps(array: NDArray[Any], key: str, tail: bytearray) -> dict[str, Any]:
    """Whole steps from one value to the next, as 1, 2, 3, ... for 0, -1, 1, ... and 0 for a gap.

    All their lowest bytes come first, then the next, so that a smooth curve deflates to little.
    """
    known = np.isfinite(array).ravel()
    values = array.ravel()[known].astype(float)
    start, step = 0.0, 1.0
    if array.dtype.kind == "f" and len(values):
        start = float(values.min())
        step = (float(values.max()) - start) / LEVELS[key] or 1.0
    steps = np.rint((values - start) / step).astype(np.int32)
    steps[1:] -= steps[:-1].copy()
    codes = np.zeros(array.size, "<u4")
    codes[known] = ((steps << 1) ^ (steps >> 31)) + 1
    planes, at = -(-int(codes.max(initial=1)).bit_length() // 8), len(tail)
    tail += codes.view(np.uint8).reshape(-1, 4).T[:planes].tobytes()
    width = array.shape[1] if array.ndim == 2 else 0
    return {"start": start, "step": step, "at": at, "count": array.size, "planes": planes, "width": width}
