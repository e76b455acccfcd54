"""From a run's pool to what is learnt. docs/learning.md describes each step."""

import numpy as np

from sersplat.data.discovery import LEAST_OFFSET, Discovery
from sersplat.data.library import Library
from sersplat.data.spectra import Spectra
from sersplat.learn.bands import unit
from sersplat.learn.describing import described, spectra_of
from sersplat.learn.doubts import Opinion, believed, spikes
from sersplat.learn.frame import Frame, References
from sersplat.learn.growing import grow
from sersplat.learn.offset import offset_of
from sersplat.learn.peeling import peel, take_out
from sersplat.learn.pool import Pool
from sersplat.learn.pruning import join_forms, prune
from sersplat.learn.resolve import LEAST_HOLDERS, Resolution

LEAST_RUN = 12
"""Fewer distinct spectra say nothing about a library."""
PEELINGS = 3


def recovered(
    pool: Pool,
    library: Library,
    opinion: Opinion | None,
    standards: Spectra | None = None,
    components: int | None = None,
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
    if opinion and not components:
        # A component may have swallowed a reference whole, which then seemed not to be needed.
        called = run.called(opinion(spectra_of(frame, references, run)[0]))
        run.used = np.union1d(run.used, np.flatnonzero(called.any(axis=0)))
    spectra = _purified(frame, references, run)
    if opinion and not components and take_out(run, run.called(opinion(spectra))):
        spectra = _rendered(frame, references, run)[0]
    fit = run.fit()
    kept = np.arange(len(spectra))
    if not components:
        kept = kept[believed(frame, references, run, spectra, opinion, standards)]
        kept = kept[~spikes(spectra, fit.held[:, len(run.used) :])[kept]]
    return Discovery(pool.total, described(frame, references, run, fit, spectra, kept), offset, misfit)


def _purified(frame: Frame, references: References, run: Resolution) -> Spectra:
    """A component that was mended with another can in turn be peeled off that one."""
    for _ in range(PEELINGS):
        peel(run)
        spectra, mended = _rendered(frame, references, run)
        if not mended:
            break
    return spectra


def _rendered(frame: Frame, references: References, run: Resolution) -> tuple[Spectra, bool]:
    spectra, owed = spectra_of(frame, references, run)
    run.found = unit(run.found + owed @ run.basis)
    return spectra, bool(owed[:, len(run.used) :].any())
