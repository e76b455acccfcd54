"""What a quantifier found when it cross-validated itself on its standards."""

from __future__ import annotations

from dataclasses import dataclass, field

from sersplat.data.spectra import Bools, Floats


@dataclass(frozen=True)
class HeldOut:
    """N standards by K substances. Each prediction was made without the standard and its replicates.

    Attributes:
        predicted: Not clipped at zero. NaN for a substance that could not be cross-validated.
        suspect: Where a standard's spectrum contradicts its stated amount. Such a standard had no weight at all.
        refused: (K,) the substances that get no amounts, because their calibration does no better than the mean.
        signal: The model's signals, if the quantifier used any.
        curve: The signal that the best response curve expects at the true amounts.
        errors: For each approach that was tried, its (K,) root-mean-square error.
        weights: For each, its (K,) weight in the answer.
        forms: For each, K descriptions of its leading form.
    """

    standards: list[str]
    true: Floats
    predicted: Floats
    units: list[str]
    suspect: Bools
    refused: Bools
    signal: Floats | None = None
    curve: Floats | None = None
    errors: dict[str, Floats] = field(default_factory=dict)
    weights: dict[str, Floats] = field(default_factory=dict)
    forms: dict[str, list[str]] = field(default_factory=dict)
