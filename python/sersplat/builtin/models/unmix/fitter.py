"""Spectra on any axis through the native fit."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.builtin.models.unmix.grid import LEAST_POINTS, Grid
from sersplat.builtin.models.unmix.options import UnmixOptions
from sersplat.builtin.models.unmix.references import Prepared
from sersplat.plugin import Bools, Floats, InputError, Library, Spectra

LASER_LINE = 100.0  # cm⁻¹; below this, filters and stray light differ most between instruments
WIDEST = 20_000.0


@dataclass(frozen=True)
class Fitted:
    """N spectra by K substances. Signals are multiples of a substance's mean reference, supposing it is there.

    Attributes:
        searched: Whether enough of the substance's bands lay in the spectrum's range.
        blank: The blank's signal.
        foreign: The size of the foreign bands, as a fraction of all bands.
        bands: Their shifts, for the spectra that have any.
        rivals: Pairs of substances that a spectrum cannot tell apart, for the spectra that have any.
    """

    probability: Floats
    signal: Floats
    error: Floats
    limit: Floats
    share: Floats
    share_limit: Floats
    searched: Bools
    has_signal: Bools
    blank: Floats
    unexplained: Floats
    foreign: Floats
    bands: dict[int, list[float]]
    rivals: dict[int, list[tuple[int, int]]]

    @classmethod
    def empty(cls, count: int, substances: int) -> Fitted:
        shape = count, substances
        arrays: dict[str, Any] = {name: np.zeros(shape) for name in ("probability", "signal", "share")}
        arrays |= {name: np.full(shape, np.nan) for name in ("error", "limit", "share_limit")}
        arrays |= {name: np.zeros(count) for name in ("blank", "unexplained", "foreign")}
        return cls(**arrays, searched=np.ones(shape, bool), has_signal=np.zeros(count, bool), bands={}, rivals={})


class Fitter:
    def __init__(self, library: Library, options: UnmixOptions) -> None:
        self.library, self.options = library, options
        start, stop = min(part.shifts[0] for part in library.parts), max(part.shifts[-1] for part in library.parts)
        lowest = options.start if options.start is not None else LASER_LINE if stop > 3 * LASER_LINE else start
        start, stop = max(start, lowest), stop if options.stop is None else min(stop, options.stop)
        self.span = Grid.within(start, stop)
        if self.span[1] - self.span[0] < LEAST_POINTS or stop - start > WIDEST:
            raise InputError(
                f"the references would be fitted from {start:g} to {stop:g} cm⁻¹, and that range must be 34 to "
                f"{WIDEST:,.0f} cm⁻¹ wide: check their axis, and unmix.start and unmix.stop"
            )
        self.whole = Prepared(library, Grid(*self.span))
        self._prepared = lru_cache(8)(lambda span: Prepared(library, Grid(*span), self.whole.sizes))

    def groups(self, spectra: Spectra) -> Iterator[tuple[Any, Prepared]]:
        """The rows that cover each range, with the library on that range. Rows with too little are left out."""
        values = spectra.intensities
        if np.isnan(values[:, [0, -1]]).any():
            known = ~spectra.mask
            ends = np.column_stack([known.argmax(axis=1), len(spectra.shifts) - 1 - known[:, ::-1].argmax(axis=1)])
            distinct, places = np.unique(ends, axis=0, return_inverse=True)
            ranges = [(np.flatnonzero(places == place), pair) for place, pair in enumerate(distinct)]
        else:
            ranges = [(slice(None), [0, -1])]  # type: ignore[list-item]
        for rows, pair in ranges:
            first, last = Grid.within(*spectra.shifts[pair])
            span = max(first, self.span[0]), min(last, self.span[1])
            if span[1] - span[0] >= LEAST_POINTS:
                yield rows, self.whole if span == self.span else self._prepared(span)

    def fit(self, spectra: Spectra, present: Bools | None = None) -> Fitted:
        fitted = Fitted.empty(len(spectra), len(self.library.substances))
        for rows, prepared in self.groups(spectra):
            given = None if present is None else np.ascontiguousarray(present[rows])
            answers = prepared.core.analyze(spectra.intensities[rows], spectra.shifts, self.options, given)
            answers["present"] = answers["probability"] > 0.5 if given is None else given
            _store(fitted, rows, np.arange(len(spectra))[rows], prepared, answers)
        return fitted


def _store(fitted: Fitted, rows: Any, numbers: NDArray[np.intp], prepared: Prepared, answers: dict[str, Any]) -> None:
    """The core gives sizes as fractions of each spectrum's norm."""
    searched, weight = prepared.sizes > 0, answers["weight"]
    scale = np.outer(answers["norm"], searched / np.where(searched, prepared.sizes, 1))
    fitted.probability[rows], fitted.searched[rows] = answers["probability"], searched[:-1]
    fitted.has_signal[rows], fitted.foreign[rows] = answers["norm"] > 0, answers["foreign"]
    fitted.signal[rows], fitted.blank[rows] = weight * scale[:, :-1], answers["blank"] * scale[:, -1]
    fitted.error[rows], fitted.limit[rows] = answers["error"] * scale[:, :-1], answers["limit"] * scale[:, :-1]

    total = answers["called"] + answers["unexplained"] + answers["blank"].clip(0) + np.finfo(float).tiny
    fitted.unexplained[rows] = answers["unexplained"] / total
    weight, called = weight.clip(0), answers["present"]
    others = (total[:, None] - weight * called).clip(np.finfo(float).tiny)
    fitted.share[rows] = weight / (others + weight)
    fitted.share_limit[rows] = answers["limit"] / (total[:, None] + answers["limit"])
    start = prepared.grid.shifts[0]
    fitted.bands.update({int(numbers[row]): [start + place for place in places] for row, places in answers["bands"]})
    fitted.rivals.update({int(numbers[row]): pairs for row, pairs in answers["rivals"]})
