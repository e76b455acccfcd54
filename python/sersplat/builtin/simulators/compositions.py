"""Which substances a simulated mixture holds, and in what proportions."""

from __future__ import annotations

from itertools import combinations, permutations
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sersplat.plugin import Floats, Options

BINARY = (75, 50, 25, 10, 5, 1, 0.5)
TERNARY = ((60, 30, 10), (40, 35, 25), (80, 15, 5), (90, 9, 1))


class CompositionOptions(Options):
    compositions: Literal["random", "table1"] = Field(
        "random", description="Proportions drawn at random, or the 45 ratios of the RS-MLP paper's Table 1."
    )
    largest: int = Field(5, ge=1, description="Most substances in one random mixture.")
    smallest_fraction: float = Field(0.05, gt=0, le=0.5, description="Least fraction of each, traces apart.")
    pure: float = Field(0.15, ge=0, le=1, description="Share of spectra that hold one substance.")
    blank: float = Field(0.05, ge=0, le=1, description="Share of spectra that hold none.")
    trace: float = Field(0.1, ge=0, le=1, description="Share of random mixtures in which one substance is a trace.")
    trace_fraction: float = Field(0.005, gt=0, le=0.5, description="Least fraction of a trace.")
    dilution: float = Field(
        4, ge=1, description="Random mixtures are up to this many times weaker than the references. 1 for none."
    )

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.pure + self.blank > 1:
            raise ValueError("`pure` and `blank` must not add up to more than 1")
        if self.largest * self.smallest_fraction > 1:
            raise ValueError("`largest` times `smallest_fraction` must not exceed 1")
        return self


def table_one() -> Floats:
    """(45, 3): seven ratios for each of three pairs, then four ternary ratios in every order."""
    binary = np.zeros((3, len(BINARY), 3))
    for rows, (first, second) in zip(binary, combinations(range(3), 2), strict=True):
        rows[:, first], rows[:, second] = BINARY, 100 - np.array(BINARY)
    ternary = [order for ratio in TERNARY for order in permutations(ratio)]
    return np.vstack([*binary, ternary]) / 100


def draw_fractions(options: CompositionOptions, count: int, substances: int, rng: np.random.Generator) -> Floats:
    """(count, substances): each row sums to 1, or to 0 for a blank."""
    if options.compositions == "table1" and substances > 1:
        parts = _from_table(count, substances, rng)
    else:
        parts = _at_random(options, count, min(options.largest, substances), rng)
    width = parts.shape[1]
    chosen = np.argsort(rng.random((count, substances)), axis=1)[:, :width]
    kind = rng.random(count)
    pure = kind < options.pure
    if options.compositions == "table1":  # the table's order of columns is part of its 45 ratios
        chosen[~pure] = np.sort(chosen[~pure], axis=1)
    parts[pure] = np.eye(width)[0]
    parts[kind >= 1 - options.blank] = 0
    fractions = np.zeros((count, substances))
    np.put_along_axis(fractions, chosen, parts, axis=1)
    return fractions


def _from_table(count: int, substances: int, rng: np.random.Generator) -> Floats:
    table = table_one() if substances > 2 else table_one()[: len(BINARY), :2]
    return table[rng.permutation(np.resize(rng.permutation(len(table)), count))]


def _at_random(options: CompositionOptions, count: int, largest: int, rng: np.random.Generator) -> Floats:
    sizes = rng.integers(min(2, largest), largest + 1, (count, 1))
    held = np.arange(largest) < sizes
    spread = rng.exponential(size=(count, largest)) * held
    least = options.smallest_fraction
    parts = held * least + (1 - sizes * least) * spread / spread.sum(axis=1, keepdims=True)
    traced = (rng.random(count) < options.trace) & (sizes[:, 0] > 1)
    trace = least * (options.trace_fraction / least) ** rng.random(traced.sum())
    parts[traced] *= ((1 - trace) / (1 - parts[traced, 0]))[:, None]
    parts[traced, 0] = trace
    return parts
