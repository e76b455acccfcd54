"""How many substances a run's samples hold, as a prior for the calls that their spectra leave in doubt."""

from collections.abc import Collection, Sequence

import numpy as np

from sersplat.data.spectra import Floats

USUAL = np.array([2, *2.5 / np.arange(2, 7)])
"""How many samples with n + 1 substances a model expects for each with n: Poisson's ratios, for a mean of 2.5."""
PRIOR_SAMPLES = 10
"""The usual ratios weigh as much as so many of the run's samples."""
MOST_FACTOR = 4.0
"""On a call's odds. It is small, so that the one sample that is unlike its run keeps a clear call."""
UNDERCOUNT = 3.0
"""Faint substances go uncalled, so a ratio counts against a call only if it is so many times below the usual."""
LIKELY = 0.8
"""The run raises no probability above this: only its own spectrum makes a call sure."""
CERTAIN = 0.99
"""From here on it changes none, so that a rare particle stays as sure as its spectrum makes it."""
HOPELESS = 0.01


def counted(probability: Floats, unknowns: Collection[int]) -> list[int]:
    """How many of the samples hold 0, 1, 2, ... of the library's substances."""
    return np.bincount(np.delete(probability > 0.5, list(unknowns), axis=1).sum(axis=1)).tolist()


def given_counts(probability: Floats, counts: Sequence[int], unknowns: Collection[int]) -> Floats:
    """The odds of each sample's n-th likeliest substance follow how often the run's samples have an n-th."""
    seen = np.pad(counts, (0, len(USUAL) + 1))[: len(USUAL) + 1]
    ratios = (seen[1:] + PRIOR_SAMPLES * USUAL) / (seen[:-1] + PRIOR_SAMPLES)
    factors = np.append(
        (ratios / USUAL).clip(1, MOST_FACTOR) * (UNDERCOUNT * ratios / USUAL).clip(1 / MOST_FACTOR, 1), 1
    )
    candidates = probability > HOPELESS
    candidates[:, list(unknowns)] = False
    rows, columns = np.nonzero(candidates)
    order = np.lexsort((-probability[rows, columns], rows))
    cells = rows[order], columns[order]
    chance = probability[cells]
    # Equal probabilities share a rank, so that the library's order changes nothing.
    first = np.flatnonzero(np.r_[True, (np.diff(rows) != 0) | (np.diff(chance) != 0)][: len(rows)])
    rank = np.repeat(first, np.diff([*first, len(rows)])) - np.searchsorted(rows, rows)
    raised = chance * factors[rank.clip(max=len(USUAL))] ** np.interp(chance, [LIKELY, CERTAIN], [1, 0])
    changed = probability.copy()
    changed[cells] = np.minimum(raised / (raised + 1 - chance), np.maximum(chance, LIKELY))
    return changed
