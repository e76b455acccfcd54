"""Finding components one at a time, in what the references and the other components leave."""

import numpy as np

from sersplat.data.spectra import Bools, Floats
from sersplat.learn.bands import norms, unit
from sersplat.learn.fit import MISFIT_ROWS, Fit
from sersplat.learn.resolve import FAINTEST, LEAST_HOLDERS, MOST_COMPONENTS, Resolution

SEEDS = 120
PATIENCE = 4
"""So many recurring residuals in a row may be mere changes of what is known, before the search ends."""


def grow(run: Resolution, count: int | None = None) -> None:
    """Add components while something recurs that is new, or until there are `count`."""
    ignored: list[Floats] = []
    residuals, refused = run.fit().residuals, 0
    while len(run.found) < (count or MOST_COMPONENTS) and refused < PATIENCE:
        direction, holders = _recurring(residuals, forced=bool(count))
        if not holders.any():
            return
        purest = unit(run.rows[holders].mean(axis=0, dtype=float))
        if count or run.novelty(purest, run.found).shape > FAINTEST:
            run.adopt(np.vstack([run.found, purest]))
            residuals, refused = run.fit().residuals, 0
            if ignored:
                spanned = np.linalg.qr(Fit(np.array(ignored), run.basis).residuals.T)[0]
                residuals = residuals - residuals @ spanned @ spanned.T
        else:
            ignored.append(direction)
            residuals, refused = residuals - np.outer(residuals @ direction, direction), refused + 1


def _recurring(residuals: Floats, forced: bool) -> tuple[Floats, Bools]:
    """The direction that most of the residuals' power shares, and the samples with most of it, if enough show it."""
    sizes, directions = norms(residuals), unit(residuals)
    largest = np.argsort(-sizes, kind="stable")
    seeds = directions[largest[np.unique(np.geomspace(1, len(sizes), 2 * SEEDS).astype(int) - 1)[:SEEDS]]]
    leading = seeds.mean(axis=0)
    for _ in range(8):
        leading = unit(residuals @ leading @ residuals)
    seeds = np.vstack([leading, -leading, seeds])
    cosines = seeds @ directions.T
    # The cosine of two residuals that share nothing, from how they scatter once the leading directions are out.
    common = unit(np.linalg.eigh(seeds[2:] @ seeds[2:].T)[1][:, ::-1][:, : min(8, len(seeds) // 4)].T @ seeds[2:])
    chance = 1.48 * np.median(
        np.abs(cosines[2:, :MISFIT_ROWS] - seeds[2:] @ common.T @ (common @ directions[:MISFIT_ROWS].T))
    )
    points = residuals.shape[1]
    least = max(min(5 * chance, 0.6), min(7 / np.sqrt(points), 0.95), 0.35)
    shown = (cosines > 0.7 * least) * cosines * sizes
    enough = min(LEAST_HOLDERS, len(sizes))
    strong = (shown > FAINTEST * 0.8).sum(axis=1) >= enough
    for seed in np.argsort(-np.square(np.square(shown)).sum(axis=1) * strong, kind="stable")[: min(4, strong.sum())]:
        votes = shown[seed]
        for _ in range(3):
            total = votes @ residuals
            # Each sample is held against the direction of the others, since any agrees with itself.
            along = residuals @ total
            rest = np.sqrt((total @ total - 2 * votes * along + (votes * sizes) ** 2).clip(1e-30))
            along = (along - votes * sizes**2) / rest
            votes = np.where(along > least * sizes, along, 0.0)
        if (votes > FAINTEST).sum() >= enough:
            return unit(total), votes >= 0.8 * np.sort(votes)[-enough]
    along = np.abs(cosines[0] * sizes)
    return leading, (along == along.max()) & forced
