"""The forms in which the API takes spectra, libraries and known mixtures."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from sersplat.condition.axis import AxisCorrection
from sersplat.data.backends import FilePath
from sersplat.data.library import Library
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError
from sersplat.events import PassedOver, Unreadable, emit, listening
from sersplat.files.reading import Source

Samples: TypeAlias = Spectra | FilePath | Iterable[Any]
"""Spectra, a pandas frame, a file or a folder, or several of these."""

Reading: TypeAlias = Callable[[Any], Iterator[Spectra]]
"""How a `Source` is gone through: `iter`, or with a cluster's help."""


def as_chunks(samples: Samples, locate: bool = False, read: Reading = iter) -> Iterator[Spectra]:
    """The files that could not be read, or were passed over, are events after the last chunk."""
    if isinstance(samples, Source):
        yield from read(samples)
        for path in samples.skipped:
            emit(PassedOver(path))
        for failure in samples.failures:
            emit(Unreadable(failure))
        return
    if isinstance(samples, np.ndarray):
        raise InputError("an array has no Raman shifts: pass sersplat.Spectra(intensities, shifts)")
    single = isinstance(samples, Spectra | str | PathLike) or _is_frame(samples) or not isinstance(samples, Iterable)
    items: Any = [samples] if single else samples
    for are_paths, run in groupby(items, key=lambda item: isinstance(item, str | PathLike)):
        if are_paths:
            yield from as_chunks(Source(list(run), locate=locate), read=read)
        else:
            yield from map(_as_spectra, run)


def as_library(library: Library | Samples | None) -> Library:
    return _as_given(library).with_blanks()


def _as_given(library: Library | Samples | None) -> Library:
    if isinstance(library, Library):
        return library
    if library is None:
        return Library()
    if isinstance(library, str | PathLike):
        return Library.read(library)
    if isinstance(library, list | tuple):
        return Library(*(part for item in library for part in _as_given(item).parts))
    return Library(*as_chunks(library))


def as_axis(standard: Samples | AxisCorrection) -> AxisCorrection:
    """What the spectra of a shift standard show."""
    if isinstance(standard, AxisCorrection):
        return standard
    # Whoever lets unreadable samples pass does not mean this file.
    with listening(_refuse, Unreadable):
        parts = list(filter(len, as_chunks(standard)))
    if not parts:
        raise InputError("the axis standard holds no spectrum")
    try:
        return AxisCorrection.of(Spectra.concat(parts))
    except InputError as error:
        raise InputError(": ".join([*map(str, parts[0].sources[:1]), str(error)])) from None


def _refuse(unreadable: Unreadable) -> None:
    raise InputError(unreadable.message)


def _is_frame(value: Any) -> bool:
    # Whoever has a frame has imported pandas already.
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def _as_spectra(value: Any) -> Spectra:
    if isinstance(value, Spectra):
        return value
    if _is_frame(value):
        return Spectra.from_frame(value)
    raise InputError(f"expected sersplat.Spectra, a pandas frame or a path, not {type(value).__name__}")
