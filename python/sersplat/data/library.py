"""Reference spectra of pure substances."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data import backends
from sersplat.data.backends import PluginOptions
from sersplat.data.spectra import Floats, Spectra, join_columns
from sersplat.errors import InputError

BLANK = "blank"
_BLANK_NAME = re.compile(r"(blanks?|background)[\W_\d]*(\(.*\))?")
MAX_SUBSTANCES = 100_000


def name_key(name: str) -> str:
    """Names that differ only in case, outer spaces or Unicode form are the same name."""
    return unicodedata.normalize("NFKC", name).strip().casefold()


class Library:
    """Spectra named by their substance. A repeated name is a replicate, and `blank` is the background.

    The metadata `amount` and `unit` say how much of the substance a reference held.

    Attributes:
        parts: The spectra as given, each part on its own axis.
        substances: In order of first appearance, without `blank`.
        labels: For each spectrum of the parts in turn, its place in `substances`, or -1 for a blank.
    """

    def __init__(self, *parts: Spectra) -> None:
        self.parts = tuple(part for part in parts if len(part))
        spelled: dict[str, str] = {}
        names = [name for part in self.parts for name in part.names]
        keys = [*map(name_key, names)]
        for key, name in zip(keys, names, strict=True):
            spelled.setdefault(key, name.strip())
        if "" in spelled:
            raise InputError("a reference has no substance name: fill in the `substance` column")
        spelled.pop(BLANK, None)
        if len(spelled) > MAX_SUBSTANCES:
            raise InputError(f"a library may hold {MAX_SUBSTANCES:,} substances, not {len(spelled):,}: split it")
        self.substances = list(spelled.values())
        places = {key: place for place, key in enumerate(spelled)}
        self.labels = np.array([places.get(key, -1) for key in keys], dtype=np.intp)

    @classmethod
    def read(
        cls, *paths: str | PathLike[str], laser: float | None = None, options: PluginOptions | None = None
    ) -> Library:
        """From tables with a `substance` column, or folders with a file or a subfolder per substance."""
        return backends.readers().read_library(paths, laser, options)

    @cached_property
    def spectra(self) -> Spectra:
        """Every reference on one axis, masked where its own axis does not reach."""
        return Spectra.concat(self.parts)

    @cached_property
    def metadata(self) -> dict[str, NDArray[Any]]:
        return join_columns([part.metadata for part in self.parts], [len(part) for part in self.parts])

    @cached_property
    def means(self) -> Floats:
        """(K, L): each substance's mean on the axis of `spectra`, NaN where no replicate has a value."""
        values = self.spectra.intensities[self.labels >= 0]
        known, labels = ~np.isnan(values), self.labels[self.labels >= 0]
        order = np.argsort(labels, kind="stable")
        starts = np.searchsorted(labels[order], np.arange(len(self.substances)))
        with np.errstate(invalid="ignore"):
            sums = np.add.reduceat(np.where(known, values, 0)[order], starts, dtype=np.float64)
            return sums / np.add.reduceat(known[order], starts, dtype=np.float64)

    @property
    def blanks(self) -> Spectra:
        return self.spectra[self.labels < 0]

    def replicates(self, substance: int) -> Spectra:
        return self.spectra[self.labels == substance]

    def map(self, change: Callable[[Spectra], Spectra]) -> Library:
        """The library with `change` applied to each part on that part's own axis."""
        parts = [change(part) for part in self.parts]
        if [part.names for part in parts] == [part.names for part in self.parts]:
            return _labelled(parts, self.substances, self.labels)
        changed = Library(*parts)
        return changed.ordered(self.substances) if len(changed.labels) == len(self.labels) else changed

    def with_blanks(self) -> Library:
        """With the name `blank` for `Blank 2` or `background`, and for the zero level of a substance's series."""
        named = [_BLANK_NAME.fullmatch(name_key(name)) is not None for name in self.substances]
        blank = np.array([*named, False])[self.labels]
        amounts = self.metadata.get("amount")
        if amounts is not None and amounts.dtype.kind in "fiu":
            blank |= (amounts == 0) & (self.labels >= 0) & np.isin(self.labels, self.labels[amounts > 0])
        if not blank.any():
            return self
        each = iter(blank)
        return Library(*(part.replace(names=[BLANK if next(each) else n for n in part.names]) for part in self.parts))

    def ordered(self, substances: Sequence[str]) -> Library:
        """The same references, with all their substances in the order and spelling given."""
        if list(substances) == self.substances:
            return self
        places = np.argsort(np.array(self.places(substances)))
        return _labelled(self.parts, substances, np.append(places, -1)[self.labels])

    def places(self, names: Sequence[str]) -> list[int | None]:
        """Where each name stands in `substances`."""
        places = {name_key(name): place for place, name in enumerate(self.substances)}
        return [places.get(name_key(name)) for name in names]

    def __repr__(self) -> str:
        return f"<Library: {len(self.substances):,} substances, {len(self.labels):,} spectra>"


def _labelled(parts: Sequence[Spectra], substances: Sequence[str], labels: NDArray[np.intp]) -> Library:
    """Without matching the names again, which in a large library takes longer than changing the spectra."""
    library = Library()
    library.parts, library.substances, library.labels = tuple(parts), list(substances), labels
    return library
