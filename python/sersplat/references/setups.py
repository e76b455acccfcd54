"""Which references were measured alike, and which of them a substance's amounts go by."""

import numpy as np
from numpy.typing import NDArray

from sersplat.condition.acquisition import SAME_LASER, positive
from sersplat.data import units
from sersplat.data.library import Library, name_key
from sersplat.data.spectra import Floats, Spectra

TOLD_BY = ("form", "instrument", "grating")
SAME_STEP = 1.1
"""One instrument's axis changes far less from one calibration to the next."""
SAME_RANGE = 0.7
"""The share of their joint range that two spectra both cover."""


def setups(parts: list[Spectra]) -> NDArray[np.intp]:
    """A number for each spectrum, equal where their axes and what they state of their instrument and form agree."""
    firsts: list[tuple[tuple, Floats]] = []
    numbers = []
    for part in parts:
        lasers = positive(part.metadata, "laser")
        lasers = np.full(len(part), np.nan) if lasers is None else lasers
        columns = [part.metadata[key].tolist() if key in part.metadata else [""] * len(part) for key in TOLD_BY]
        stated = [(laser, *map(_word, cells)) for laser, *cells in zip(np.nan_to_num(lasers), *columns, strict=True)]
        axis, own = np.array([part.shifts[0], part.shifts[-1], np.median(np.diff(part.shifts))]), {}
        for told in dict.fromkeys(stated):
            alike = (_agree(told, other) and _same_axis(axis, theirs) for other, theirs in firsts)
            own[told] = next((number for number, same in enumerate(alike) if same), len(firsts))
            firsts += [(told, axis)] * (own[told] == len(firsts))
        numbers += [own[told] for told in stated]
    return np.array(numbers, np.intp)


def _word(cell: object) -> str:
    return name_key(str(cell)) if cell == cell else ""


def _agree(one: tuple, other: tuple) -> bool:
    """What only one side states is taken to agree, but for a form."""
    (laser, form, *parts), (their_laser, their_form, *theirs) = one, other
    same_laser = not (laser and their_laser) or abs(laser - their_laser) <= SAME_LASER
    return (
        same_laser and form == their_form and all(a == b or not (a and b) for a, b in zip(parts, theirs, strict=True))
    )


def _same_axis(one: Floats, other: Floats) -> bool:
    low, high = np.minimum(one, other), np.maximum(one, other)
    return bool(high[2] <= SAME_STEP * low[2] and low[1] - high[0] >= SAME_RANGE * (high[1] - low[0]))


def comparable_amounts(library: Library, rows: NDArray[np.intp]) -> Floats:
    """The amounts of these references in the unit of the first that has one. NaN if not stated, or not convertible."""
    amounts, written = library.metadata.get("amount"), library.metadata.get("unit")
    if amounts is None or amounts.dtype.kind not in "fiu":
        return np.full(len(rows), np.nan)
    amounts = amounts[rows].astype(float)
    if written is None or written.dtype != object or not (amounts > 0).any():
        return amounts
    unit = written[rows][amounts > 0][0]
    factors = {each: units.unit_factor(each, unit) or np.nan for each in set(written[rows][amounts > 0])}
    return np.array([float(f"{a * factors.get(each, 1):.9g}") for a, each in zip(amounts, written[rows], strict=True)])
