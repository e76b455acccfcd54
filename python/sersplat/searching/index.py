"""A library made ready to be searched."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sersplat.condition.damage import screen
from sersplat.condition.noise import featureless
from sersplat.data.library import Library, name_key
from sersplat.data.spectra import Bools, Floats, Spectra, sources_of
from sersplat.errors import InputError
from sersplat.pipeline.chain import Preprocessing
from sersplat.pipeline.conditioning import Conditioning
from sersplat.pipeline.inputs import Samples, as_library
from sersplat.pipeline.settings import DESPIKE, Settings
from sersplat.references import Grid, Prepared
from sersplat.references.curation import curated

CHUNK = 512
SHORTLIST = 25
"""The kernel is asked for no fewer hits, so that a short list is the start of a longer one."""
LITTLE_OVERLAP = 300.0
"""In cm⁻¹. A range that holds a band or two agrees with many references by chance."""


@dataclass(frozen=True)
class Ranking:
    """(N, top) arrays. `row` is a row of the prepared library, or -1 past a sample's last hit."""

    row: NDArray[np.intp]
    score: Floats
    shift: Floats
    flags: dict[str, Bools]


class Index:
    """Preparing a large library takes longer than searching it."""

    def __init__(self, library: Library | Samples) -> None:
        library = as_library(library)
        if not library.substances:
            raise InputError("the library holds no substance: give references with --library")
        self.sources = sources_of(library.parts)
        self._conditioning = Conditioning(Settings().choose(DESPIKE), Preprocessing([]), library)
        parts = [self._conditioning.despiked(part) for forms in curated(library) for part in forms.parts]
        self.prepared = Prepared(Library(*parts), Grid.over(parts))
        # The name of a blank's row, and of row -1, is empty.
        self.names = np.array([*self.prepared.library.substances, ""], object)[np.append(self.prepared.substance, -1)]

    def __len__(self) -> int:
        return len(self.prepared.library.substances)

    def conditioned(self, chunks: Iterable[Spectra]) -> Iterator[Spectra]:
        """Without damage and spikes, and with noise alone masked whole."""
        for given in (some for chunk in chunks for some in chunk.chunks(CHUNK)):
            spectra = self._conditioning.despiked(screen(given))
            dead = spectra.flags["no_signal"] | featureless(spectra.intensities)
            values = np.where(dead[:, None], np.nan, spectra.intensities)
            yield spectra.replace(intensities=values, flags=spectra.flags | {"no_signal": dead})

    def rank(self, spectra: Spectra, top: int, omitted: Sequence[Collection[str]] | None = None) -> Ranking:
        """Each substance by its best form. `omitted` are, for each spectrum, names that are not to be listed."""
        wanted = max(top, SHORTLIST) + max(map(len, omitted or [()]))
        found = self.prepared.core.search(spectra.intensities, spectra.shifts, wanted)
        rows, figures = np.full((len(spectra), top), -1), np.full((len(spectra), top, 2), np.nan)
        blank, names = np.zeros(len(spectra), bool), self.names
        for place, hits in enumerate(found):
            keys = {name_key(name) for name in omitted[place]} if omitted else set()
            listed: set[str] = set()
            for row, score, shift in hits:
                name = names[row]
                if score <= 0 or len(listed) == top:
                    break
                if not name:
                    blank[place] |= not listed
                elif name not in listed and not (keys and name_key(name) in keys):
                    rows[place, len(listed)], figures[place, len(listed)] = row, (min(score, 1.0), shift)
                    listed.add(name)
        alive = ~spectra.flags["no_signal"]
        flags = {"blank": blank, "little_overlap": alive & (self._overlap(spectra, rows[:, 0]) < LITTLE_OVERLAP)}
        return Ranking(rows, figures[..., 0].round(4), figures[..., 1], flags)

    def reference(self, row: int) -> tuple[Floats, Floats]:
        """The shifts and intensities of one row as it is compared: the replicates' mean, less the blank."""
        span = slice(*self.prepared.spans[row])
        return self.prepared.grid.shifts[span], self.prepared.profiles[row, span]

    def _overlap(self, spectra: Spectra, rows: NDArray[np.intp]) -> Floats:
        """In cm⁻¹: what each spectrum has measured of its row's range, or for row -1 of the whole library's."""
        grid = self.prepared.grid
        spans = np.where(rows[:, None] < 0, [0, grid.end], self.prepared.spans[rows])
        start, stop = grid.shifts[spans[:, :1]], grid.shifts[spans[:, 1:] - 1]
        shared = ~spectra.mask & (spectra.shifts >= start) & (spectra.shifts <= stop)
        return shared @ np.gradient(spectra.shifts)
