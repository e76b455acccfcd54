"""The references as the matcher knows them: their means, and how their replicates vary."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sersplat.builtin.networks.matching.grid import band_passed, on_grid
from sersplat.plugin import Floats, Library, Training
from sersplat.references.rows import unit

KEY_BANDS = 8
PATTERNS, BLANK_PATTERNS = 3, 6
MOST_REPLICATES, FAMILIAR = 200, 16


class Catalogue(NamedTuple):
    """Band-passed spectra of unit norm.

    Attributes:
        references: (K, L) less what they hold of the blank.
        cover: (K, L) 1 where each was measured.
        patterns: (K, PATTERNS, L) the main ways in which its replicates differ, each at its standard deviation.
        blank: (1 + BLANK_PATTERNS, L) the mean blank and its patterns, or zeros.
        priors: (K,) log of each one's part of the calls to expect. Those with replicates are the ones that the
            laboratory looks for, so it grows with their number, up to `FAMILIAR`.
    """

    references: Floats
    cover: Floats
    patterns: Floats
    blank: Floats
    priors: Floats


@dataclass(frozen=True)
class Replicates:
    """Measured spectra on the grid. `labels` are places among the substances, and -1 for a blank."""

    values: Floats
    known: Floats
    labels: NDArray[np.intp]

    @classmethod
    def of(cls, library: Library, grid: Floats) -> Replicates:
        members = (np.flatnonzero(library.labels == label) for label in range(-1, len(library.substances)))
        rows = np.concatenate([own[:: 1 + len(own) // MOST_REPLICATES] for own in members])
        values, known = on_grid(library.spectra[rows], grid)
        return cls(values - values[:, :1], known, library.labels[rows])

    def __getitem__(self, rows: NDArray[np.intp]) -> Replicates:
        return Replicates(self.values[rows], self.known[rows], self.labels[rows])

    def halves(self, rng: np.random.Generator) -> tuple[Replicates, Replicates]:
        """Each substance's replicates dealt in two, so that no spectrum is matched to itself if that can be helped."""
        dealt = [rng.permutation(np.flatnonzero(self.labels == label)) for label in np.unique(self.labels)]
        first = np.concatenate([rows[len(rows) // 3 or len(rows) // 2 :] for rows in dealt])
        second = np.concatenate([rows[: len(rows) // 3 or 1] for rows in dealt])
        return self[first], self[second]

    def catalogue(self, substances: NDArray[np.intp]) -> Catalogue:
        passed = band_passed(self.values) * self.known
        blanks = self.labels < 0
        blank = unit(_mean(passed[blanks], self.known[blanks]))
        references, cover, patterns = [], [], []
        for label in substances:
            own, known = passed[self.labels == label], self.known[self.labels == label]
            mean = _mean(own, known)
            mean -= max(0.0, float(mean @ blank)) * blank * known.max(axis=0)
            references.append(unit(mean))
            cover.append(known.max(axis=0))
            patterns.append(_patterns(own, known, np.array([references[-1], blank]), PATTERNS))
        varied = _patterns(passed[blanks], self.known[blanks], blank[None], BLANK_PATTERNS)
        odds = np.bincount(self.labels[~blanks])[substances].clip(max=FAMILIAR)
        arrays = (references, cover, patterns, [blank, *varied], np.log(odds / odds.sum()))
        return Catalogue(*(np.array(each, np.float32) for each in arrays))


def forms(replicates: Replicates, training: Training, grid: Floats) -> tuple[Replicates, NDArray[np.intp]]:
    """With each further form of a substance as a reference of its own, and the substance of every reference."""
    count = len(training.substances)
    if not training.alternatives.substances:
        return replicates, np.arange(count)
    more = training.alternatives.map(training.view)
    owners = np.array(training.library.places(more.substances))[more.labels]
    pairs, labels = np.unique(
        np.column_stack([owners, more.metadata["form"]]).astype(np.intp), axis=0, return_inverse=True
    )
    values, known = on_grid(more.spectra, grid)
    values, known = np.vstack([replicates.values, values - values[:, :1]]), np.vstack([replicates.known, known])
    labels = np.append(replicates.labels, count + labels)
    return Replicates(values, known, labels), np.append(np.arange(count), pairs[:, 0])


def common(references: Floats) -> Floats:
    """What most references share, such as a substrate's bands; zeros if that could be a substance's own spectrum."""
    shared = np.median(references, axis=0)
    return shared * (
        len(references) > 3 and (unit(band_passed(references)) @ unit(band_passed(shared[None])).T).max() < 0.9
    )


def _mean(rows: Floats, known: Floats) -> Floats:
    return rows.sum(axis=0) / np.maximum(known.sum(axis=0), 1)


def _patterns(rows: Floats, known: Floats, fitted: Floats, count: int) -> Floats:
    """Principal components of what `fitted` leaves of the rows, relative to the first of `fitted`."""
    patterns = np.zeros((count, rows.shape[1]))
    if len(rows) > 2:
        weights = rows @ np.linalg.pinv(fitted, 1e-3)
        size = np.sqrt(np.sum(weights[:, 0] ** 2))
        left = (rows - weights @ fitted) * known / (size or 1)
        variances, mixes = np.linalg.eigh(left @ left.T)
        # What every direction holds is noise.
        kept = np.sqrt(np.maximum(1 - np.median(variances) / np.maximum(variances, 1e-30), 0))
        found = (kept[:, None] * (mixes.T @ left))[::-1][:count]
        patterns[: len(found)] = found
    return patterns
