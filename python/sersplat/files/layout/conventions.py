"""What a file's notes state, read as their maker means them. docs/instruments.md gives the evidence for each rule."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, Literal

from sersplat.data.settings import SPELLINGS, in_usual_unit, laser_of, power, quantity, spelled
from sersplat.files.layout.labels import key_of, split_quantity, split_unit, words

Note = tuple[str, str]

_MODEL = re.compile(r"(instrument ?)?model( name)?")
_SERIAL = re.compile(r"(instrument ?|spectrometer ?)?serial ?(number|no)?|c code")
_BINNING = re.compile(r"(horizontal |x )?binning")
_INTENSITY_UNIT = re.compile(r"axisunit|(data|y|y ?axis|intensity|signal) ?(type|units?)")
_QUALIFIER = re.compile(r"enlighten version|integ unit|time multiply|wl|high gain mode")
PER_SECOND = re.compile(r"\b(c(ou)?nts?|cts) ?\(?(/|per) ?s(ec(ond)?)?\b|\bcps\b", re.IGNORECASE)


@lru_cache(maxsize=4096)
def is_setting(label: str) -> bool:
    """Whether `stated_settings` has any use for a note."""
    others = (_MODEL, _SERIAL, _BINNING, _INTENSITY_UNIT, _QUALIFIER)
    known = key_of(label)[0] not in ("", "sample", "substance", "name", "time", "position", "temperature")
    return known or any(pattern.fullmatch(_name(label)) for pattern in others)


def stated_settings(
    notes: Mapping[str, Any] | Iterable[tuple[str, Any]], accumulations: Literal["summed", "averaged"] | None = None
) -> dict[str, Any]:
    """The metadata that labelled values state: `{"Exposure (ms)": 500, "Objective": "x50"}`.

    A unit stands in the label or after the number. Labels that are not known, values of None, and the zeros that
    instruments write for what they do not know are left out. Give `accumulations` only if it is confirmed.
    """
    pairs = notes.items() if isinstance(notes, Mapping) else notes
    kept = tuple((label, str(value).strip()) for label, value in pairs if value is not None and is_setting(label))
    metadata = dict(_interpreted(kept))
    repeats = metadata.pop("accumulations", 1) if accumulations else 1
    if accumulations == "summed" and "exposure" in metadata:
        metadata["exposure"] = float(f"{metadata['exposure'] * repeats:.12g}")
    return metadata


def _name(label: str) -> str:
    return words(split_unit(label.strip(" #:="))[0])


# The files of a folder mostly state the same.
@lru_cache(maxsize=256)
def _interpreted(notes: tuple[Note, ...]) -> dict[str, Any]:
    named = {_name(label): text for label, text in reversed(notes) if text}
    by_key: dict[str, list[Note]] = {}
    for label, text in notes:
        key = "laser" if _name(label) == "wl" else key_of(label)[0]
        by_key.setdefault(key, []).extend([(label, text)] * bool(text))
    metadata: dict[str, Any] = {}
    for key, stated in by_key.items():
        values = (_value(key, key_of(label)[1], text) for label, text in stated)
        if (value := next((each for each in values if each is not None and each != ""), None)) is not None:
            metadata[key] = value
    metadata |= _exposure(by_key.get("exposure", []), named, notes, metadata.pop("accumulations", None))
    metadata |= _power(by_key.get("laser_power", []), by_key.get("laser_power_unit", []))
    metadata |= _amount(by_key.get("amount", []), named)
    joined = {"instrument": _instrument(metadata, named), "detector_gain": _gain(by_key, named)}
    return metadata | {key: text for key, text in joined.items() if text}


def _value(key: str, unit: str, text: str) -> Any:
    """Of the keys that one note settles."""
    if key in SPELLINGS:
        return spelled(key, text, unit)
    if key == "laser":
        return laser_of(text, unit)
    found = quantity(text) if key in ("x", "y", "z", "accumulations", "dilution") else None
    if not found or found[2].strip(")]") or (key not in "xyz" and found[0] <= 0):
        return None
    return in_usual_unit(key, found[0], found[1] or unit)


def _exposure(stated: list[Note], named: dict[str, str], notes: tuple[Note, ...], repeats: float | None) -> dict:
    metadata: dict[str, Any] = {}
    for label, text in stated:
        if not (found := quantity(text)) or not 0 < found[0] < 1e9:
            continue
        usual = "ms" if "enlighten version" in named else "s" if _name(label) == "exposition" else ""
        units = (found[1], key_of(label)[1], named.get("integ unit", ""), usual)
        if seconds := next(filter(None, (in_usual_unit("exposure", found[0], unit) for unit in units if unit)), None):
            metadata = {"exposure": seconds}
            break
        metadata.setdefault("exposure_setting", f"{found[0]:g}")
    # B&W Tek's multiplier lengthens the exposure.
    if "exposure" in metadata and (factor := quantity(named.get("time multiply", ""))) and factor[0] > 0:
        metadata["exposure"] *= factor[0]
    if metadata and any(PER_SECOND.search(text) for label, text in notes if _INTENSITY_UNIT.fullmatch(_name(label))):
        metadata = {"exposure": 1.0}
    return metadata | ({"accumulations": repeats} if repeats else {})


def _power(stated: list[Note], units: list[Note]) -> dict[str, Any]:
    powers = []
    for label, text in stated:
        if (found := quantity(text)) and 0 < found[0] < 1e9:
            given = found[1] or key_of(label)[1] or next((unit for _, unit in units), "")
            powers.append(power(found[0], given) or (found[0], "level"))
    best = min(powers, key=lambda each: ("mW", "%", "level").index(each[1]), default=())
    return dict(zip(("laser_power", "laser_power_unit"), best, strict=False))


def _amount(stated: list[Note], named: dict[str, str]) -> dict[str, Any]:
    for label, text in stated:
        number, unit = split_quantity(text)
        if (found := quantity(number)) and not any(found[1:]):
            unit = unit or key_of(label)[1] or named.get("unit", "")
            return {"amount": found[0]} | ({"unit": unit} if unit else {})
    return {}


def _instrument(metadata: dict[str, Any], named: dict[str, str]) -> str:
    """The model and the serial number."""
    model, serial = (
        next((str(spelled("instrument", text)) for name, text in named.items() if pattern.fullmatch(name)), "")
        for pattern in (_MODEL, _SERIAL)
    )
    model = model or metadata.get("instrument", "")
    return model if serial in model else f"{model} {serial}".strip()


def _gain(by_key: dict[str, list[Note]], named: dict[str, str]) -> str:
    """Everything that multiplies a pixel's counts."""
    parts = [str(spelled("detector_gain", text)) for _, text in by_key.get("detector_gain", [])]
    parts += ["high gain"] * (named.get("high gain mode", "").lower() == "true")
    parts += [f"binning {text}" for name, text in named.items() if _BINNING.fullmatch(name) and text not in "01"]
    return ", ".join(dict.fromkeys(filter(None, parts)))
