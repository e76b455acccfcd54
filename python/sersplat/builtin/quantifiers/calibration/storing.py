"""A calibration's nested records as a plugin's state, and back."""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from sersplat.builtin.quantifiers.calibration.blend import Blend
from sersplat.builtin.quantifiers.calibration.gain import Gain
from sersplat.builtin.quantifiers.calibration.learnt import Learnt
from sersplat.builtin.quantifiers.calibration.novelty import Novelty
from sersplat.builtin.quantifiers.calibration.responses import Response, ResponseForm
from sersplat.builtin.quantifiers.calibration.ridge import Ridge, RidgeForm
from sersplat.builtin.quantifiers.calibration.rigid import Rigid
from sersplat.builtin.quantifiers.calibration.views import Grid
from sersplat.plugin import HeldOut, Intervals

# A method file can name these and nothing else.
KINDS = Blend, Gain, Grid, HeldOut, Intervals, Learnt, Novelty, Response, ResponseForm, Ridge, RidgeForm, Rigid
RECORDS = {kind.__name__: kind for kind in KINDS}


def packed(value: Any, tensors: dict[str, Any]) -> Any:
    """As JSON, with the arrays moved to `tensors`."""
    if isinstance(value, np.ndarray):
        tensors[key := str(len(tensors))] = np.array(value, order="C")
        return {"tensor": key}
    if type(value) in KINDS:
        parts = (
            {each.name: getattr(value, each.name) for each in fields(value)} if is_dataclass(value) else value._asdict()
        )
        return {"record": type(value).__name__, "items": {key: packed(part, tensors) for key, part in parts.items()}}
    if isinstance(value, dict):
        return {"items": {key: packed(part, tensors) for key, part in value.items()}}
    return [packed(part, tensors) for part in value] if isinstance(value, list | tuple) else value


def unpacked(value: Any, tensors: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [unpacked(part, tensors) for part in value]
    if not isinstance(value, dict):
        return value
    if "tensor" in value:
        return tensors[value["tensor"]]
    items = {key: unpacked(part, tensors) for key, part in value["items"].items()}
    return RECORDS[value["record"]](**items) if "record" in value else items
