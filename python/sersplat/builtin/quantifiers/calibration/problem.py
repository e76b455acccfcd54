"""The standards as the approaches see them, and what their design allows."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from sersplat.builtin.quantifiers.calibration.gain import Gain
from sersplat.builtin.quantifiers.calibration.views import Seen
from sersplat.plugin import Bools, Floats

Columns: TypeAlias = NDArray[np.intp]

LEAST_SPREAD = 0.05  # of a substance's amounts, relative; with less they are one level
LEAST_FREEDOM = 0.1  # the spread, in standard deviations, that the amounts must have in every direction


@dataclass(frozen=True)
class Problem:
    """Standards, and what may be tried on them.

    Attributes:
        total: What the amounts sum to, or 0 if they are not parts of a whole.
        own: Whether the model's signals come from these very standards, so that they cannot be cross-validated.
        references: Those that state an amount, and the blank, with these amounts.
    """

    seen: Seen
    amounts: Floats
    total: float
    own: bool
    approaches: tuple[str, ...]
    references: tuple[Seen, Floats] | None = None
    gains: dict[tuple[float, bool], Gain] = field(default_factory=dict, init=False)

    def __getitem__(self, rows: Bools | Columns) -> Problem:
        return replace(self, seen=self.seen[rows], amounts=self.amounts[rows])

    def __add__(self, other: Problem) -> Problem:
        return replace(self, seen=self.seen + other.seen, amounts=np.vstack([self.amounts, other.amounts]))

    @property
    def signals(self) -> bool:
        """Whether the model's signals can be used."""
        return not self.own and bool(np.isfinite(self.seen.signal).all())

    @property
    def mixed(self) -> bool:
        return bool(((self.amounts > 0).sum(axis=1) > 1).any())

    @property
    def varied(self) -> Bools:
        return self.amounts.std(axis=0) > LEAST_SPREAD * self.amounts.mean(axis=0)

    @property
    def confounded(self) -> bool:
        """Whether some amounts follow from the others, as in dilutions of one stock.

        Regression would then read a substance off the others' bands, and cross-validation would not notice.
        """
        recipes = np.unique(self.amounts[:, self.varied], axis=0)
        scores = (recipes - recipes.mean(axis=0)) / recipes.std(axis=0) / np.sqrt(len(recipes))
        return bool(
            (np.linalg.svd(scores, compute_uv=False) > LEAST_FREEDOM).sum() < scores.shape[1] - bool(self.total)
        )

    def targets(self, sizes: Floats) -> Floats:
        """The K amounts, their K shares of the surface, and the total."""
        total = (self.amounts / sizes).sum(axis=1, keepdims=True)
        shares = np.where(total > 0, self.amounts / sizes / total.clip(1e-100), 1 / len(sizes))
        return np.hstack([self.amounts, shares, total])

    @cached_property
    def with_references(self) -> Problem:
        """As further standards."""
        assert self.references
        return self + replace(self, seen=self.references[0], amounts=self.references[1])

    def gain(self, width: float, normalised: bool) -> Gain:
        assert self.seen.grid
        if (key := (width, normalised)) not in self.gains:
            self.gains[key] = Gain.fit(self.seen.view(*key), self.seen.grid.noise, self.amounts)
        return self.gains[key]
