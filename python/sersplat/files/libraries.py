"""Files and folders to a library."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from os import PathLike

import numpy as np

from sersplat.data.library import Library, name_key
from sersplat.data.spectra import PluginOptions, Spectra
from sersplat.errors import InputError, SersplatError
from sersplat.files.folders import AnyPath, Found
from sersplat.files.reading import Piece, Source, merged

_COLLECTION = re.compile(r"^(\w+[ _-])?librar|^(references|refs|standards|substances|spectra)[\W_\d]*$", re.IGNORECASE)
_REPLICATE = re.compile(
    r"(|intensity|counts|spectrum|spec|scan|rep|replicate|run|spot|point|frame|measurement|trial|sample|col|y|s|v"
    r"|.*spec\W?data.*|processed|dark subtracted|mean|average)[\W_\d]*"
)


class _References(Source):
    def is_stray(self, file: Found, error: SersplatError) -> bool:
        """To pass over `ethanol.txt` would drop a substance, so only what is named as notes may be unreadable."""
        could_be_reference = file.name.lower().endswith((".txt", ".csv", ".xlsx")) and not file.is_named_as_notes
        return not could_be_reference and super().is_stray(file, error)


def read_library(
    paths: AnyPath | Iterable[AnyPath],
    laser: float | None = None,
    options: PluginOptions | None = None,
) -> Library:
    """From tables with a `substance` column, files named by their substance, and folders of either.

    In a folder, a subfolder names the substance of all the files in it. `options` are the readers'.
    """
    parts: list[Spectra] = []
    for path in [paths] if isinstance(paths, str | PathLike) else paths:
        source = _References(path, laser, options=options)
        parts += merged(_named(source))
        if source.failures:
            raise InputError(source.failures[0])
    return Library(*parts)


def _named(source: Source) -> Iterator[Spectra]:
    for _, run in groupby(source.pieces(), key=lambda piece: piece.files):
        pieces = list(run)
        files = [source.listing.found[place] for place in pieces[0].files]
        own = _names_substances(files[0], pieces)
        for spectra, _, _ in pieces:
            metadata, repeats = dict(spectra.metadata), len(spectra) // len(files)
            if "substance" in metadata:
                names = [str(name) for name in metadata.pop("substance")]
            elif own:
                names = spectra.names
            else:
                _check_one_substance(files[0], spectra)
                names = [file.within[0] if file.within else file.stem for file in files] * repeats
            if files[0].within is not None:
                places = ["/".join([*(file.within or ()), file.name]) for file in files]
                metadata["file"] = np.array(places * repeats, dtype=object)
            _check(files[0], names, spectra)
            yield spectra.replace(names=names, named=True, metadata=metadata, sources=source.sources)


def _names_substances(file: Found, pieces: list[Piece]) -> bool:
    """Whether the names in a file are substances, rather than replicates of the one that the file is named for."""
    if file.within or not all(piece.spectra.named for piece in pieces):
        return False
    if _COLLECTION.search(file.stem):
        return True
    names, stem = {name_key(name) for piece in pieces for name in piece.spectra.names}, name_key(file.stem)
    return file.within is None and not all(_REPLICATE.fullmatch(name.replace(stem, "").strip(" _-")) for name in names)


def _check_one_substance(file: Found, spectra: Spectra) -> None:
    """Substances under a heading that we do not know must not pass for replicates of one."""
    if file.within:
        return
    label, column = next(iter(spectra.metadata.items()), ("", np.empty(0)))
    if (
        not spectra.named
        and column.dtype == object
        and len({re.sub(r"[\W_\d]", "", name_key(str(c))) for c in column}) > 1
    ):
        raise InputError(
            f"{file.path}: if the column {label!r} names the substances, call it `substance`. If not, add such a column"
        )
    if _COLLECTION.search(file.stem):
        raise InputError(
            f"{file.path}: its spectra have no names: add a column `substance`, or name the file for theirs"
        )


def _check(file: Found, names: list[str], spectra: Spectra) -> None:
    if not all(name.strip() for name in names):
        raise InputError(f"{file.path}: a reference has no substance name: fill in every row of `substance`")
    amounts = spectra.metadata.get("amount")
    if amounts is not None and amounts.dtype.kind == "f" and (amounts < 0).any():
        raise InputError(f"{file.path}: {names[int(np.argmax(amounts < 0))]!r} has a negative amount: correct it")
