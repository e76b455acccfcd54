"""What a quantifier found when it cross-validated itself on its standards."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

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
        equations: K, of the response curves.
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
    equations: list[str] | None = None

    def placed(self, rows: NDArray[np.intp], used: Bools) -> HeldOut:
        """With the standards in the order `rows`, and its substances at the places `used` among others."""

        def spread(values: Any, empty: Any) -> Any:
            values = np.asarray(values, dtype=object if empty == "" else None)
            wide = np.full((*values.shape[:-1], len(used)), empty, values.dtype)
            wide[..., used] = values
            return wide.tolist() if empty == "" else wide[rows] if wide.ndim > 1 else wide

        return HeldOut(
            [self.standards[row] for row in rows],
            spread(self.true, 0.0),
            spread(self.predicted, np.nan),
            spread(self.units, ""),
            spread(self.suspect, False),
            spread(self.refused, False),
            None if self.signal is None else spread(self.signal, np.nan),
            None if self.curve is None else spread(self.curve, np.nan),
            {name: spread(values, np.nan) for name, values in self.errors.items()},
            {name: spread(values, 0.0) for name, values in self.weights.items()},
            {name: spread(values, "") for name, values in self.forms.items()},
            self.equations and spread(self.equations, ""),
        )

    def suspects(self, substances: list[str]) -> list[str]:
        """Each contradiction, in words."""
        return [
            f"{self.standards[row]} is said to hold {self.true[row, k]:.3g} of {substances[k]}, "
            f"and reads {max(self.predicted[row, k], 0):.3g}"
            for row, k in np.argwhere(self.suspect)
        ]
