"""The references that a method is trained on."""

import numpy as np

from sersplat.condition.damage import screen
from sersplat.data.library import Library
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError
from sersplat.events import warn


def curated(library: Library, standards: Spectra | None = None) -> tuple[Library, Library]:
    """The references with damage masked and without those that hold no signal, and the alternatives."""
    library = library.map(screen)
    if not any(part.mask.all(axis=1).any() for part in library.parts):
        return library, Library()
    kept = library.map(lambda part: part[~np.all(part.mask, axis=1)])
    if None in (places := kept.places(library.substances)):
        lost = library.substances[places.index(None)]
        raise InputError(
            f"no reference of {lost!r} holds a signal (all zero, constant or missing): replace or remove it"
        )
    warn(f"{len(library.labels) - len(kept.labels)} references hold no signal and are left out")
    return kept.ordered(library.substances), Library()
