"""The lines of `key: value` that instruments write above a table."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sersplat.files.layout.labels import SCALES, key_of, split_quantity, words

MAX_LINES = 2000

# Only lines with one of these words are worth taking apart.
_NOTE = re.compile(
    r"laser|excit|expos|gration|"
    r"acq[^u]|acquis|accum|multiply|dilut|amount|conc|unit|xaxis|axistype|pos|^\W*[xyz] ?[(\[]",
    re.IGNORECASE,
)
_KEY_VALUE = re.compile(r'[\s#"]*([^=:;,\t"]{1,60})[=:;,\t"\s]*[=:;,\t][\s"]*(.{1,80}?)[=:;,\t"\s]*')
_AXIS_UNIT = re.compile(r"x ?units?|x ?axis ?(unit|mode)?|spectral units?|calibration type")
_NOTED = ("x", "y", "z", "exposure", "laser_power", "laser", "dilution", "amount")


def read_notes(lines: Sequence[str]) -> tuple[dict[str, Any], str]:
    """The metadata that the lines state, and the axis's unit if they state it."""
    notes = tuple(filter(None, map(_note, (line for line in lines[:MAX_LINES] if len(line) < 400))))
    return _interpreted(notes, "ENLIGHTEN" in lines[0]) if notes else ({}, "")


# The files of a folder differ in few lines, and mostly in none that matters here.
@lru_cache(maxsize=1024)
def _note(line: str) -> tuple[str, str] | None:
    found = _KEY_VALUE.fullmatch(line) if _NOTE.search(line) else None
    return (found[1].strip(), found[2]) if found else None


@lru_cache(maxsize=64)
def _interpreted(notes: tuple[tuple[str, str], ...], wasatch: bool) -> tuple[dict[str, Any], str]:
    stated: dict[str, str] = {}
    for label, text in notes:
        stated.setdefault(label, text)
    # Wasatch's ENLIGHTEN gives milliseconds without saying so. Elsewhere a time without a unit is no use.
    usual = {"exposure": "ms" if wasatch else "?"}
    metadata: dict[str, Any] = {}
    for label, text in stated.items():
        key, unit = key_of(label)
        number, own_unit = split_quantity(text)
        unit, value = own_unit or unit or usual.get(key, ""), _number(number)
        scale = SCALES[key].get(unit.lower()) if key in SCALES and unit else 1
        if key not in _NOTED or key in metadata or None in (value, scale):
            continue
        if key in ("x", "y", "z", "amount") or value > 0:
            metadata[key] = value * scale
            if key == "amount" and unit:
                metadata["unit"] = unit
    plain = {words(label): text for label, text in stated.items()}
    if "amount" in metadata and "unit" in plain:
        metadata.setdefault("unit", plain["unit"])
    # B&W Tek lengthens its exposure and Andor sums them. The others average, which leaves the scale alone.
    repeats = plain.get("number of accumulations" if "exposure time (secs)" in plain else "time multiply", "")
    if "exposure" in metadata:
        metadata["exposure"] *= _number(repeats) or 1
    return metadata, _axis_unit(plain)


def _axis_unit(notes: dict[str, str]) -> str:
    # Horiba lists its axes, each with a type and a unit.
    spectral = [key.replace("type", "unit") for key, text in notes.items() if "axistype" in key and text == "Spectr"]
    return " ".join(text for key, text in notes.items() if key in spectral or _AXIS_UNIT.fullmatch(key))


def _number(text: str) -> Any:
    return (
        float(text.replace(",", ".")) if re.fullmatch(r"[-+]?[0-9]+([.,][0-9]*)?([eE][-+]?[0-9]{1,2})?", text) else None
    )
