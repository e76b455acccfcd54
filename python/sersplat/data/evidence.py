"""What models, decisions and quantifiers say about N spectra and K substances."""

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
        calibrated: The probabilities already weigh a fit of mixtures, so that a decision should move them little.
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
    calibrated: bool = False


@dataclass(frozen=True)
class Calls:
    """A decision's answer: `present` (N, K), and its own probabilities if it weighed more evidence."""

    present: Bools
    probability: Floats | None = None


@dataclass(frozen=True)
class Signals:
    """What spectra say of each substance, given the set that was called.

    Attributes:
        present: (N, K) that set.
        signal: (N, K) as a multiple of the substance's mean reference; for one not in the set, supposing that it
            is there too. NaN where it cannot be put on that reference's scale.
        error: (N, K) its standard error; NaN where it could not be looked for.
        limit: (N, K) the signal that would have been found 19 times in 20.
        blank: (N,) the blank's signal, as a multiple of its mean; None if the library has no blank.
        share: (N, K) fraction of the spectrum's signal.
        share_limit: (N, K) the largest share that could have been missed.
        unexplained: (N,) fraction of the signal above noise that the set does not explain.
        flags: As those of `Evidence`, and added to them. So are the `notes`.
    """

    present: Bools
    signal: Floats
    error: Floats
    limit: Floats
    blank: Floats | None = None
    share: Floats | None = None
    share_limit: Floats | None = None
    unexplained: Floats | None = None
    flags: dict[str, Bools] = field(default_factory=dict)
    notes: dict[str, NDArray[Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Amounts:
    """A quantifier's answer, for the set that was called. Arrays are (N, K), and NaN where there is no amount.

    Attributes:
        low: The lower end of the 95 % interval.
        high: Its upper end. For a substance not in the set, the most that could have been missed.
        limit: The amount that would have been found 19 times in 20.
        units: K units; empty for a substance without amounts.
        relative: A spectrum's overall scale does not change the amounts, as with an internal standard.
        closed: They are parts of a whole, which a dilution does not change either.
        flags: Masks of shape (N, K), or (N,) for `amounts_withheld` and flags of a plugin's own.
        by: For each substance, the name that the result gives as `quantifier`. By default the plugin's.
    """

    amount: Floats
    low: Floats
    high: Floats
    limit: Floats
    units: list[str]
    relative: bool = False
    closed: bool = False
    flags: dict[str, Bools] = field(default_factory=dict)
    by: list[str] | None = None
