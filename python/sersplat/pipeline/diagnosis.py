"""Why nothing was found, where the cause is how the spectra were saved and not what is in them."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from sersplat.condition.bands import find_bands
from sersplat.data.result import Result
from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.events import warn
from sersplat.pipeline.identity import identify
from sersplat.pipeline.plan import Plan

TRIED = 3
OFFSETS = [sign * offset for offset in range(40, 281, 40) for sign in (1, -1)]
"""In cm⁻¹. A laser line that is stated 2 nm off at 532 nm moves the axis by 70, and the model bridges 20."""
CERTAIN = 0.99
LEAST_BANDS = 3
"""Some reference lies under any lone band, at some offset."""


def diagnosed(plan: Plan, results: Iterator[Result]) -> Iterator[Result]:
    """The same results. Only the first is looked into, so that a run of true unknowns is not slowed."""
    for first in islice(results, 1):
        _diagnose(plan, first)
        yield first
    yield from results


def _diagnose(plan: Plan, result: Result) -> None:
    """Warn if most spectra are `unknown`, and would be explained upside down, reversed or moved."""

    def sure(probability: Floats) -> Bools:
        return np.delete(probability, list(plan.unknowns), axis=1).max(axis=1, initial=0) >= CERTAIN

    lost = np.flatnonzero(result.flags.get("unknown", False) & ~sure(result.probability))
    if 2 * len(lost) <= len(result):
        return
    some = result.spectra[0][lost[np.linspace(0, len(lost) - 1, min(TRIED, len(lost))).astype(int)]]
    for changed, cause, offset in _changes(some):
        seen = plan.conditioning(changed)
        evidence = identify(plan, seen, len(result.substances)).evidence
        rows = np.flatnonzero(sure(evidence.probability) & ~evidence.flags["unknown"])
        rows = rows[
            np.array([len(find_bands(seen.shifts, seen.intensities[row]).shift) for row in rows]) >= LEAST_BANDS
        ]
        if 2 * len(rows) > len(some):
            left = np.median(evidence.notes["shift"][rows]) if "shift" in evidence.notes else 0
            warn(f"the samples match no reference as they are, but do {cause.format(offset - left)}")
            return


def _changes(spectra: Spectra) -> Iterator[tuple[Spectra, str, int]]:
    values, shifts = spectra.intensities, spectra.shifts
    yield spectra.replace(intensities=-values), "upside down: check which spectrum was subtracted from which", 0
    yield spectra.replace(intensities=values[:, ::-1]), "in reverse: check the order of their shifts", 0
    for offset in OFFSETS:
        cause = "with {:+.0f} cm⁻¹ added to their axis: check the laser line that it rests on"
        yield spectra.replace(shifts=shifts + offset), cause, offset
