"""The library's spectra, made ready for mixing."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sersplat.plugin import Floats, InputError, Library, State, warn
from sersplat.references.rows import bridged

WIDEST_BAND = 300  # cm⁻¹; anything broader counts as baseline
LEAST_SHARED = 0.5  # of a typical substance's range


@dataclass(frozen=True)
class Stock:
    """References without gaps, over the range in which they are mixed.

    Attributes:
        signals: (R, L) references less the mean blank, sorted by substance.
        labels: (R,) the substance of each.
        amounts: (R,) what each held, in `unit`. 1 unless every substance has amounts in the same unit.
        blanks: (B, L), or one row of zeros.
    """

    substances: list[str]
    unit: str
    shifts: Floats
    signals: Floats
    labels: NDArray[np.intp]
    amounts: Floats
    blanks: Floats

    @classmethod
    def of(cls, library: Library, replicates: bool) -> Stock:
        """With every replicate, or with one mean for each substance and for the blank."""
        span = _mixed_range(library)
        shifts, values = library.spectra.shifts[span], library.spectra.intensities[:, span]
        amounts, unit = reference_amounts(library) or (np.ones(len(values)), "")
        usable = ~np.isnan(values).all(axis=1)
        order = np.argsort(library.labels, kind="stable")
        order = order[(usable & (library.labels >= 0) & (amounts > 0))[order]]
        labels, amounts = library.labels[order], amounts[order]
        # Bridging a replicate's gaps would erase bands that the other replicates show.
        means = library.means[:, span]
        references = means[labels] + bridged(values[order] - means[labels], shifts)
        blanks = bridged(values[usable & (library.labels < 0)], shifts)
        blank = blanks.mean(axis=0, keepdims=True) if len(blanks) else np.zeros((1, len(shifts)))
        blanks = blanks if replicates and len(blanks) else blank
        signals = bridged(references - blank, shifts)
        if not replicates:
            signals, amounts, labels = _means(signals, labels), _means(amounts, labels), np.unique(labels)
        signals, blanks = signals.astype(np.float32), blanks.astype(np.float32)
        return cls(list(library.substances), unit, shifts, signals, labels, amounts, blanks)

    @cached_property
    def bands(self) -> Floats:
        """(K, L): each substance's mean signal above its own baseline."""
        return above_baseline(_means(self.signals, self.labels), self.shifts).astype(np.float32)

    def any_of(self, substances: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
        """A random replicate for each entry of `substances`."""
        return rng.integers(np.searchsorted(self.labels, substances), np.searchsorted(self.labels, substances, "right"))

    def nearest(self, substances: NDArray[np.intp], amounts: Floats, rng: np.random.Generator) -> NDArray[np.intp]:
        """For each entry, a random one of the replicates whose amount is the nearest to that asked for."""
        rows = np.zeros(len(substances), dtype=np.intp)
        for substance in np.unique(substances):
            asked, own = substances == substance, np.flatnonzero(self.labels == substance)
            distance = np.abs(np.log(amounts[asked, None] / self.amounts[own]))
            rows[asked] = own[np.argmin(distance + 1e-9 * rng.random(distance.shape), axis=1)]
        return rows

    def state(self) -> State:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return State({key: values.pop(key) for key in ("substances", "unit")}, values)


def _mixed_range(library: Library) -> slice:
    """The points of the library's axis within the range of every substance; or all, if that leaves too little."""
    if not library.substances:
        raise InputError("there is no substance to mix: give a library with at least one")
    known = ~np.isnan(library.means)
    starts, stops = known.argmax(axis=1), known.shape[1] - known[:, ::-1].argmax(axis=1)
    if stops.min() - starts.max() >= LEAST_SHARED * np.median(stops - starts):
        return slice(starts.max(), stops.min())
    names = dict.fromkeys(repr(library.substances[place]) for place in (starts.argmax(), stops.argmin()))
    warn(
        f"the references share little of their ranges (see {' and '.join(names)}), so in simulated mixtures "
        "each has bands only where it was measured"
    )
    return slice(starts.min(), stops.max())


def reference_amounts(library: Library) -> tuple[Floats, str] | None:
    """What each reference held, and the unit, if each substance has amounts in the same unit."""
    count = len(library.labels)
    amounts = np.asarray(library.metadata.get("amount", np.full(count, np.nan)), dtype=np.float64)
    known = (library.labels >= 0) & (amounts > 0)
    units = {str(unit).strip() for unit in library.metadata.get("unit", np.full(count, ""))[known]}
    if len(units) == 1 and len(set(library.labels[known])) == len(library.substances):
        return amounts, units.pop()
    return None


def above_baseline(values: Floats, shifts: Floats) -> Floats:
    """Each row less its morphological opening, which follows all that is broader than a band."""
    from scipy.ndimage import grey_opening

    return values - grey_opening(values, size=(1, max(3, round(WIDEST_BAND / np.median(np.diff(shifts))))))


def _means(values: Floats, labels: NDArray[np.intp]) -> Floats:
    _, starts, counts = np.unique(labels, return_index=True, return_counts=True)
    return (np.add.reduceat(values, starts, dtype=np.float64).T / counts).T
