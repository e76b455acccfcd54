"""An axis as a file states it to Raman shifts, or a refusal."""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sersplat.data.spectra import MAX_POINTS
from sersplat.errors import InputError, UsageError
from sersplat.events import warn

Axis = NDArray[np.float64]

LASERS = (325, 355, 405, 442, 457, 473, 488, 514.5, 532, 561, 594, 632.8, 638, 660, 671, 785, 808, 830, 1064)
"""The usual laser lines, in nm, near which an axis without a unit is suspected of being wavelengths."""

_PER_EV = 8065.544
_UNITS = {
    "cm-1": re.compile(r"cm\W{0,3}[1¹]|cm⁻¹|1 ?/ ?cm|/cm\b|(per|inv\w*).?cm"),
    "nm": re.compile(r"(?<![a-z])nm(?![a-z])|nanomet"),
    "meV": re.compile(r"(?<![a-z])mev(?![a-z])"),
    "eV": re.compile(r"(?<![a-z])ev(?![a-z])"),
    "pixel": re.compile(r"pixel|channel|(?<![a-z])px(?![a-z])"),
    "shift": re.compile(r"shift|wave.?num|wellenzahl|(?<![a-z])wn(?![a-z])"),
    "wavelength": re.compile(r"wave.?len|wellenl|lambda|λ"),
}
_STATE = "If they are Raman shifts, say so in the file's header, or for a text file give --set text.unit=cm-1"


def unit_of(text: str) -> str:
    """The key of `_UNITS` that a label or a stated unit amounts to; empty if it names none."""
    lower = text.lower()
    return next((unit for unit, pattern in _UNITS.items() if pattern.search(lower)), "")


def check_laser(laser: float | None) -> None:
    if laser is not None and not 180 <= laser <= 2000:
        raise UsageError(f"the laser line must be in nm, from 180 to 2000, such as 785, not {laser:g}")


def laser_line(stated: Any, given: float | None) -> float | None:
    """The user's laser line in nm, else the file's, if that is one.

    The file's own figure is kept where the user's only rounds it: 0.2 nm is 3 cm⁻¹.
    """
    if not isinstance(stated, int | float | np.number) or not 180 <= stated <= 2000:
        return given
    return float(stated) if given is None or (given == round(given) and abs(given - stated) < 1) else given


def raman_shifts(axis: ArrayLike, unit: str = "", laser: float | None = None) -> Axis:
    """The axis in cm⁻¹ from the laser line, point for point. `unit` is as the file states it, if it does."""
    values, kind = np.asarray(axis, dtype=np.float64), unit_of(unit) if unit else ""
    if not 2 <= values.size <= MAX_POINTS:
        raise InputError(f"a spectrum needs 2 to {MAX_POINTS:,} points, not {values.size:,}")
    low, high = float(values.min()), float(values.max())
    if not np.isfinite(high - low):
        raise InputError("some values of its axis are missing or infinite: export it again")
    span = f"its axis, {low:g} to {high:g},"
    if kind == "pixel" and (values % 0.5).any():
        if low >= 0:
            raise InputError(f"{span} is labelled as pixels, though not in whole numbers. {_STATE}")
        warn("an axis labelled as pixels has negative and fractional values, so the label is ignored")
        kind = ""
    if kind == "pixel" or (not kind and is_count(values)):
        raise InputError(f"{span} counts pixels: export the spectrum with a calibrated axis. {_STATE}")
    if kind == "wavelength" and (low < 180 or high > 2600):
        kind = ""  # people head shifts with this word
    suspects = [] if kind else _lasers_behind(values, low, high, laser)
    if suspects and laser and laser not in suspects:
        raise InputError(f"{span} looks like wavelengths in nm, but not those of a {laser:g} nm laser. {_STATE}")
    if kind in ("nm", "wavelength") or suspects:
        shifts = _from_wavelengths(values, span, laser, kind)
    elif kind in ("eV", "meV"):
        shifts = values * (_PER_EV if kind == "eV" else _PER_EV / 1000)
    else:
        shifts = values
        if not kind and max(high, -low) < 50:
            raise InputError(f"{span} is too narrow for Raman shifts: check which column holds it. {_STATE}")
    if shifts is not values:
        low, high = float(shifts.min()), float(shifts.max())
    if low > 5000 and kind not in ("nm", "wavelength"):
        shifts = _from_absolute(shifts, span, laser)
    elif high > 15000 or low < -10000:
        raise InputError(f"{span} lies beyond any Raman shift: check its unit, its decimal mark and the laser line")
    if _is_peak_list(shifts):
        raise InputError(f"its {len(shifts)} scattered points are a list of peaks: export the whole spectrum")
    return shifts


def is_count(values: Axis) -> bool:
    """0, 1, 2, ... or 1, 2, 3, ..., either way, unless it ends where only a grid of shifts does, as at 3200."""
    first, last = sorted((values[0], values[-1]))
    if first not in (0, 1) or last - first != len(values) - 1 or (first == 0 and last > 1000 and last % 50 == 0):
        return False
    return bool((np.abs(np.diff(values)) == 1).all())


def _lasers_behind(values: Axis, low: float, high: float, laser: float | None) -> list[float]:
    """The lines whose Raman spectrum the axis could be in nm: near the line, and finer than shifts come."""
    if low < 180 or high > 1.7 * low:
        return []
    step = (high - low) / (len(values) - 1)

    def fits(line: float) -> bool:
        start, stop = 1e7 / line - 1e7 / low, 1e7 / line - 1e7 / high
        # Infrared detectors have few pixels, so their steps are as wide as those of shifts.
        infrared = line > 1000 and start > -300 and 1500 < stop < 3200 and step < 2 and step % 0.5 != 0
        return (step < 0.65 or infrared) and -1500 < start < 1300 and max(start + 500, 400) < stop < 5200

    return [line for line in (*LASERS, laser) if line and fits(line)]


def _from_wavelengths(values: Axis, span: str, laser: float | None, kind: str) -> Axis:
    if laser is None:
        what, other = ("is in nanometres", "") if kind == "nm" else ("looks like wavelengths in nm", f". {_STATE}")
        raise InputError(f"{span} {what}, and the file names no laser line: give it with --laser{other}")
    shifts = 1e7 / laser - 1e7 / np.maximum(values, 1)
    if shifts.max() < 0 or not -5000 < shifts.min() < 3500:
        raise InputError(f"{span} in nm is no Raman spectrum of a {laser:g} nm laser: check the laser line")
    if not kind:
        warn(f"an axis without a unit looks like wavelengths, and is converted with the laser line {laser:g} nm")
    return shifts


def _from_absolute(values: Axis, span: str, laser: float | None) -> Axis:
    if laser is None:
        raise InputError(f"{span} holds absolute wavenumbers or energies, not shifts: give the laser line with --laser")
    shifts = 1e7 / laser - values
    if shifts.max() < 0 or not -5000 < shifts.min() < 3500:
        raise InputError(f"{span} is no Raman spectrum of a {laser:g} nm laser: check its unit and the laser line")
    return shifts


def _is_peak_list(shifts: Axis) -> bool:
    """Few points, far apart, at irregular steps."""
    if len(shifts) > 300:
        return False
    steps = np.diff(np.unique(shifts))
    if len(steps) < 2:
        return bool(steps.sum() > 100)
    return bool(np.median(steps) > 8 and np.median(np.abs(np.diff(np.log(steps)))) > 0.2)
