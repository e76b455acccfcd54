"""Numbers that only rise or only fall. They are an axis, whatever their label: no measured spectrum does that."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.files.axes import Axis, laser_line

MIN_POINTS = 16
MOST_STRETCH = 6
"""How much an axis's step changes from end to end. A noise-free background changes more."""

ONLY_AN_AXIS = "only rises or only falls, so it is an axis and no spectrum"


def is_ramp(values: NDArray[Any]) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    if len(steps) < MIN_POINTS - 1 or not ((steps >= 0).all() or (steps <= 0).all()):
        return False
    typical = [np.median(part) for part in np.array_split(np.abs(steps), 4)]
    return bool(max(typical) < MOST_STRETCH * min(typical))


def ramp_rows(values: NDArray[Any]) -> list[int]:
    """A dozen points of each row clear nearly all of them."""
    if values.shape[1] < MIN_POINTS:
        return []
    with np.errstate(invalid="ignore"):
        steps = np.diff(values[:, :: values.shape[1] // 12])
    suspects = np.flatnonzero((steps > 0).any(axis=1) != (steps < 0).any(axis=1))
    return [row for row in suspects.tolist() if is_ramp(values[row])]


def shifts_among(ramps: Sequence[Axis]) -> tuple[int, str]:
    """Which of one axis's unlabelled forms (pixels, nm, absolute wavenumbers, shifts) to take, and its unit if told."""
    calibrated = [place for place, ramp in enumerate(ramps) if not _counts(ramp)] or [0]
    for place in calibrated:
        if any(_are_shifts_of(ramps[place], ramps[other]) for other in calibrated if other != place):
            return place, "cm-1"
    near = [place for place in calibrated if np.nanmin(ramps[place]) < 5000] or calibrated
    reciprocal = any(_are_alike(ramps[near[0]] * ramps[other] / 1e7, 1, 1e-3) for other in calibrated)
    return near[0], "nm" if reciprocal and len(near) < len(calibrated) else ""


def _counts(ramp: Axis) -> bool:
    known = ramp[np.isfinite(ramp)]
    return bool((np.abs(np.diff(known)) == 1).all() and known[0] % 1 == 0 and 0 <= known.min() < 100)


def _are_shifts_of(shifts: Axis, other: Axis) -> bool:
    """Shifts and absolute wavenumbers add up to the laser line."""
    if not np.nanmin(other) >= 180 or np.nanmin(shifts) >= 5000:
        return False
    lines = shifts + (other if np.nanmin(other) > 5000 else 1e7 / other)
    line = float(np.nanmedian(lines)) if np.isfinite(lines).any() else 0
    slack = 0.01 * (np.nanmax(shifts) - np.nanmin(shifts))
    return line > 0 and laser_line(1e7 / line, None) is not None and _are_alike(lines, line, slack)


def _are_alike(values: Axis, value: float, slack: float) -> bool:
    return bool(np.isfinite(values).any() and np.nanmax(np.abs(values - value)) < slack)
