"""A setting as a file spells it, to its one spelling and unit. docs/instruments.md gives the keys."""

import re
from collections.abc import Callable, Mapping

_MICRO = ("µ", "μ", "u", "micro")
_SECONDS = dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0) | {"min": 60, "h": 3600}
_SECONDS |= dict.fromkeys(("ms", "msec", "msecs", "millisec", "milliseconds"), 1e-3)
_SECONDS |= {micro + second: 1e-6 for micro in _MICRO for second in ("s", "sec", "secs", "seconds")}
_MICROMETRES = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6} | {micro + "m": 1.0 for micro in _MICRO}
_MICROMETRES |= {"micron": 1, "microns": 1}
_MILLIWATTS = {"mw": 1.0, "w": 1e3} | {micro + "w": 1e-3 for micro in _MICRO}

SCALES: dict[str, Mapping[str, float]] = {
    "exposure": _SECONDS,
    "time": _SECONDS,
    "laser": {"nm": 1},
    "accumulations": {"x": 1, "×": 1, "scans": 1, "times": 1},
    "dilution": {"x": 1, "×": 1},
    **dict.fromkeys(("x", "y", "z", "position"), _MICROMETRES),
}
"""For the metadata that has a set unit, what each other unit is in it."""

_NUMBER = r"[-+]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
# A remark may follow: `20000 (USB4A00428)`, `532nm_Edge`.
_LEADING = re.compile(rf"({_NUMBER})(?![0-9.,:/-])\s*[(\[]?(%|°?[^\W\d_]*)(.*)")
_NO_FILTER = ("none", "no", "no filter", "off", "open", "out", "---")
_UNSTATED = ("", "-", "?", "na", "n/a", "nan", "null", "unknown")


def quantity(text: str) -> tuple[float, str, str] | None:
    """The number that the text begins with, the word after it, and the rest."""
    found = _LEADING.fullmatch(text.strip())
    return (float(found[1].replace(",", ".")), found[2], found[3]) if found else None


def in_usual_unit(key: str, value: float, unit: str) -> float | None:
    """None if the unit is not one of the key's. Temperatures are in °C."""
    unit = unit.lower()
    if key == "temperature":
        degrees = {"c": value, "k": value - 273.15, "f": (value - 32) / 1.8}
        return degrees.get(unit.removeprefix("deg").lstrip("° ")[:1] or "c")
    scale = SCALES.get(key, {}).get(unit) if unit else 1
    # Rounded, so that 300 ms and 0.3 s are the same exposure.
    return None if scale is None else value if scale == 1 else float(f"{value * scale:.12g}")


def power(value: float, unit: str) -> tuple[float, str] | None:
    """In mW, in per cent, or as a level that need not be proportional to the power."""
    unit = unit.lower()
    if unit in _MILLIWATTS:
        return float(f"{value * _MILLIWATTS[unit]:.12g}"), "mW"
    return (value, "%") if unit in ("%", "percent", "pct") else (value, "level") if unit in ("", "level") else None


def laser_of(text: str, unit: str) -> float | None:
    """In nm, from such as `532nm_Edge`, `HeNe 632.8` or a wavenumber."""
    found = re.search(r"(?<![0-9.,])[0-9]{3,5}(?:[.,][0-9]+)?(?:[eE]\+?0+)?(?![0-9]|\s*mW)", text)
    value = leading[0] if (leading := quantity(text)) else float(found[0].replace(",", ".")) if found else 0
    if value >= 5000 and "cm" in (unit + text).lower():
        value = round(1e7 / value, 3)
    return value if 180 <= value <= 2000 else None


def spelled(key: str, text: str, unit: str = "") -> str | float:
    """A setting that is only compared. Empty if the text states none."""
    plain = " ".join(text.replace("_", " ").lower().split())
    return "" if plain in _UNSTATED else SPELLINGS[key](plain, unit.lower())


def _filter(text: str, unit: str) -> str | float:
    """The per cent transmitted, where the text tells it."""
    density = re.fullmatch(rf"o?d ?({_NUMBER})", f"od{text}" if unit == "od" and text[0].isdigit() else text)
    if density and 0 <= (value := float(density[1].replace(",", "."))) < 10:
        return float(f"{100 / 10**value:.2g}")
    found = quantity(text)
    if found and (found[1] or unit) in ("", "%", "percent", "pct") and not found[2] and 0 < found[0] <= 100:
        return found[0]
    return 100.0 if text in _NO_FILTER else text


def _objective(text: str, _: str) -> str:
    """The magnification first. The rest stays, since a long working distance gathers less light."""
    found = re.search(rf"(?<![a-z0-9.])(?:({_NUMBER}) ?(?:[x×]|$)|[x×] ?({_NUMBER}))", text)
    if not found or (found.start() and text[found.end() - 1].isdigit() and not found[2]):
        return text
    size = float((found[1] or found[2]).replace(",", "."))
    return " ".join([f"{size:g}x", *text[: found.start()].split(), *text[found.end() :].strip(",").split()])


def _grating(text: str, _: str) -> str:
    """The grooves alone, which is all that most files and people state."""
    found = re.search(r"([0-9]{2,4})(?:\.0*)? ?(?:gr?|grooves|l|ln|lines|t)? ?/ ?mm|^([0-9]{2,4})(?![0-9]| ?nm)", text)
    return f"{found[1] or found[2]} l/mm" if found else text


def _width(text: str, unit: str) -> str:
    """To the micrometre, since motors report where they stopped: 100.02."""
    found = quantity(text)
    size = in_usual_unit("x", found[0], found[1] or unit) if found and not found[2].strip(")]") else None
    return text if size is None else f"{size:.0f} µm"


def _gain(text: str, _: str) -> str:
    found = quantity(text)
    return f"{found[0]:.4g}" if found and found[1] in ("", "x") and not found[2] else text


SPELLINGS: dict[str, Callable[[str, str], str | float]] = {
    "filter": _filter,
    "objective": _objective,
    "grating": _grating,
    "slit": _width,
    "pinhole": _width,
    "detector_gain": _gain,
    "instrument": lambda text, _: text,
}
