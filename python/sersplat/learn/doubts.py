"""The last tests of a component: whether it is a spectrum at all, and not one that is known already."""

from collections.abc import Callable

import numpy as np

from sersplat import kernels
from sersplat.data.result import SURE
from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.learn.bands import high_passed, unit
from sersplat.learn.frame import Frame, References
from sersplat.learn.novelty import novelty
from sersplat.learn.peeling import SHARP, resembles, skew
from sersplat.learn.resolve import Resolution

RARE = 0.05
FOREIGN = 0.8
"""With this share of foreign bands, a component is not a substance of which it holds a trace."""

Opinion = Callable[[Spectra], Floats]
"""The probability (N, K) that a method trained on the library alone gives each substance."""


def believed(
    frame: Frame,
    references: References,
    run: Resolution,
    spectra: Spectra,
    opinion: Opinion | None,
    standards: Spectra | None,
) -> list[bool]:
    """Whether each component is a spectrum, and is not substances of the library as this run shows them."""
    sharp = high_passed(run.found, SHARP / run.step)
    kept = [skew(each) > -0.2 for each in sharp]
    if standards:
        known = np.vstack([references.bands, unit(frame.grid.bands(frame.grid.sampled([standards])))])
        for place, found in enumerate(run.found):
            kept[place] &= novelty(found, known, references.modes, run.step).shape > 0.3
    fit = run.fit()
    kept = [one and not _continues(references, run, fit.held, place) for place, one in enumerate(kept)]
    if not opinion:
        return kept
    shown, misfit = run.shown(fit), run.firm_misfit(run.basis)
    for place, (found, probability) in enumerate(zip(run.found, opinion(spectra), strict=True)):
        called, new = np.flatnonzero(probability >= 0.5), run.novelty(found, run.found[:0], run.expected(fit))
        # A reference that fits other samples has shown how it looks here. Any other may look just like this.
        unshown = references.bands[called[~shown[called]]]
        hidden = any(resembles(found, each, run.step) for each in unshown)
        hidden = hidden and novelty(found, unshown, [], run.step).bands < FOREIGN
        # Made mostly of substances that it never occurs without, it would take their calls.
        tied = run.used[[row for row in run.inseparable[place] if row < len(run.used)]]
        held = high_passed(
            references.bands[np.intersect1d(tied, np.flatnonzero(probability >= SURE))], SHARP / run.step
        )
        mixture = len(held) and kernels.nnls(held, unit(sharp[place]))[1] < 0.75
        kept[place] &= not (hidden or mixture) and new.shape > (3 * misfit if len(called) else 0.2)
    return kept


def _continues(references: References, run: Resolution, held: Floats, place: int) -> bool:
    """Whether it is a reference's bands beyond that one's range: the two go together, and it has no others."""
    weights, found = unit(held.T), run.found[place]
    for row, k in enumerate(run.used):
        known = references.known[k]
        own, inside = unit(references.bands[k, known]), found[known]
        new = inside @ inside - (inside @ own) ** 2
        together = weights[row] @ weights[len(run.used) + place] > 0.95 or (inside @ own) ** 2 > 10 * new
        if together and 10 * new < found[~known] @ found[~known]:
            return True
    return False


def spikes(spectra: Spectra, weights: Floats) -> Bools:
    """Spikes are left where some reference has a sharp band, and in a long run a few strike the same point."""
    values = np.pad(np.nan_to_num(spectra.intensities), ((0, 0), (1, 1)))
    rows, top = np.arange(len(values)), values[:, 1:-1].argmax(axis=1) + 1
    narrow = values[rows, top - 1] + values[rows, top + 1] < 0.4 * values[rows, top]
    return narrow & ((weights > 0.1).mean(axis=0) < RARE)
