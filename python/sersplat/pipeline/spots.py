"""What the single spots of each group showed, which their mean spectrum can hide."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sersplat.data.result import SURE, Result
from sersplat.data.spectra import Floats

SUREST = 1 - 1e-6
UNEVEN = 1.5
"""A spot that surely holds this many times the group's mean is a hot spot."""
Z = 1.96


class Spots:
    """Sums over the spots of each group that hold each substance. A spot's figure is its amount, or else its share."""

    def __init__(self, substances: int) -> None:
        self._substances = substances
        self._cells = np.empty(0, np.int64)
        # Count, odds, figure and its square; then the greatest of minus the figure, the figure and its lower end.
        self._sums, self._tops = np.empty((0, 4)), np.empty((0, 3))

    def add(self, result: Result, groups: NDArray[np.int64]) -> None:
        """`groups` numbers the group of each row; -1 leaves it out."""
        cells = rows, columns = np.nonzero(result.present & (groups >= 0)[:, None])
        counted, probability = ~np.isnan(result.amount[cells]), result.probability[cells].clip(max=SUREST)
        figure = np.where(counted, result.amount[cells], result.share[cells])
        least = np.where(counted, result.amount_low[cells], figure - result.detection_limit[cells] / 2)
        sums = np.column_stack([np.ones(len(rows)), probability / (1 - probability), figure, figure**2])
        self._cells, places = np.unique(
            np.r_[self._cells, groups[rows] * self._substances + columns], return_inverse=True
        )
        sums, tops = np.vstack([self._sums, sums]), np.vstack([self._tops, np.column_stack([-figure, figure, least])])
        self._sums, self._tops = np.zeros((len(self._cells), 4)), np.full((len(self._cells), 3), -np.inf)
        np.add.at(self._sums, places, sums)
        np.fmax.at(self._tops, places, tops)

    def known(self, groups: NDArray[np.int64], spots: Floats) -> Floats:
        """(N, K): the probability that some one spot holds the substance, where that is sure.

        The prior odds are shared among the spots, so that many spots do not make a false call likely.
        """
        odds = self._tables(groups)[0][..., 1] / spots[:, None].clip(1)
        probability = odds / (1 + odds)
        return np.where(probability >= SURE, probability, 0.0)

    def described(self, pooled: Result, groups: NDArray[np.int64], spots: Floats) -> Result:
        """With the count and range of the spots, and their scatter in the interval."""
        sums, tops = self._tables(groups)
        found, total, squares, count = sums[..., 0], sums[..., 2], sums[..., 3], spots[:, None].clip(1)
        variance = (squares - total**2 / count).clip(0) / (count * (count - 1).clip(1))
        scatter = np.nan_to_num(Z * np.sqrt(variance)) * pooled.present
        mean = np.where(np.isnan(pooled.amount), pooled.share, pooled.amount)
        lowest, highest = np.where(found < count, 0.0, -tops[..., 0]), tops[..., 1]
        details = {"spots_found": found}
        for key, values in {"spot_low": lowest, "spot_high": highest}.items():
            details[key] = np.where(np.isfinite(highest), values, np.nan)
        low = pooled.amount - np.hypot(pooled.amount - pooled.amount_low, scatter)
        high = pooled.amount + np.hypot(pooled.amount_high - pooled.amount, scatter)
        return replace(
            pooled,
            amount_low=low.clip(0),
            amount_high=high,
            flags=pooled.flags | {"uneven": pooled.present & (tops[..., 2] > UNEVEN * mean)},
            notes=pooled.notes | details,
        )

    def _tables(self, groups: NDArray[np.int64]) -> tuple[Floats, Floats]:
        cells = groups[:, None] * self._substances + np.arange(self._substances)
        places = np.searchsorted(self._cells, cells)
        places[np.r_[self._cells, -1][places] != cells] = len(self._cells)
        return np.vstack([self._sums, np.zeros(4)])[places], np.vstack([self._tops, np.full(3, -np.inf)])[places]
