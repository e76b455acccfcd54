"""Files and folders to a library."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from os import PathLike
from pathlib import Path

import numpy as np

from sersplat.data.backends import PluginOptions
from sersplat.data.library import Library, name_key
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError, SersplatError
from sersplat.files.folders import AnyPath, Found
from sersplat.files.layout.conventions import is_setting
from sersplat.files.reading import Source, merged
from sersplat.files.replicates import ALIKE, MOST_COMPARED, UNLIKE, cosines, is_replicate, uncounted, wording

_COLLECTION = re.compile(r"^(\w+[ _-])?librar|^(references|refs|standards|substances|spectra)[\W_\d]*$", re.IGNORECASE)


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
    firsts: dict[str, dict[str, Spectra]] = {}
    for _, run in groupby(source.pieces(), key=lambda piece: piece.files):
        pieces = list(run)
        files = [source.listing.found[place] for place in pieces[0].files]
        own = _own_substances(files[0], [piece.spectra for piece in pieces])
        for place, (spectra, _, _) in enumerate(pieces):
            metadata, repeats = dict(spectra.metadata), len(spectra) // len(files)
            if "substance" in metadata:
                names = [str(name) for name in metadata.pop("substance")]
            elif own:
                names = own[place]
            else:
                _check_one_substance(files[0], spectra)
                names = [file.within[0] if file.within else file.stem for file in files] * repeats
                for row, file in enumerate(files):
                    if file.within and file.stem.replace(" ", "").isalpha():
                        firsts.setdefault(file.within[0], {})[file.stem] = spectra[row]
            if files[0].within is not None:
                places = ["/".join([*(file.within or ()), file.name]) for file in files]
                metadata["file"] = np.array(places * repeats, dtype=object)
            _check(files[0], names, spectra)
            yield spectra.replace(names=names, named=True, metadata=metadata, sources=source.sources)
    for folder, spectra_of in firsts.items():
        _check_subfolder(Path(source.paths[0], folder), spectra_of)


def _own_substances(file: Found, parts: list[Spectra]) -> list[list[str]] | None:
    """The substance of each spectrum, if the file names them. If not, its spectra are replicates of one."""
    if any("substance" in part.metadata for part in parts):
        return None
    titles = (file.stem, *(file.within or ())[:1])
    names = [part.names for part in parts] if all(part.named for part in parts) else None
    sheets = [list(part.metadata["sheet"]) for part in parts] if all("sheet" in p.metadata for p in parts) else None
    if names and not file.within and _COLLECTION.search(file.stem):
        return names
    if names and file.within is None and not all(is_replicate(name, file.stem) for name in set(chain(*names))):
        return names
    return (names and _substances(file, parts, names, titles)) or (sheets and _substances(file, parts, sheets, titles))


def _substances(file: Found, parts: list[Spectra], labels: list[list[str]], titles: tuple[str, ...]) -> list | None:
    """The file or its folder may be named for the substance, so the spectra must bear out labels that differ."""
    places = {label: (part, row) for part, each in zip(parts, labels, strict=True) for row, label in enumerate(each)}
    wordings = {label: wording(label, titles) for label in places}
    if len(places) < 2 or not any(wordings.values()):
        return None
    distinct = list({words: label for label, words in wordings.items()}.values())
    compared = (distinct if len(distinct) > 1 else list(places))[:MOST_COMPARED]
    likeness = cosines([part[row] for part, row in map(places.__getitem__, compared)])
    if len(distinct) > 1 and min(likeness) < ALIKE:
        named = uncounted(label for label in places if wordings[label])
        return [[named.get(label, titles[-1]) for label in each] for each in labels]
    titled = all(name_key(titles[-1]) in name_key(label) or not wordings[label] for label in places)
    if (len(distinct) > 1 and not titled) or np.median(likeness) < UNLIKE:
        raise InputError(
            f"{file.shown}: neither their names nor their bands tell whether {compared[0]!r} and {compared[1]!r} are "
            f"both {titles[-1]!r}. If so, call them 1, 2, ... If not, call the file `library`, outside any subfolder"
        )
    return None


def _check_subfolder(folder: Path, spectra_of: dict[str, Spectra]) -> None:
    """`sugars/glucose.txt` and `sugars/fructose.txt` are no replicates."""
    stems = [stem for stem in spectra_of if wording(stem, ()) and name_key(folder.name) not in name_key(stem)]
    if len(stems) > 1 and np.median(cosines([spectra_of[stem] for stem in stems])) < UNLIKE:
        raise InputError(
            f"{folder}: a subfolder holds one substance, but {stems[0]!r} and {stems[1]!r} are named and look like "
            f"two. Move them out of it, or if they are all {folder.name!r}, put that in their names"
        )


def _check_one_substance(file: Found, spectra: Spectra) -> None:
    """Substances under a heading that we do not know must not pass for replicates of one."""
    if file.within:
        return
    unknown = (
        (label, cells) for label, cells in spectra.metadata.items() if not is_setting(label) and label != "sheet"
    )
    label, column = next(unknown, ("", np.empty(0)))
    if (
        not spectra.named
        and column.dtype == object
        and len({re.sub(r"[\W_\d]", "", name_key(str(c))) for c in column}) > 1
    ):
        raise InputError(
            f"{file.shown}: if the column {label!r} names the substances, call it `substance`. If not, add one"
        )
    if _COLLECTION.search(file.stem):
        raise InputError(
            f"{file.shown}: its spectra have no names: add a column `substance`, or name the file for theirs"
        )


def _check(file: Found, names: list[str], spectra: Spectra) -> None:
    if not all(name.strip() for name in names):
        raise InputError(f"{file.shown}: a reference has no substance name: fill in every row of `substance`")
    amounts = spectra.metadata.get("amount")
    if amounts is not None and amounts.dtype.kind == "f" and (amounts < 0).any():
        raise InputError(f"{file.shown}: {names[int(np.argmax(amounts < 0))]!r} has a negative amount: correct it")
