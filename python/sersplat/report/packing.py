"""Data for the page, small and inert: JSON, deflated, in base64. `static/page.js` unpacks it when it is needed."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

# Steps over an array's range, by its key in a plotly trace: far finer than a screen shows.
LEVELS = {"x": 1 << 18, "y": 1 << 12, "z": 1 << 9}


def pack(value: Any) -> str:
    return base64.b64encode(zlib.compress(to_json(value, inf_nan_mode="null"))).decode()


def pack_arrays(value: Any) -> str:
    """Arrays of floats are rounded to `LEVELS`; arrays of integers and lists stay exact."""
    return pack(_encoded(value, "y"))


def _encoded(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return {name: _encoded(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_encoded(item, key) for item in value]
    return _steps(value, key) if isinstance(value, np.ndarray) else value


def _steps(array: NDArray[Any], key: str) -> dict[str, Any]:
    """As whole steps from one value to the next, which for a smooth curve deflate to little. A gap is null."""
    known = np.isfinite(array).ravel()
    values = array.ravel()[known].astype(float)
    start, step = 0.0, 1.0
    if array.dtype.kind == "f" and len(values):
        start, step = float(values.min()), float(np.ptp(values)) / LEVELS[key] or 1.0
    steps: NDArray[Any] = np.diff(np.rint((values - start) / step).astype(np.int64), prepend=0)
    if not known.all():
        filled = np.full(array.size, None)
        filled[known] = steps
        steps = filled
    return {"start": start, "step": step, "steps": steps.tolist(), "width": array.shape[1] if array.ndim == 2 else 0}
