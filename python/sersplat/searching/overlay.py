"""One sample beside its best hits, band by band."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sersplat.condition.bands import Bands, find_bands, without_background
from sersplat.data.spectra import Bools, Floats

SAME_BAND = 7.0
"""In cm⁻¹, or a third of a wider band's width: how far apart two instruments may place one band."""
STRONG = 0.2
"""Of a reference's highest band. A weaker one may be lost in the sample's noise."""
LASER_WING = 100.0


@dataclass(frozen=True)
class Trace:
    """A spectrum without its background, scaled so that its highest point is 1."""

    name: str
    shifts: Floats
    values: Floats
    bands: Bands

    @classmethod
    def of(cls, name: str, shifts: Floats, values: Floats) -> Trace:
        grid, above = without_background(shifts, values)
        bands, top = find_bands(shifts, values), above.max(initial=0) or 1.0
        measured = np.interp(grid, shifts, ~np.isnan(values)) > 0.5
        return cls(name, grid, np.where(measured, above / top, np.nan), bands)

    def has(self, bands: Bands) -> Bools:
        """For each of another spectrum's bands, whether this one has it too."""
        reach = np.maximum(np.maximum.outer(bands.width, self.bands.width) / 3, SAME_BAND)
        return np.count_nonzero(np.abs(bands.shift[:, None] - self.bands.shift) <= reach, axis=1) > 0


@dataclass(frozen=True)
class Overlay:
    """The hits are moved onto the sample's axis, and cut to its range."""

    sample: Trace
    hits: list[Trace]

    @classmethod
    def of(cls, name: str, shifts: Floats, values: Floats, hits: list[tuple[str, Floats, Floats]]) -> Overlay:
        if shifts[-1] > 3 * LASER_WING:
            values = np.where(shifts < LASER_WING, np.nan, values)
        measured = ~np.isnan(values)
        traces = [
            Trace.of(hit, at, np.where(np.interp(at, shifts, measured, 0, 0) > 0.5, reference, np.nan))
            for hit, at, reference in hits
        ]
        return cls(Trace.of(name, shifts, values), traces)

    def matched_by(self) -> list[list[str]]:
        """For each of the sample's bands, the hits that have it."""
        held = [(hit.name, hit.has(self.sample.bands)) for hit in self.hits]
        return [[name for name, has in held if has[band]] for band in range(len(self.sample.bands.shift))]

    def missing(self, hit: Trace) -> Floats:
        """The shifts of a hit's strong bands that the sample lacks."""
        strong = hit.bands.relative_height >= STRONG
        return hit.bands.shift[strong & ~self.sample.has(hit.bands)]
