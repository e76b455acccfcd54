"""Changes to a library. Each gives a new one."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.library import BLANK, Library, name_key
from sersplat.data.spectra import Bools
from sersplat.errors import UsageError
from sersplat.files.reading import Source
from sersplat.files.replicates import is_replicate

SOURCE = "source"
"""The column that names the file which a reference first came from."""


def imported(path: Path, laser: float | None, substance: str = "") -> Library:
    """The references in a file or folder. With `substance`, all its spectra are replicates of that."""
    inside = [entry for entry in path.iterdir() if not entry.name.startswith(".")] if path.is_dir() else []
    if inside and all(entry.is_file() and is_replicate(entry.stem, path.name) for entry in inside):
        substance = substance or path.name
    if substance:
        source = Source(path, laser, locate=True)
        parts = [part.replace(names=[substance] * len(part)) for part in source]
        if source.failures:
            raise UsageError(source.failures[0])
    else:
        parts = list(Library.read(path, laser=laser).parts)
    for place, part in enumerate(parts):
        kept = {key: column for key, column in part.metadata.items() if key not in ("file", "folder", "substance")}
        files = part.metadata.get("file", np.full(len(part), path.name, object))
        parts[place] = part.replace(metadata={SOURCE: files} | kept)
    return Library(*parts)


def rows_of(library: Library, substance: str) -> NDArray[np.intp]:
    """Its replicates, among all the library's spectra."""
    place = -1 if name_key(substance) == BLANK else library.places([substance])[0]
    if not len(rows := np.flatnonzero(library.labels == place)):
        raise UsageError(f"the library has no substance {substance!r}")
    return rows


def taken(library: Library, substance: str, name: str, source: str) -> Library:
    """One substance, for another library. Its amounts stay behind, since they held for another setup."""
    rows = rows_of(library, substance)
    library = renamed(library, rows, name)
    parts = [part[mask] for part, mask in zip(library.parts, _masks(library, rows), strict=True) if mask.any()]
    for place, part in enumerate(parts):
        kept = {key: column for key, column in part.metadata.items() if key not in ("amount", "unit", "substance")}
        parts[place] = part.replace(metadata=kept | {SOURCE: np.full(len(part), source, object)})
    return Library(*parts)


def with_new(library: Library, more: Library) -> Library:
    """Among a substance's measured references, such a spectrum would bend its amounts."""
    if held := {*map(name_key, library.substances)} & {*map(name_key, more.substances)}:
        raise UsageError(f"the library has {held.pop()} already: give this another name")
    return Library(*library.parts, *more.parts)


def without(library: Library, rows: Collection[int]) -> Library:
    return Library(*(part[~mask] for part, mask in zip(library.parts, _masks(library, rows), strict=True)))


def renamed(library: Library, rows: Collection[int], name: str) -> Library:
    """A name that the library has already merges the two."""
    if not name.strip():
        raise UsageError("give the substance a name")
    parts = zip(library.parts, _masks(library, rows), strict=True)
    return Library(*(part.replace(names=np.where(mask, name.strip(), part.names).tolist()) for part, mask in parts))


def with_amount(library: Library, rows: Collection[int], amount: float | None, unit: str) -> Library:
    if amount is not None and not 0 <= amount < np.inf:
        raise UsageError("an amount cannot be negative")
    parts = []
    for part, mask in zip(library.parts, _masks(library, rows), strict=True):
        columns: dict[str, NDArray[Any]] = {
            "amount": np.where(mask, np.nan if amount is None else amount, part.metadata.get("amount", np.nan)),
            "unit": np.where(mask, "" if amount is None else unit, _text(part.metadata.get("unit"))).astype(object),
        }
        parts.append(part.replace(metadata=part.metadata | columns) if mask.any() else part)
    return Library(*parts)


def _text(column: NDArray[Any] | None) -> Any:
    return column if column is not None and column.dtype == object else ""


def _masks(library: Library, rows: Collection[int]) -> list[Bools]:
    chosen = np.isin(np.arange(len(library.labels)), list(rows))
    return np.split(chosen, np.cumsum([len(part) for part in library.parts])[:-1])
