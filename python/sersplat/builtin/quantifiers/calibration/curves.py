"""Absolute amounts from response curves: signal = slope · amount / (1 + Σ amounts / their half-saturations)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sersplat.plugin import Bools, Floats, student

REPEATABILITY = 0.04  # expected of one spectrum's intensity; it weighs as much as two replicates
TRANSFER = 0.02  # from a calibrant to a sample
COMPETITION = 0.5  # the error in the log of an amount, where substances compete for a surface
SATURATES = 10.0  # the F ratio above which the saturating curve is preferred
SPOTTY = 0.25  # a scatter that marks a SERS surface, whether or not the calibrants reach its saturation
Z, ONE_SIDED = 1.96, 1.645


def equation(offset: float, slope: float, bend: float, competing: bool = False) -> str:
    """A response curve in words, with c for the amount."""
    cover = f" / (1 + {bend:.4g} c{' + the other substances’ cover' * competing})" if bend or competing else ""
    return f"signal = {f'{offset:.4g} + ' if offset else ''}{slope:.4g} c{cover}"


class Estimates(NamedTuple):
    """Supposing that each substance is there."""

    amount: Floats
    low: Floats
    high: Floats
    limit: Floats
    flags: dict[str, Bools]


class Curve(NamedTuple):
    """`bend` is 1 / half-saturation, and `scatter` the error of the log of a sample's signal."""

    slope: float = np.nan
    bend: float = 0.0
    scatter: float = np.nan
    lowest: float = 0.0
    highest: float = np.inf

    @classmethod
    def fit(cls, amounts: Floats, signals: Floats, errors: Floats | float = 0.0) -> Curve:
        """From calibrants, with the standard errors of their signals."""
        usable = (amounts > 0) & (signals > 0)
        if not usable.any():
            return cls()
        noise = np.square(errors / np.where(usable, signals, 1))[usable]
        amounts, response = amounts[usable], np.log(signals[usable] / amounts[usable])
        levels, count = np.unique(amounts), len(amounts)
        weights = 1 / (noise + REPEATABILITY**2)
        weights /= weights.mean()
        bends = np.r_[0, np.geomspace(0.02, 50, 70) / levels[-1]] if len(levels) > 2 and count > 3 else np.zeros(1)
        logs = response + np.log1p(np.outer(bends, amounts))
        slopes = logs @ weights / count
        misfits = np.square(logs - slopes[:, None]) @ weights
        best = int(misfits.argmin())
        if (misfits[0] - misfits[best]) * (count - 2) <= SATURATES * misfits[best] + 1e-12:
            best = 0
        spent = 2 if best else 1
        freedom = count - spent + 2
        variance = (misfits[best] * (student(freedom) / Z) ** 2 + 2 * REPEATABILITY**2) / freedom
        # Replicates of one level share its preparation, so the curve is known as well as its levels are.
        scatter = np.sqrt(variance * (1 + spent / max(len(levels), min(count, 4))) + TRANSFER**2)
        # One level states a straight line through zero, and no lower end.
        lowest = levels[0] if len(levels) > 1 else 0.0
        return cls(float(np.exp(slopes[best])), float(bends[best]), float(scatter), float(lowest), float(levels[-1]))


@dataclass(frozen=True)
class Curves:
    """`table` has a `Curve` for each substance, and NaN for one without amounts."""

    table: Floats

    def amounts(self, signal: Floats, error: Floats, limit: Floats, there: Bools) -> Estimates:
        slope, bend, scatter, lowest, highest = self.table.T
        signal = signal.clip(0)
        cover = np.nan_to_num(signal * bend / slope) * there
        free = (1 - cover.sum(axis=1, keepdims=True) + cover).clip(0)
        crowded, bent = (free < 1) & (bend > 0), np.flatnonzero(bend > 0)

        def invert(signal: Floats, least: float) -> Floats:
            amount = signal / slope
            linear = amount[:, bent]
            with np.errstate(divide="ignore", invalid="ignore"):
                amount[:, bent] = linear / (free[:, bent] - linear * bend[bent]).clip(least)
            return amount

        # On the plateau the signal gives only a lower bound, which `least` turns into a finite figure.
        least = 1 / (1 + 2 * bend[bent] * highest[bent])
        amount, rivalry = invert(signal, least), np.where(crowded, np.exp(Z * COMPETITION), 1.0)
        low = invert((signal - np.hypot(Z * error, signal * -np.expm1(-Z * scatter))).clip(0), least) / rivalry
        high = invert(signal + np.hypot(Z * error, signal * np.expm1(Z * scatter)), 0.0) * rivalry
        above = amount > 1.1 * highest
        # A spot may show far less than its share, and none where another substance has taken the surface.
        hidden = ~there & there.any(axis=1, keepdims=True) & (scatter > SPOTTY)
        crowded |= hidden
        limit = invert(limit * np.exp(ONE_SIDED * scatter), least) * np.where(crowded, np.exp(Z * COMPETITION), 1.0)
        flags = {"extrapolated": above | (amount < 0.9 * lowest), "above_range": above, "competition": crowded}
        return Estimates(amount, low, np.fmax(high, amount), limit, flags)
