"""What the labels of columns and the keys of notes mean."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from sersplat._core import reading as core
from sersplat.files.escaping import unescape

_KEYS = {
    "sample": r"samples?( ?(name|id))?",
    "substance": r"substances?( name)?|compound|analyte",
    "name": r"name|id|label|spectrum ?(name|id|number|no)|file ?name|title",
    "x": r"x|x ?pos(ition)?|(pos(ition)?|stage) ?x",
    "y": r"y|y ?pos(ition)?|(pos(ition)?|stage) ?y",
    "z": r"z|z ?pos(ition)?|(pos(ition)?|stage) ?z|depth",
    "time": r"time|elapsed( ?time)?",
    "position": r"position|distance",
    "temperature": r"temp(erature)?",
    "exposure": r"(ccd )?exposure( ?time)?|exposition|int[ei]gration( ?times?)?"
    r"|(acq(uisition)?|int|integ?|exp|collection|count|dwell) ?time"
    r"|(integrations|belichtungs)zeit|tiempo de integraci.n|temps d.(int.gration|exposition)",
    "accumulations": r"((number|no|num|nr|n) ?(of )?)?(acc(um(ulation)?)?s?|co ?add(ition)?s|scans)"
    r"|(number|no) of (exposures|acquisitions)|repetition ?count|repetitions|akkumulationen",
    "laser_power": r"(laser ?|excitation ?)?power( ?(level|setting)| at (the )?sample)?|(laser)?leistung",
    "laser_power_unit": r"(laser ?)?power units?",
    "filter": r"(nd ?|neutral density |laser )?filter|nd( transmission)?|attenuat(or|ion)",
    "objective": r"(microscope )?objective( (lens|name|magnification))?|magnification|objektiv",
    "grating": r"grating( ?(grooves|groove density|name))?|gitter",
    "slit": r"((entrance|input( side)?) )?slit( ?(width|size|opening))?",
    "pinhole": r"(confocal )?(pin ?)?hole( size)?",
    "detector_gain": r"((detector|camera|ccd|em|pre ?amp(lifier)?) ?)?gain( level)?",
    "instrument": r"(instrument|spectrometers?|device)( ?name)?|spectrometer/data system",
    "laser": r"laser( ?(wave ?length|line))?|(raman )?excitation( ?(wave ?length|line))?"
    r"|(source|ex|exc) wave ?length|laserwellenl.nge",
    "dilution": r"dilution( factor)?",
    "amount": r"amount|concentration|conc",
    "unit": r"units?",
}
_KEY = re.compile("|".join(f"(?P<{key}>{pattern})" for key, pattern in _KEYS.items()))

NAMES = ("sample", "substance", "name")
POSITIONS = ("x", "y", "z", "time", "position")
_BRACKETED = re.compile(r"(.*?\S)\s*(?:\(([^()]*)\)|\[([^\[\]]*)\])")
_FULL_WIDTH = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # as East Asian keyboards type them
_WIDE_BRACKETS = {wide: code for wide, code in _FULL_WIDTH.items() if chr(code) in "()[]"}
_TRAILING = re.compile(
    r"(.+?)(?:[ _/,]+| in )([muµμ]?s(?:ecs?)?|seconds|min|[muµμ]?W|%|percent|pct|[nuµμm]m|°?C|K)", re.IGNORECASE
)
_QUANTITY = re.compile(r"([-+]?[\d.,]*\d(?:[eE][-+]?\d+)?)\s*(?![eE][-+]?\d)([^\d\s.,:+\-][^,;]{0,15})")


def split_unit(label: str) -> tuple[str, str]:
    """`glucose (mol/L)` is glucose in mol/L."""
    found = _BRACKETED.fullmatch(label.translate(_WIDE_BRACKETS)) if len(label) < 300 else None
    return (
        (found[1], (found[2] or found[3] or "").strip().replace("\N{GREEK CAPITAL LETTER MU}", "µ"))
        if found
        else (label, "")
    )


def split_quantity(cell: str) -> tuple[str, str]:
    """`10 µM` is 10 in µM."""
    found = _QUANTITY.fullmatch(cell.translate(_FULL_WIDTH)) if len(cell) < 60 else None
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
    if known and known.lastgroup == "laser" and unit.lower() in ("mw", "w", "%"):
        return "laser_power", unit
    return (known.lastgroup or "", unit) if known else ("", "")


def is_blank(label: str) -> bool:
    """Also as pandas, NumPy and MATLAB label a column that has no label."""
    return label.strip("# ").lower() in ("", "nan") or label.startswith("Unnamed: ")


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    return cells[: next((len(cells) - back for back, cell in enumerate(reversed(cells)) if cell), 0)]


def unescaped(cells: list[str]) -> list[str]:
    return [unescape(cell) for cell in cells] if "'" in "".join(cells) else cells


def is_total(cell: str) -> bool:
    return bool(re.fullmatch(r"(?i)(grand )?totals?:?|sum", cell))


def are_words(cells: Sequence[str]) -> NDArray[np.bool_]:
    """Which cells are neither empty nor numbers, whatever the decimal mark."""
    return core.numbers(cells, ",", ".")[1] & core.numbers(cells, ",", ",")[1]


def take_names(columns: dict[str, list[str]]) -> list[str] | None:
    """Take out the column that names the spectra. `substance` and `label` also stay, since they name classes."""
    for wanted in NAMES:
        for label in columns:
            if key_of(label)[0] == wanted:
                return columns[label] if wanted == "substance" or words(label) == "label" else columns.pop(label)
    return None
