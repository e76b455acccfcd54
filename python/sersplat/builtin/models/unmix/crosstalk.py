"""A reference that was estimated from mixtures holds some of their other substances."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from sersplat.builtin.models.unmix.fitter import Fitted, Fitter
from sersplat.builtin.quantifiers.calibration.curves import REPEATABILITY, Z
from sersplat.plugin import Floats, Mixtures, student

TINY = 1e-300
EVEN_ODDS = 2.5  # standard errors


@dataclass(frozen=True)
class Crosstalk:
    """A sample with signals a seems to hold substance k to within scatter_k · ‖a · leverage‖, though it has none.

    Attributes:
        scatter: (K,) the error of each substance's signal in one standard.
        leverage: (K + 1, blends) the weight of each blend in each estimated reference, the blank last.
    """

    scatter: Floats
    leverage: Floats

    @classmethod
    def fit(cls, fitter: Fitter, standards: Mixtures | None) -> Crosstalk | None:
        """None where no reference was estimated."""
        library = fitter.library
        estimated = np.zeros(len(library.substances) + 1, bool)
        estimated[library.labels[library.metadata.get("estimated", np.zeros(len(library.labels))) == 1]] = True
        if not standards or not estimated.any():
            return None
        design = np.column_stack([standards.amounts, np.full(len(standards), float(estimated[-1]))])
        signals = np.nan_to_num(fitter.fit(standards.spectra).signal) * standards.amounts.any(axis=0)
        held = signals.any(axis=0)
        # Each standard has a gain of its own, which the estimates allow for.
        expected = standards.amounts * signals.sum(axis=0) / standards.amounts.sum(axis=0).clip(TINY)
        weighted = expected / np.square(expected).mean(axis=0).clip(TINY)
        gains = np.vecdot(weighted, signals) / np.vecdot(weighted, expected).clip(TINY)
        residuals = signals - expected * gains[:, None]
        freedom = (len(design) - np.linalg.matrix_rank(design)) * (1 - 1 / held.sum()) + 2
        variance = (np.square(residuals).sum(axis=0) + 2 * np.square(REPEATABILITY * signals).mean(axis=0)) / freedom
        # Replicates of a blend share its errors, so each blend counts once.
        leverage = np.linalg.pinv(np.unique(design, axis=0)) * estimated[:, None]
        return cls(np.sqrt(variance) * student(int(freedom)) / Z, leverage)

    def applied(self, fitted: Fitted) -> Fitted:
        """With no call surer, and no detection limit lower, than the estimates allow."""
        signals = np.column_stack([np.nan_to_num(fitted.signal) * (fitted.probability > 0.5), fitted.blank])
        pulls, own = signals @ self.leverage, np.square(self.leverage).sum(axis=1)
        # ‖pulls‖² as it would be without each substance in turn.
        reach = np.square(pulls).sum(axis=1, keepdims=True) - 2 * signals * (pulls @ self.leverage.T) + signals**2 * own
        added = self.scatter * np.sqrt(reach[:, :-1].clip(0))
        score = np.nan_to_num(fitted.signal / np.hypot(fitted.error, added)).clip(0)
        ceiling = np.where(added > 0, 1 / (1 + np.exp((EVEN_ODDS**2 - score**2) / 2)), 1)
        limit = np.hypot(fitted.limit, (EVEN_ODDS + 1.645) * added)
        share_limit = 1 / (1 + (1 / fitted.share_limit - 1) * fitted.limit / limit)
        return replace(
            fitted, probability=np.minimum(fitted.probability, ceiling), limit=limit, share_limit=share_limit
        )
