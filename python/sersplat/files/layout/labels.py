"""What the labels of columns and the keys of notes mean."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat._core import reading as core
from sersplat.errors import InputError
from sersplat.files.escaping import unescape

_KEYS = {
    "sample": r"samples?( ?(name|id))?",
    "substance": r"substances?( name)?|compound|analyte",
    "name": r"name|id|label|spectrum ?(name|id|number|no)|file ?name|title",
    "x": r"x|x ?pos(ition)?|(pos(ition)?|stage) ?x",
    "y": r"y|y ?pos(ition)?|(pos(ition)?|stage) ?y",
    "z": r"z|z ?pos(ition)?|(pos(ition)?|stage) ?z|depth",
    "time": r"time|elapsed( time)?",
    "position": r"position|distance",
    "exposure": r"exposure( ?time)?|int[ei]gration ?times?|acq(uisition)? time",
    "laser_power": r"laser ?power( ?level)?",
    "laser": r"laser( ?(wavelength|line))?|(raman )?excitation( ?wavelength)?",
    "dilution": r"dilution( factor)?",
    "amount": r"amount|concentration|conc",
    "unit": r"units?",
}
_KEY = re.compile("|".join(f"(?P<{key}>{pattern})" for key, pattern in _KEYS.items()))
_SECONDS = {"s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 1e-3, "msec": 1e-3, "µs": 1e-6, "us": 1e-6, "usec": 1e-6}
_SECONDS |= {"μs": 1e-6, "min": 60, "h": 3600}
SCALES: dict[str, Mapping[str, float]] = {
    "exposure": _SECONDS,
    "time": _SECONDS,
    "laser_power": {"mw": 1, "w": 1000, "µw": 1e-3, "μw": 1e-3, "uw": 1e-3, "%": 1},
    "laser": {"nm": 1},
}
"""For the metadata that has a set unit, what each other unit is in it."""

NAMES = ("sample", "substance", "name")
POSITIONS = ("x", "y", "z", "time", "position")
_SCALING = ("exposure", "laser_power", "dilution", "amount")
_BRACKETED = re.compile(r"(.*?\S)\s*(?:\(([^()]*)\)|\[([^\[\]]*)\])")
_TRAILING = re.compile(r"(.+?)[ _/]+(s|ms|sec|min|mW|%|nm|[uµμ]m|mm)", re.IGNORECASE)
_QUANTITY = re.compile(r"([-+]?[\d.,]*\d(?:[eE][-+]?\d+)?)\s*(?![eE][-+]?\d)([^\d\s.,:+\-][^,;]{0,15})")


def split_unit(label: str) -> tuple[str, str]:
    """`glucose (mol/L)` is glucose in mol/L."""
    found = _BRACKETED.fullmatch(label) if len(label) < 300 else None
    return (found[1], (found[2] or found[3] or "").strip()) if found else (label, "")


def split_quantity(cell: str) -> tuple[str, str]:
    """`10 µM` is 10 in µM."""
    found = _QUANTITY.fullmatch(cell) if len(cell) < 60 else None
    return (found[1], found[2]) if found else (cell, "")


def words(label: str) -> str:
    return " ".join(re.sub(r"[_.#:=\-]", " ", label).lower().split())


@lru_cache(maxsize=4096)
def key_of(label: str) -> tuple[str, str]:
    """The well-known metadata that a label names, if any, and the unit that it gives."""
    name, unit = split_unit(label.strip(" #:="))
    if not unit and len(name) < 60 and (found := _TRAILING.fullmatch(name)):
        name, unit = found.groups()
    known = _KEY.fullmatch(words(name))
    return (known.lastgroup or "", unit) if known else ("", "")


def is_blank(label: str) -> bool:
    """Also as pandas, NumPy and MATLAB label a column that has no label."""
    return label.strip("# ").lower() in ("", "nan") or label.startswith("Unnamed: ")


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    return cells[: next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell), 0)]


def unescaped(cells: list[str]) -> list[str]:
    return [unescape(cell) for cell in cells] if "'" in "".join(cells) else cells


def are_words(cells: Sequence[str]) -> NDArray[np.bool_]:
    """Which cells are neither empty nor numbers, whatever the decimal mark."""
    return core.numbers(cells, ",", ".")[1] & core.numbers(cells, ",", ",")[1]


def position_keys(count: int) -> list[str]:
    """For unlabelled numbers in front of spectra. One alone may be a time, a depth or a place on a line."""
    return ["position"] if count == 1 else [*"xyz", *(f"position {n + 1}" for n in range(3, count))][:count]


def take_names(columns: dict[str, list[str]]) -> list[str] | None:
    """Take out the column that names the spectra. `substance` and `label` also stay, since they name classes."""
    for wanted in NAMES:
        for label in columns:
            if key_of(label)[0] == wanted:
                return columns[label] if wanted == "substance" or words(label) == "label" else columns.pop(label)
    return None


def metadata_columns(
    columns: Mapping[str, Sequence[str]], separator: str = ",", mark: str | None = None
) -> dict[str, NDArray[Any]]:
    """Well-known columns under their usual keys and as numbers in their usual units. The others stay text."""
    metadata: dict[str, NDArray[Any]] = {}
    for label, cells in columns.items():
        key, unit = key_of(label)
        taken = key != label and (key in columns or key in metadata)
        if key in ("substance", "unit") and not taken:
            label = key
        elif key and key not in NAMES and not taken:
            quantities = _quantities(key, unit, cells, separator, mark)
            if not isinstance(quantities, str):
                metadata[key], units = quantities
                if key == "amount" and any(units) and not any(key_of(other)[0] == "unit" for other in columns):
                    metadata["unit"] = np.array(units, dtype=object)
                continue
            if key in _SCALING and (key != "amount" or words(split_unit(label)[0]) == key):
                raise InputError(f"the column {label!r} holds {quantities!r}: write a plain number, or nothing")
        metadata[label] = np.array(cells, dtype=object)
    return metadata


def _quantities(
    key: str, unit: str, cells: Sequence[str], separator: str, mark: str | None
) -> tuple[NDArray[np.float64], list[str]] | str:
    """The values with their units, or the first cell that is no quantity."""
    values, is_text = core.numbers(cells, separator, mark)
    units = [unit] * len(cells)
    if is_text.any():
        parts = [split_quantity(cell) if text else (cell, "") for cell, text in zip(cells, is_text, strict=True)]
        values, is_text = core.numbers([number for number, _ in parts], separator, None)
        units = [own or unit for _, own in parts]
        if is_text.any() or key not in (*SCALES, "amount"):
            return cells[int(is_text.argmax())]
    if key in SCALES and any(units):
        scales = [SCALES[key].get(each.lower()) if each else 1 for each in units]
        if None in scales:
            return f"{values[scales.index(None)]:g} {units[scales.index(None)]}"
        values = values * np.array(scales)
    return values, units
