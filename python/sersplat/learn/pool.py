"""The spectra of a run that are learnt from: a bounded number, and the same ones in whatever order they come."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.learn.bands import norms

TYPICAL = 1000
CELL, CELLS = 8.0, 500
"""The axis is cut into so many cells, of this width in cm⁻¹."""
PER_CELL = 4
"""The spectra with the strongest band in each cell are kept too: that is how a rare particle gets in."""
Keys = NDArray[np.uint64]


@dataclass(frozen=True)
class Pool:
    """Distinct spectra, each part on its own axis.

    Attributes:
        order: Sorts the rows of all the parts by their content.
        typical: In that order, those that were drawn at random rather than for a band.
        total: The spectra of the whole run.
    """

    parts: list[Spectra]
    order: NDArray[np.intp]
    typical: Bools
    total: int

    def drawn(self, count: int) -> list[Spectra]:
        """So many of the typical spectra."""
        chosen = np.isin(np.arange(len(self.order)), self.order[:count])
        masks = np.split(chosen, np.cumsum([*map(len, self.parts)])[:-1])
        return [part[mask] for part, mask in zip(self.parts, masks, strict=True) if mask.any()]


def pooled(chunks: Iterable[Spectra]) -> Pool:
    """Of spectra whose damage is masked and whose spikes are gone."""
    held: list[tuple[Spectra, Keys, Floats]] = []
    total = waiting = 0
    last_key, bar = ~np.uint64(0), np.zeros(CELLS, np.float32)
    for chunk in chunks:
        total += len(chunk)
        keys, heights = _surveyed(chunk)
        wanted = ((keys <= last_key) | ((heights >= bar) & (heights > 0)).any(axis=1)) & ~chunk.flags["no_signal"]
        held.append((chunk[wanted], keys[wanted], heights[wanted]))
        if (waiting := waiting + int(wanted.sum())) > 2 * TYPICAL:
            (held, last_key, bar), waiting = _thinned(held), 0
    if not held:
        return Pool([], np.empty(0, np.intp), np.empty(0, bool), total)
    held = _thinned(held)[0]
    order = np.argsort(np.concatenate([np.empty(0, np.uint64), *(keys for _, keys, _ in held)]))
    return Pool([part for part, _, _ in held], order, np.arange(len(order)) < TYPICAL, total)


def _thinned(
    held: list[tuple[Spectra, Keys, Floats]],
) -> tuple[list[tuple[Spectra, Keys, Floats]], np.uint64, Floats]:
    """The spectra still worth holding, and the key and the heights that a further one must match."""
    keys, rows = np.unique(np.concatenate([keys for _, keys, _ in held]), return_index=True)
    heights = np.concatenate([heights for _, _, heights in held])
    kept, bar = np.zeros(len(heights), bool), np.zeros(CELLS, np.float32)
    kept[rows[:TYPICAL]] = True
    cells = np.flatnonzero(heights.any(axis=0))
    heights, each = heights[rows].T[cells], np.arange(len(cells))
    for _ in range(PER_CELL if len(rows) > TYPICAL else 0):
        best = heights.argmax(axis=1)
        bar[cells] = heights[each, best]
        kept[rows[best[bar[cells] > 0]]] = True
        heights[each, best] = 0
    masks = np.split(kept, np.cumsum([len(part) for part, _, _ in held])[:-1])
    thinned = [(p[mask], k[mask], h[mask]) for (p, k, h), mask in zip(held, masks, strict=True) if mask.any()]
    return thinned, keys[TYPICAL - 1] if len(keys) >= TYPICAL else ~np.uint64(0), bar


def _surveyed(spectra: Spectra) -> tuple[Keys, Floats]:
    """A hash of each spectrum, and how far each cell stands above its surroundings and the noise, against all bands."""
    cells, starts, counts = np.unique(spectra.shifts // CELL, return_index=True, return_counts=True)
    means = np.add.reduceat(spectra.intensities, starts, axis=1) / counts
    bits, odd = np.nan_to_num(means).view(np.uint64), _mixed(np.arange(1, len(cells) + 1, dtype=np.uint64)) | 1
    keys = _mixed((bits ^ bits >> np.uint64(32)) @ odd)
    heights = np.zeros((len(spectra), CELLS), np.float32)
    if len(cells) > 8:
        centred = np.nan_to_num(means[:, 3:-3] - (means[:, :-6] + means[:, 6:]) / 2)
        top = np.abs(centred).max(axis=1, keepdims=True) + np.finfo(float).tiny
        above = (centred / top).astype(np.float32)
        # Noise sets the lower quartile of the bends, which is 0.32 of their deviation, and that is 3 of a cell's.
        bends = np.sort(np.abs(np.diff(above, 2)), axis=1)
        noise = bends[:, bends.shape[1] // 4, None] / (0.32 * 3)
        above = (above - 4 * noise) / norms(above).clip(1)[:, None]
        inside = slice(*np.searchsorted(cells[3:-3], [0, CELLS]))
        heights[:, cells[3:-3][inside].astype(int)] = above[:, inside].clip(0)
    return keys, heights


def _mixed(bits: Keys) -> Keys:
    """Every bit of a word comes to depend on all the others."""
    bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    return bits ^ bits >> np.uint64(29)
