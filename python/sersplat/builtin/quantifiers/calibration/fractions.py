"""Amounts that sum to a constant: fraction ∝ signal^power / response."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sersplat.builtin.quantifiers.calibration.curves import Estimates, Z
from sersplat.plugin import Bools, Floats, student

EXPECTED_SCATTER = 0.05  # it weighs as much as two residuals
POWERS = np.linspace(0.7, 1.3, 13)
POWER_PRIOR = 0.15  # the standard deviation of the power about 1


@dataclass(frozen=True)
class Fractions:
    """`table` has, for each substance: its response, or NaN; the power, total and scatter; the standards' range.

    A fraction f has the 95 % half-width scatter · √(f (1 − f)), unless the error of its own fit is larger.
    """

    table: Floats

    @classmethod
    def fit(cls, amounts: Floats, signals: Floats, estimated: bool) -> Fractions:
        """`estimated` says that the references came from these very standards, which flatters their fit."""
        total, held = amounts.sum(axis=1).mean(), np.any(amounts, axis=0)
        true, signals = amounts[:, held] / amounts.sum(axis=1, keepdims=True), signals[:, held].clip(0)
        distinct, blends = np.unique(true, axis=0, return_inverse=True)
        power = _power(true, signals, len(distinct) * (held.sum() - 1))
        signals = signals**power
        leverage = np.einsum("ij,ji->i", distinct, np.linalg.pinv(distinct)) * estimated
        squares, freedom = [], 2
        # Replicates of a blend share its errors, so each blend is predicted from the others.
        for blend in range(len(distinct)):
            own = blends == blend
            if true[~own].any(axis=0).all():
                misfit = _misfit(true[own], signals[own] / _responses(true[~own], signals[~own]))
                squares.append(misfit / max(1 - leverage[blend], 0.2) ** 2)
                freedom += held.sum() - 1
        variance = ((freedom - 2) * np.mean(squares or 0) + 2 * EXPECTED_SCATTER**2) / freedom
        table = np.full((len(held), 6), np.nan)
        columns = (
            _responses(true, signals),
            power,
            total,
            student(freedom) * np.sqrt(variance),
            true.min(0),
            true.max(0),
        )
        table[held] = np.column_stack(np.broadcast_arrays(*columns))
        return cls(table)

    def amounts(self, signal: Floats, error: Floats, limit: Floats, there: Bools) -> Estimates:
        response, power, total, scatter, lowest, highest = self.table.T
        others = _others(signal.clip(0) ** power / response * there)

        def fraction_at(signal: Floats) -> Floats:
            amount = signal.clip(0) ** power / response
            return amount / (others + amount)

        fraction = fraction_at(signal)
        half = scatter * np.sqrt(_variance(fraction))
        low = np.minimum(fraction - half, fraction_at(signal - Z * error)).clip(0)
        high = np.maximum(fraction + half, fraction_at(signal + Z * error)).clip(max=1)
        flags = {"extrapolated": (low > highest) | (high < lowest)}
        return Estimates(fraction * total, low * total, high * total, fraction_at(limit) * total, flags)


def _others(amounts: Floats) -> Floats:
    """For each amount, the sum of the others in its row."""
    counted = np.nan_to_num(amounts)
    return counted.sum(axis=1, keepdims=True) - counted + 1e-200


def _variance(fraction: Floats) -> Floats:
    return fraction * (1 - fraction) + 0.01


def _misfit(true: Floats, amounts: Floats) -> float:
    predicted = amounts / (_others(amounts) + amounts)
    return float(np.mean((predicted - true) ** 2 / _variance(predicted)))


def _responses(true: Floats, signals: Floats) -> Floats:
    """The factors at which the standards' fractions are right on average."""
    responses = np.ones(true.shape[1])
    for _ in range(200):
        amounts = signals / responses
        step = ((amounts / (_others(amounts) + amounts)).sum(axis=0) / true.sum(axis=0)).clip(0.1, 10)
        responses *= step
        if np.abs(step - 1).max() < 1e-6:
            break
    return responses


def _power(true: Floats, signals: Floats, freedom: int) -> float:
    """The most probable power. Uneven sampling of a powder, for one, overstates its large fractions."""
    misfits = np.array([_misfit(true, signals**power / _responses(true, signals**power)) for power in POWERS])
    spare = max(freedom - true.shape[1], 0)
    return float(POWERS[np.argmin(spare * np.log(misfits + 1e-6) + ((POWERS - 1) / POWER_PRIOR) ** 2)])


def balanced(amounts: Floats, signals: Floats) -> Floats:
    """As `_responses`, for amounts with any total."""
    filled = amounts.any(axis=1)
    true = amounts[filled] / amounts[filled].sum(axis=1, keepdims=True)
    return _responses(true + 1e-9, signals[filled])
