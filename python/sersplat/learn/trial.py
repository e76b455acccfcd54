"""Trying the components on the run. They must explain what the references leave, and not change what those say."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from sersplat.data.discovery import Component, Discovery
from sersplat.data.library import BLANK, Library
from sersplat.data.result import SURE, Result
from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.learn.bands import STEP, Grid, norms
from sersplat.learn.describing import without_baseline
from sersplat.learn.pool import Pool
from sersplat.learn.resolve import LEAST_HOLDERS
from sersplat.learn.shortlist import SHORT_LIBRARY
from sersplat.pipeline.counts import LIKELY
from sersplat.pipeline.method import Method
from sersplat.pipeline.trained import Recipe
from sersplat.references.rows import bridged

TRIED = 300
"""So many of the run's spectra are analysed with and without the components."""
RULED_OUT = 0.1
"""The probability below which the references alone rule a substance out."""
FOLLOWS = 1 / 3
"""A substance follows a component if it is called in this share of the holders in which it was ruled out."""
FEW = 0.02
"""Of the spectra: so many changed calls are not worth a component's rows, or a network's training."""
ROUNDS = 2


@dataclass(frozen=True)
class Trial:
    """`alone` (N, K) are the probabilities of the `plain` method, which has only the references, for the `spectra`."""

    plain: Method
    train: Callable[[Recipe], Method]
    spectra: list[Spectra]
    alone: Floats

    @classmethod
    def of(cls, pool: Pool, plain: Method, learnt: Discovery, train: Callable[[Recipe], Method]) -> "Trial":
        plain, spectra = plain.knowing(replace(learnt, components=[])), pool.drawn(TRIED)
        return cls(plain, train, spectra, judged(plain, spectra).probability)

    def method(self, components: list[Component], *blank: Spectra) -> Method:
        recipe, learnt = self.plain.recipe, self.plain.learnt
        assert recipe and learnt
        library = Library(*recipe.library.parts, *blank) if blank else recipe.library
        return self.train(replace(recipe, library=library, learnt=replace(learnt, components=components)))

    def mended(self, components: list[Component]) -> Method:
        """Without the components that stand in for a substance, and with the others given back the references that
        only follow them: those were taken out of them by mistake."""
        result = judged(method := self.method(components), self.spectra)
        if (stand_ins := self._stand_ins(result)).any():
            components = list(compress(components, ~stand_ins))
            result = judged(method := self.method(components), self.spectra)
        for _ in range(ROUNDS if components else 0):
            if not (owed := self._followers(result)).any():
                break
            components = [_given(*each, self.plain.library) for each in zip(components, owed, strict=True)]
            result = judged(method := self.method(components), self.spectra)
        return method

    def with_blank(self, method: Method) -> tuple[Method, Component | None]:
        """A component that all samples share becomes the blank, if as a substance it brings calls out of nothing."""
        assert method.learnt and method.recipe
        components, count = method.learnt.components, self.alone.shape[1]
        shared = next((each for each in components if each.shared), None)
        if not shared or method.recipe.standards or (method.library.labels < 0).any():
            return method, None
        new = judged(method, self.spectra).present[:, :count] & (self.alone < 0.5)
        least = max(FEW * len(new), 1)
        if new.sum() <= least:
            return method, None
        blank = shared.spectrum.replace(names=[BLANK], metadata={"estimated": np.ones(1, bool)})
        other = self.method([each for each in components if each is not shared], blank)
        called = judged(other, self.spectra).present[:, :count]
        # The other way round, the blank would be the one to make calls.
        spurious, others = (new & ~called).sum(), (called & ~new & (self.alone < 0.5)).sum()
        return (other, shared) if spurious > max(least, others, (new & called).sum()) else (method, None)

    def changes_calls(self, method: Method) -> bool:
        """Whether its components alter which substances of the library are called, in more than a few spectra."""
        changed = judged(method, self.spectra).present[:, : self.alone.shape[1]] != (self.alone > 0.5)
        return bool(changed.any(axis=1).mean() > FEW)

    def _stand_ins(self, result: Result) -> Bools:
        """Whether each component takes most of a substance's clear calls, and so is that as this run shows it."""
        count = self.alone.shape[1]
        # A short library lists what is likely to be there, while a long one has a look-alike for anything.
        clear = self.alone.round(3) >= (LIKELY if count <= SHORT_LIBRARY else SURE)
        own = (np.nan_to_num(result.share) * result.present)[:, count:]
        leading = (own == own.max(axis=1, keepdims=True)) & (own > 0)
        taken = leading.T.astype(int) @ (clear & ~result.present[:, :count])
        return ((taken >= LEAST_HOLDERS) & (2 * taken > clear.sum(axis=0))).any(axis=1)

    def _followers(self, result: Result) -> Floats:
        """(components, K): the share of each substance, over the component's, that is called only beside that."""
        count = self.alone.shape[1]
        known, own = np.hsplit(np.nan_to_num(result.share) * result.present, [count])
        ruled_out = self.alone < RULED_OUT
        owed = np.zeros((own.shape[1], count))
        for place, share in enumerate(own.T):
            # A sample speaks for the component that it has most of, and the more as it has more.
            say = share**2 * (own.argmax(axis=1) == place)
            forced = ruled_out & (known > 0) & (say > 0)[:, None]
            for k in np.flatnonzero((say @ forced > FOLLOWS * (say @ ruled_out)) & (forced.sum(axis=0) > 1)):
                owed[place, k] = np.median(known[forced[:, k], k] / share[forced[:, k]])
        return owed


def judged(method: Method, parts: list[Spectra]) -> Result:
    return Result.concat([method.judge(part) for part in parts])


def _given(component: Component, shares: Floats, library: Library) -> Component:
    """With so much of each reference added, as a share of its own bands."""
    spectrum, values = component.spectrum, component.spectrum.intensities.copy()
    grid = Grid.over(spectrum.shifts[0], spectrum.shifts[-1], STEP)
    for k in np.flatnonzero(shares).tolist():
        measured = bridged(library.replicates(k).on(spectrum.shifts).intensities, spectrum.shifts).mean(axis=0)[None]
        reference = Spectra(without_baseline(measured, spectrum.shifts), spectrum.shifts)
        own, size = norms(grid.bands(grid.sampled([spectrum, reference])))
        values += shares[k] * own / size * reference.intensities
    return replace(component, spectrum=spectrum.replace(intensities=values))
