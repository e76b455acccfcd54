"""Figures and flags in words, the same in the terminal, a notebook and the report."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from sersplat.files.escaping import printable

FLAGS = {
    "unknown": "Part of the signal comes from something that the library lacks. The leftover bands point to it.",
    "ambiguous": "Another substance of the library fits about as well, so either could be the one present.",
    "crowded": "The sample holds more substances than one fit can take, so weaker ones may be missing from the answer.",
    "unconfirmed": "The model called this substance, but a fit of the spectrum finds no sign of it.",
    "no_signal": "The spectrum is empty, flat or only noise. It does not show that the sample is clean.",
    "saturated": "The detector was saturated. Those points were left out: measure again with less exposure.",
    "missing_values": "Some points of the spectrum were missing. The others were used.",
    "partial_range": "The spectrum covers only part of the range that the network was trained on.",
    "out_of_range": "The spectrum covers too little of a substance's bands to look for it.",
    "uneven": "Some spot holds far more than the group's mean. `spot_high` is the most in one spot.",
    "unlike_standards": "The spectrum is unlike any of the standards, so its amounts may be off by more than stated.",
    "inferred": "Too weak to be identified in this spectrum. The calibration alone shows that it is there.",
    "extrapolated": "The amount lies outside the range of the references or standards, so it is less sure.",
    "above_range": "The amount is above the highest calibrant, where the response may level off. Dilute the sample.",
    "below_loq": "The amount is under the limit of quantitation, ten standard deviations. Go by the interval.",
    "competition": "Other substances compete with this one for the surface, which widens its interval.",
    "amounts_withheld": "No amounts are given, because the sample is not on the same scale as the references.",
}


class Table(NamedTuple):
    """Cells are text. The columns named in `numeric` are set to the right."""

    title: str
    header: list[str]
    rows: list[list[str]]
    numeric: tuple[str, ...] = ()
    note: str = ""


def plain(value: object, longest: int = 300) -> str:
    """A user's text, of bounded length and with control characters spelled out."""
    text = f"{value:.8g}" if isinstance(value, float) else str(value)
    half = longest // 2
    return printable(text if len(text) <= longest else f"{text[:half]}…{text[-half:]}")


def meaning(flag: str) -> str:
    return FLAGS.get(flag, "Raised by a plugin: see its documentation.")


def by_gravity(flags: Iterable[str]) -> list[str]:
    order = list(FLAGS)
    return sorted(flags, key=lambda flag: (order.index(flag) if flag in FLAGS else len(order), flag))


def chance(probability: float) -> str:
    """Never 0 or 1, which no spectrum can prove."""
    if math.isnan(probability):
        return ""
    return ">0.99" if probability > 0.99 else "<0.01" if probability < 0.01 else f"{probability:.2f}"


def percent(fraction: float) -> str:
    if not math.isfinite(fraction):
        return ""
    if 0 < fraction < 0.001:
        return "<0.1%"
    if 0.999 < fraction < 1:
        return ">99.9%"
    return f"{fraction:.1%}" if 0 < fraction < 0.0995 or 0.99 < fraction < 1 else f"{fraction:.0%}"


def number(value: float, digits: int = 3) -> str:
    """So many significant digits, with an exponent only where the zeros would be hard to count."""
    if 1e-4 <= value < 9.5:  # the commonest case, four times as fast
        return f"{value:#.{digits}g}".rstrip(".")
    if not math.isfinite(value):
        return "" if math.isnan(value) else str(value).replace("inf", "∞")
    if value == 0:
        return "0"
    scientific = f"{value:.{digits - 1}e}"
    power = int(scientific.partition("e")[2])
    return f"{float(scientific):.{max(digits - 1 - power, 0)}f}" if -4 <= power < 6 else scientific


def quantity(value: float, unit: str, digits: int = 3) -> str:
    return "" if math.isnan(value) else f"{number(value, digits)} {unit}".rstrip()


def stated(value: float, unit: str) -> str:
    """A figure that the user gave, in all its digits."""
    return plain(f"{value:.12g} {unit}".rstrip())


def bound(value: float, unit: str) -> str:
    """An upper bound in two digits, rounded up so that it still holds."""
    if 0 < value < math.inf:
        step = 10.0 ** (math.floor(math.log10(value)) - 1)
        value = math.ceil(value / step - 1e-9) * step
    return quantity(value, unit, 2)


def span(low: float, high: float) -> str:
    return "" if math.isnan(low) or math.isnan(high) else f"{number(low)}–{number(high)}"


def bands(shifts: Iterable[float]) -> str:
    return ", ".join(f"{shift:.0f}" for shift in shifts)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: list[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def simulation_notice(simulated: int, samples: int) -> str:
    if not simulated:
        return ""
    which = "these spectra were" if simulated == samples else f"{simulated:,} of these {samples:,} spectra were"
    return f"Simulated data: {which} computed, not measured."
