"""The most that samples may hold, and the verdicts against that."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.library import name_key
from sersplat.errors import InputError

PASS, INCONCLUSIVE, FAIL = VERDICTS = ("pass", "inconclusive", "fail")
"""From best to worst."""
REASONS = {
    "not_in_library": "not in the library",
    "no_signal": "no signal",
    "out_of_range": "not looked for",
    "amounts_withheld": "amounts withheld",
    "uncalibrated": "not calibrated",
    "spans_limit": "interval spans the limit",
    "insensitive": "could be missed at the limit",
    "saturated": "detector saturated",
    "above_range": "above the calibrated range",
    "unlike_standards": "unlike the standards",
    "identity": "identity uncertain",
}
"""Why a verdict is inconclusive. The first that holds is given."""
OUTCOMES = (PASS, FAIL, *REASONS)


@dataclass(frozen=True)
class Limits:
    """Upper limits: `Limits(["thiram"], [0.1], ["mg/L"])`, or from `sersplat.read_limits`."""

    substances: list[str]
    values: list[float]
    units: list[str]
    source: Path | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not len(self.substances) == len(self.values) == len(self.units) > 0:
            raise InputError("limits need at least one substance, and a value and a unit for each")
        seen = set()
        for name, value in zip(self.substances, self.values, strict=True):
            if not 0 <= value < np.inf:
                raise InputError(f"the limit of {name!r} is {value}: write a number of 0 or more")
            if name_key(name) in seen:
                raise InputError(f"{name!r} has two limits: keep one")
            seen.add(name_key(name))

    def __len__(self) -> int:
        return len(self.substances)

    def places(self, substances: list[str]) -> NDArray[np.intp]:
        """Of each limited substance among `substances`, or -1."""
        known = {name_key(name): place for place, name in enumerate(substances)}
        return np.array([known.get(name_key(name), -1) for name in self.substances], dtype=np.intp)


@dataclass(frozen=True)
class Verdicts:
    """N samples against L limits.

    Attributes:
        places: (L,) each limit's column in the result, or -1 for a substance that the library lacks.
        outcomes: (N, L) places in `OUTCOMES`.
    """

    limits: Limits
    places: NDArray[np.intp]
    outcomes: NDArray[np.int8]

    @property
    def ranks(self) -> NDArray[np.int8]:
        """(N, L) places in `VERDICTS`."""
        return np.array([0, 2, *[1] * len(REASONS)], np.int8)[self.outcomes]

    @property
    def words(self) -> NDArray[Any]:
        return np.array(VERDICTS, dtype=object)[self.ranks]

    @property
    def reasons(self) -> NDArray[Any]:
        return np.array(["", "", *REASONS.values()], dtype=object)[self.outcomes]

    @property
    def overall(self) -> NDArray[Any]:
        """(N,): each sample's worst verdict."""
        return np.array(VERDICTS, dtype=object)[self.ranks.max(axis=1)]
