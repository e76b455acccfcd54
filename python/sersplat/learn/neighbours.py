"""In a map, what a point's neighbours hold settles the calls that its own spectrum leaves in doubt."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.positions import Rows, Sources, neighbours, positions, steps
from sersplat.data.result import Result
from sersplat.data.spectra import Floats
from sersplat.events import Warned, listening, progress
from sersplat.learn.replay import Replay
from sersplat.pipeline.judging import judge
from sersplat.pipeline.verdicts import with_verdicts

DOUBT = 0.02
"""A probability nearer than this to 0 or 1 is left as it is."""
AROUND, LIFT = [0.0, 0.08, 0.3, 0.7], [-2.0, 0.0, 0.0, 2.5]
"""The log odds that are added, by the neighbours' mean probability. At an edge or in a small particle it is none."""
COHERENT = 0.3
"""Neighbours count in full where their probabilities correlate so much, and not at all where it could be chance."""


def with_neighbours(results: Iterable[Result], shape: tuple[int, ...] = ()) -> Iterator[Result]:
    """The same chunks. `shape` is that of the whole run, if it was given as an array."""
    chunks = iter(results)
    pixels = positions({}, shape)
    for first in chunks:
        if pixels or positions(first.metadata, ()):
            break
        yield first
    else:
        return
    method, field = first.method, Field(len(first.substances), pixels[:2] if pixels else None)
    assert method

    def bare() -> Iterator[Result]:
        yield replace(first, method=None)
        yield from (replace(result, method=None) for result in chunks)

    held = Replay(bare, _size, repeatable=False)
    with progress("Analysing the map") as advance:
        for result in held.first():
            field.add(result)
            advance(len(result))
    cells, lifts = field.lifts()
    start = 0
    for result in held.again():
        own = slice(*np.searchsorted(cells, [start, start + result.present.size]))
        lift = np.zeros(result.present.shape)
        lift.flat[cells[own] - start] = lifts[own]
        start += lift.size
        if len(rows := np.flatnonzero(lift.any(axis=1))):
            with listening(lambda _: None, Warned):
                again = judge(method.plan, method.substances, result.spectra[0][rows], lift=lift[rows])
                result = result.patched(rows, again)
                result = with_verdicts(result, result.verdicts.limits) if result.verdicts else result
        yield replace(result, method=method)


def _size(result: Result) -> int:
    return result.spectra[0].intensities.nbytes + 7 * result.probability.nbytes


class Field:
    """The positions of a run's points, and those of their probabilities that are not next to none."""

    def __init__(self, substances: int, pixels: tuple[Floats, Floats] | None = None) -> None:
        self._substances, self._pixels, self._count = substances, pixels, 0
        self._sources, self._parts = Sources(), list[tuple[NDArray[Any], ...]]()

    def add(self, result: Result) -> None:
        first, self._count = self._count, self._count + len(result)
        given = positions(result.metadata, ()) or [axis[first : self._count] for axis in self._pixels or ()]
        x, y = np.array(given[:2]) if given else np.full((2, len(result)), np.nan)
        live = ~result.flags["no_signal"]
        cells = np.flatnonzero(result.probability > DOUBT)
        files = self._sources.numbers(result.metadata, len(result))
        self._parts.append((x, y, live, files, first * self._substances + cells, result.probability.flat[cells]))

    def lifts(self) -> tuple[Rows, Floats]:
        """Ascending places in the run's (N, K) probabilities, and the log odds to add there."""
        x, y, live, files, cells, chances = map(np.concatenate, zip(*self._parts, strict=True))
        starts = np.searchsorted(cells, np.arange(len(x) + 1) * self._substances)
        lifts = np.zeros(len(cells))
        for sheet in self._sources.sheets(x, y, files):
            points = sheet.points
            near = neighbours(x[points], y[points], steps(x[points], y[points]))
            # A point without a signal says nothing of what is there.
            near[~np.append(live[points], False)[near]] = len(points)
            counts = starts[points + 1] - starts[points]
            rows = np.repeat(np.arange(len(points)), counts)
            own = np.arange(len(rows)) + np.repeat(starts[points] - counts.cumsum() + counts, counts)
            lifts[own] = _lifts(near, rows, cells[own] % self._substances, chances[own])
        return cells[lifts != 0], lifts[lifts != 0]


def _lifts(near: Rows, rows: Rows, places: Rows, chances: Floats) -> Floats:
    """For the probabilities of one map, each at a row and the place of a substance."""
    count = len(near)
    touching = (near < count).sum(axis=1)
    around, shared, spread = np.zeros(len(rows)), 0.0, 0.0
    for place in np.unique(places):
        own, image = np.flatnonzero(places == place), np.zeros(count + 1)
        image[rows[own]] = chances[own]
        around[own] = image[near[rows[own]]].sum(axis=1) / touching[rows[own]].clip(1)
        level = chances[own].sum() ** 2 / count
        shared, spread = shared + chances[own] @ around[own] - level, spread + chances[own] @ chances[own] - level
    # The wells of a plate have positions too, and nothing to do with each other.
    coherence = round(shared / max(spread, 1e-9), 6)
    weight = min(coherence / COHERENT, 1) if coherence > 4 / np.sqrt(touching.sum() / 2 + 1) else 0
    return weight * np.interp(around, AROUND, LIFT) * (chances < 1 - DOUBT) * (touching[rows] > 1)
