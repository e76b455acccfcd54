"""Amounts that sum to a constant, from response factors that the standards give."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sersplat.builtin.models.unmix.curves import Amounts
from sersplat.plugin import Bools, Floats

EXPECTED_SCATTER = 0.05  # it weighs as much as two residuals


@dataclass(frozen=True)
class Fractions:
    """`table` has, for each substance: its response, or NaN; the total; the scatter; and the standards' range.

    A fraction f has the 95 % half-width scatter · √(f (1 − f)), besides the error of the fit.
    """

    table: Floats

    @classmethod
    def fit(cls, amounts: Floats, signals: Floats, errors: Floats, estimated: bool) -> Fractions:
        """`estimated` says that the references came from these very standards, which flatters their fit."""
        total, held = amounts.sum(axis=1).mean(), amounts.any(axis=0)
        true = amounts[:, held] / amounts.sum(axis=1, keepdims=True)
        signals, errors = signals[:, held].clip(0), np.nan_to_num(errors[:, held])
        distinct, blends = np.unique(true, axis=0, return_inverse=True)
        leverage = np.einsum("ij,ji->i", distinct, np.linalg.pinv(distinct)) * estimated
        squares, freedom = [], 0
        # Replicates of a blend share its errors, so each blend is predicted from the others.
        for blend in range(len(distinct)):
            own = blends == blend
            if true[~own].any(axis=0).all():
                predicted = _fractions(signals[own] / _responses(true[~own], signals[~own]), True)[0]
                missed = (predicted - true[own]) / max(1 - leverage[blend], 0.2)
                squares.append(np.mean(missed**2 / _variance(predicted)))
                freedom += held.sum() - 1
        variance = (freedom * np.mean(squares or 0) + 2 * EXPECTED_SCATTER**2) / (freedom + 2)
        # Student's 97.5 % point, to within 0.1 from 2 degrees of freedom up.
        student = 1.96 + 2.4 / (freedom + 2) + 4.2 / (freedom + 2) ** 2
        table = np.full((len(held), 5), np.nan)
        shared = np.full(held.sum(), total), np.full(held.sum(), student * np.sqrt(variance))
        table[held] = np.column_stack([_responses(true, signals), *shared, true.min(axis=0), true.max(axis=0)])
        return cls(table)

    def amounts(self, signal: Floats, error: Floats, limit: Floats, there: Bools) -> Amounts:
        response, total, scatter, lowest, highest = self.table.T
        fraction, others = _fractions(signal.clip(0) / response, there)
        whole = others + signal.clip(0) / response
        noise, limit = error / response * (1 - fraction) / whole, limit / response
        half = np.hypot(1.96 * noise, scatter * np.sqrt(_variance(fraction)))
        low, high = (fraction - half).clip(0), (fraction + half).clip(max=1)
        outside = (low > highest) | (high < lowest) | (signal < 10 * error)
        return Amounts(fraction * total, low * total, high * total, limit / (others + limit) * total, outside)


def _fractions(amounts: Floats, there: Bools | bool) -> tuple[Floats, Floats]:
    """Each amount's fraction, were it there, and the sum of the others."""
    counted = np.nan_to_num(amounts) * there
    others = counted.sum(axis=1, keepdims=True) - counted + np.finfo(float).tiny
    return amounts / (others + amounts), others


def _variance(fraction: Floats) -> Floats:
    return fraction * (1 - fraction) + 0.01


def _responses(true: Floats, signals: Floats) -> Floats:
    """The factors at which the standards' fractions are right on average."""
    responses = np.ones(true.shape[1])
    for _ in range(200):
        step = (_fractions(signals / responses, True)[0].sum(axis=0) / true.sum(axis=0)).clip(0.1, 10)
        responses *= step
        if np.abs(step - 1).max() < 1e-6:
            break
    return responses
