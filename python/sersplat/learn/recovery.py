"""From a run's pool to what is learnt. docs/learning.md describes each step."""

from collections.abc import Callable
from itertools import count

import numpy as np

from sersplat import kernels
from sersplat.data.discovery import LEAST_OFFSET, Component, Discovery
from sersplat.data.library import Library, name_key
from sersplat.data.result import SURE
from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.learn.bands import Places, high_passed, unit
from sersplat.learn.fit import Fit
from sersplat.learn.frame import Frame, References
from sersplat.learn.growing import grow
from sersplat.learn.novelty import novelty
from sersplat.learn.offset import offset_of
from sersplat.learn.peeling import SHARP, overdrawn, peel, resembles, skew
from sersplat.learn.pool import Pool
from sersplat.learn.pruning import join_forms, prune
from sersplat.learn.resolve import LEAST_HOLDERS, Resolution

LEAST_RUN = 12
"""Fewer distinct spectra say nothing about a library."""
SHARED, RARE = 0.95, 0.05
UNLIKE = 0.9
"""A component this novel corrects no reference, unless the model is sure of that one in it."""
STIFF = 50.0
"""In cm⁻¹: the width beyond which a hump in a component is taken for baseline."""

Opinion = Callable[[Spectra], Floats]
"""The probability (N, K) that a method trained on the library alone gives each substance."""


def recovered(
    pool: Pool, library: Library, opinion: Opinion, standards: Spectra | None = None, components: int | None = None
) -> Discovery:
    """The library and the standards are conditioned as the pool is. `components` fixes how many are found."""
    least = components or (LEAST_RUN if library.substances else LEAST_HOLDERS)
    if len(pool.order) < least or not (frame := Frame.of(pool, library)):
        return Discovery(pool.total)
    references, offset = References.of(library, frame.grid), None
    if library.substances and frame.typical.sum() >= LEAST_RUN:
        offset = offset_of(frame.rows[frame.typical], references.bands, frame.grid.step)
        if offset and abs(offset) >= LEAST_OFFSET and (moved := Frame.of(pool, library, offset)):
            frame, references = moved, References.of(library, moved.grid)
    if len(frame.rows) < least:
        return Discovery(pool.total)
    run = Resolution(frame.rows, references.bands, references.modes, frame.grid.step)
    grow(run, components)
    if not components:
        prune(run)
    run.settle(3)
    if not (components or library.parts):
        join_forms(run)
    misfit = round(run.fit().ordinary_misfit, 3)
    if not len(run.found):
        return Discovery(pool.total, [], offset, misfit)
    peel(run)
    spectra, owed = _spectra(frame, references, run)
    run.found = unit(run.found + owed @ references.bands[run.used])
    fit = run.fit()
    kept = np.arange(len(spectra))
    if not components:
        kept = kept[
            _believed(frame, references, run, fit, owed, opinion(spectra) if library.substances else None, standards)
        ]
        kept = kept[~_spikes(spectra, fit.held[:, len(run.used) :])[kept]]
    return Discovery(pool.total, _described(frame, references, run, fit, spectra, kept), offset, misfit)


def _spectra(frame: Frame, references: References, run: Resolution) -> tuple[Spectra, Floats]:
    """The components at the run's own resolution, and how much of each used reference had to be given back to them."""
    measured, first, weights = frame.measured(), len(run.used), run.weights()
    prior = np.zeros((len(run.basis), len(measured.shifts)))
    for row, mean in zip(prior, references.means[run.used], strict=False):
        row[:] = np.interp(measured.shifts, frame.grid.shifts, mean)
    # Stronger spectra hold less of the backgrounds that no component stands for.
    trust = (frame.sizes / np.median(frame.sizes)).clip(0.1, 10)
    values = run.regressed(measured.intensities, weights, prior, trust)
    stiffness = (STIFF / np.median(np.diff(measured.shifts))) ** 4
    steps = [{"name": "asls", "lam": stiffness, "p": 0.02}]
    known, values = np.split(kernels.run(np.vstack([prior[:first], values]), measured.shifts, steps)[0], [first])
    owed = np.array([overdrawn(each, known, measured.shifts) for each in values])
    values = values + owed @ known
    amounts = weights[:, first:] * frame.sizes[:, None]
    strong = [np.quantile(column[column > 0], 0.8) if column.any() else 1.0 for column in amounts.T]
    gaps = np.interp(measured.shifts, frame.grid.shifts, frame.grid.gaps) > 0.5
    return Spectra(values * np.array(strong)[:, None], measured.shifts, mask=gaps), owed


def _believed(
    frame: Frame,
    references: References,
    run: Resolution,
    fit: Fit,
    owed: Floats,
    opinions: Floats | None,
    standards: Spectra | None,
) -> list[bool]:
    """Whether each component is a spectrum, and is not substances of the library as this run shows them."""
    sharp = high_passed(run.found, SHARP / run.step)
    believed = [skew(each) > -0.2 for each in sharp]
    if standards:
        known = np.vstack([references.bands, unit(frame.grid.bands(frame.grid.sampled([standards])))])
        for place, found in enumerate(run.found):
            believed[place] &= novelty(found, known, references.modes, run.step).shape > 0.3
    if opinions is None:
        return believed
    shown, misfit = run.shown(fit), run.firm_misfit(run.basis)
    for place, (found, probability) in enumerate(zip(run.found, opinions, strict=True)):
        called, new = np.flatnonzero(probability >= 0.5), run.novelty(found, run.found[:0], run.expected(fit)).shape
        # A reference that fits other samples has shown how it looks here. Any other may look just like this.
        hidden = any(resembles(found, references.bands[k], run.step) for k in called[~shown[called]])
        # It only corrected a reference that does not fit, and would make a call of that one in its holders.
        owing = run.used[owed[place] > 0]
        correction = np.isin(owing, called[(probability[called] >= SURE) | (new < UNLIKE)]).any()
        # Made mostly of substances that it never occurs without, it would take their calls.
        tied = run.used[[row for row in run.inseparable[place] if row < len(run.used)]]
        held = high_passed(
            references.bands[np.intersect1d(tied, np.flatnonzero(probability >= SURE))], SHARP / run.step
        )
        mixture = len(held) and kernels.nnls(held, unit(sharp[place]))[1] < 0.75
        believed[place] &= not (hidden or correction or mixture) and new > (3 * misfit if len(called) else 0.2)
    return believed


def _spikes(spectra: Spectra, weights: Floats) -> Bools:
    """Spikes are left where some reference has a sharp band, and in a long run a few strike the same point."""
    values = np.pad(np.nan_to_num(spectra.intensities), ((0, 0), (1, 1)))
    rows, top = np.arange(len(values)), values[:, 1:-1].argmax(axis=1) + 1
    narrow = values[rows, top - 1] + values[rows, top + 1] < 0.4 * values[rows, top]
    return narrow & ((weights > 0.1).mean(axis=0) < RARE)


def _described(
    frame: Frame, references: References, run: Resolution, fit: Fit, spectra: Spectra, kept: Places
) -> list[Component]:
    first = len(run.used)
    clear = fit.weights[:, first:] > np.maximum(3 * fit.errors[:, first:], 0.05)
    share = clear[frame.typical].mean(axis=0) if frame.typical.any() else clear.mean(axis=0)
    # What is hardly among those drawn at random is rare, and its holders were kept for their bands.
    drawn = np.where(clear[frame.typical].sum(axis=0) >= LEAST_HOLDERS, np.rint(share * frame.pool.total), 0)
    counts = np.maximum(drawn, clear.sum(axis=0)).astype(int)
    prominence = fit.held[frame.typical, first:].sum(axis=0) + 1e-3 * fit.held[:, first:].sum(axis=0)
    kept = kept[np.argsort(-prominence[kept], kind="stable")]
    taken = set(map(name_key, references.names))
    fresh = (name for number in count(1) if (name := f"unknown {number}") not in taken)
    names = {first + place: next(fresh) for place in kept.tolist()}
    names |= {place: references.names[used] for place, used in enumerate(run.used) if used < len(references.names)}
    described = []
    for place in kept.tolist():
        cosines = references.bands[: len(references.names)] @ run.found[place]
        nearest = [
            (references.names[k], round(float(cosines[k]), 2)) for k in np.argsort(-cosines)[:3] if cosines[k] > 0.2
        ]
        caveats = []
        if together := [names[other] for other in run.inseparable[place] if other in names]:
            caveats.append(
                f"no sample holds it without {' or '.join(together)}, so their bands may be shared out wrongly"
            )
        if nearest and novelty(run.found[place], references.bands[[cosines.argmax()]], [], run.step).bands < 0.5:
            caveats.append(f"it has the bands of {nearest[0][0]}, so it may be a relative, or that in another state")
        if len(run.basis) == 1 or counts[place] < 2 * LEAST_HOLDERS:
            caveats.append("the samples that hold it are few or all alike, so it may be a mixture")
        spectrum = spectra[place].replace(names=[names[first + place]], named=True)
        shared = bool(share[place] >= SHARED and len(run.basis) > 1)
        described.append(Component(spectrum, int(counts[place]), _strongest(spectrum), nearest, caveats, shared))
    return described


def _strongest(spectrum: Spectra) -> list[float]:
    """The places of up to eight bands."""
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    smooth = gaussian_filter1d(np.nan_to_num(spectrum.intensities[0]), 2 / np.median(np.diff(spectrum.shifts)))
    places, peaks = find_peaks(smooth, prominence=0.08 * smooth.max())
    return [round(float(spectrum.shifts[places[k]]), 1) for k in np.argsort(-peaks["prominences"])[:8]]
