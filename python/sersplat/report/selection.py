"""Which samples' fits a report keeps, chosen as the samples stream past."""

import random
from collections import Counter
from dataclasses import dataclass
from typing import Any

from sersplat.data.spectra import Spectra
from sersplat.report.answers import Answer

MOST_FITS = 500
MOST_VALUES = 1 << 23


@dataclass(frozen=True, slots=True)
class Kept:
    answer: Answer
    spectrum: Spectra | None
    metadata: dict[str, Any]
    key: float


class Selection:
    """Stratified reservoir sampling: each sample draws a random key, and the lowest keys stay.

    Each flag, the uncertain samples, the substances between them, and all samples get an equal part of the
    places, and a stratum too small to fill its part is kept whole. So a rare flag or substance is never crowded
    out by a common one, and the rest spreads evenly over a map.
    """

    def __init__(self) -> None:
        self._random = random.Random(0)
        self._samples = self._doubtful = self._values = 0
        self._flags, self._substances = Counter[str](), Counter[int]()
        self._kept: list[Kept] = []
        self._cutoff = float("inf")

    def draw(self, answer: Answer) -> float | None:
        """Count a sample. Returns its key if it stands a chance, and `keep` should then be given it."""
        self._samples += 1
        self._doubtful += answer.doubtful
        for flag in answer.flags:
            self._flags[flag] += 1
        for finding in answer.found:
            self._substances[finding.place] += 1
        key = self._random.random()
        return key if key * self._stratum_size(answer) < self._cutoff else None

    def keep(self, kept: Kept) -> None:
        self._kept.append(kept)
        self._values += _size(kept)
        if len(self._kept) > 1.5 * MOST_FITS or self._values > 1.5 * MOST_VALUES:
            self._prune()

    def best_first(self) -> list[Kept]:
        """Any first part of these is a fair selection too."""
        self._prune()
        return self._kept

    def _stratum_size(self, answer: Answer) -> int:
        """How many samples compete in the least crowded of its strata."""
        return min(
            [
                self._doubtful if answer.doubtful else self._samples,
                *(self._flags[flag] for flag in answer.flags),
                *(self._substances[finding.place] * len(self._substances) for finding in answer.found),
            ]
        )

    def _rank(self, kept: Kept) -> float:
        return kept.key * self._stratum_size(kept.answer)

    def _prune(self) -> None:
        self._kept.sort(key=self._rank)
        while len(self._kept) > MOST_FITS or self._values > MOST_VALUES:
            dropped = self._kept.pop()
            self._values -= _size(dropped)
            self._cutoff = self._rank(dropped)


def _size(kept: Kept) -> int:
    return 0 if kept.spectrum is None else kept.spectrum.intensities.size
