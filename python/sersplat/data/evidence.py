"""What models and decisions say about N spectra and K substances."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from sersplat.data.spectra import Bools, Floats

FRACTION = "fraction"
"""The unit of amounts that sum to 1."""


@dataclass(frozen=True)
class Evidence:
    """A model's answer. Only `probability` is required; NaN stands for a figure that is withheld.

    Attributes:
        probability: (N, K) that the substance is present.
        share: (N, K) fraction of the signal.
        amount: (N, K) best estimate, supposing that the substance is present.
        amount_low: (N, K) lower end of the 95 % interval.
        amount_high: (N, K) upper end.
        detection_limit: (N, K) the share at which the substance would have been found.
        amount_limit: (N, K) the same as an amount.
        units: K units; empty for a substance without amounts.
        relative: The amounts are fractions or ratios, which a spectrum's overall scale does not change.
        unexplained: (N,) fraction of the signal above noise that no reference explains.
        flags: Masks of shape (N,) for whole samples, or (N, K).
        notes: Further text columns of the result, of shape (N,) or (N, K).
    """

    probability: Floats
    share: Floats | None = None
    amount: Floats | None = None
    amount_low: Floats | None = None
    amount_high: Floats | None = None
    detection_limit: Floats | None = None
    amount_limit: Floats | None = None
    units: list[str] | None = None
    relative: bool = False
    unexplained: Floats | None = None
    flags: dict[str, Bools] = field(default_factory=dict)
    notes: dict[str, NDArray[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Calls:
    """A decision's answer: `present` (N, K), and its own probabilities if it weighed more evidence."""

    present: Bools
    probability: Floats | None = None
