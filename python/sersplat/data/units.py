"""Converting amounts and settings between units. Pint is loaded only when two spellings differ."""

import re
import unicodedata
from functools import cache
from typing import Any

# A ratio's unit does not say what is divided by what, so the basis is read from its spelling.
_BASES = {
    "mass": r"wt\.?|w/w|m/m|mass|weight",
    "volume": r"vol\.?|v/v|volume|(?<=pp[mbt])v",
    "amount": r"mole?(?= ?(%|fraction))",
}
_PARTS = {"%": 1e-2, "‰": 1e-3, "ppm": 1e-6, "ppb": 1e-9, "ppt": 1e-12, "fraction": 1.0}
_DIMENSIONS = {"[mass]": "mass", "[length] ** 3": "volume", "[substance]": "amount"}


def unit_factor(given: str, wanted: str) -> float | None:
    """What a number in `given` is multiplied by to be in `wanted`; None if that takes a density or the like."""
    if _spelled(given) == _spelled(wanted):
        return 1.0
    one, other = _parsed(given), _parsed(wanted)
    if not one or not other or one[1] != other[1] or len({one[2], other[2]} - {""}) > 1:
        return None
    return float(f"{one[0] / other[0]:.12g}")


def whole(unit: str) -> float | None:
    """The amount of a pure substance, in a unit such as % or ppm that counts parts of a whole."""
    ratio = _ratio(_spelled(unit))
    return ratio and 1 / ratio[0]


def _spelled(unit: str) -> str:
    return unicodedata.normalize("NFKC", unit).replace("−", "-").strip()


def _ratio(unit: str) -> tuple[float, str] | None:
    basis = next((name for name, pattern in _BASES.items() if re.search(pattern, unit, re.IGNORECASE)), "")
    bare = re.sub(_BASES[basis], "", unit, flags=re.IGNORECASE) if basis else unit
    size = _PARTS.get(bare.strip(" ()-.").lower())
    return None if size is None else (size, basis)


@cache
def _parsed(given: str) -> tuple[float, str, str] | None:
    """The size in base units, the dimension, and for a ratio its basis if that is stated."""
    unit = _spelled(given)
    if ratio := _ratio(unit):
        return ratio[0], "dimensionless", ratio[1]
    unit = "g/dL" if re.fullmatch(r"% ?\(?w/v\)?|w/v ?%", unit) else re.sub(r"(?<=[a-zA-Z])-1\b", "**-1", unit)
    # Pint evaluates expressions, so it is given nothing but names, products and quotients.
    if not re.fullmatch(r"[^\W\d]+(( ?[/·*] ?| )(100 ?)?[^\W\d]+(\*\*-1)?){0,2}", unit) or len(unit) > 30:
        return None
    try:
        quantity = _registry()(re.sub(r"100 ?(\w+)", r"(100*\1)", unit)).to_base_units()
        top = _registry()(re.split(r"[/·* ]", unit)[0]).dimensionality
    except Exception:  # Pint has an error for each way in which text is no unit
        return None
    basis = _DIMENSIONS.get(str(top), "") if quantity.dimensionless else ""
    return float(quantity.magnitude), str(quantity.dimensionality), basis


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
