"""The files that paths stand for, and what to call each."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sersplat.errors import InputError
from sersplat.files.archives import ARCHIVES, split_name, unpack

AnyPath = str | os.PathLike[str]

_DIGITS = re.compile(r"([0-9]+)")
_HIDDEN = (".", "~$", "__MACOSX")
_PART = re.compile(r"[ _-]*\(?Y-Axis\)?$")  # of WITec's export in three files
_NOTES = re.compile(
    r"(?<![a-z])(read.?me|notes?|log|info|comments?|licen[cs]e|protocol|meta(data)?|settings|param(eter)?s"
    r"|truth|amounts|results?|summary|todo|description)(?![a-z])",
    re.IGNORECASE,
)


class Found(NamedTuple):
    """A file.

    Attributes:
        within: The subfolders that lead to it from the folder that was named; None if it was named itself.
        packed: Its path by way of its archive, if `path` is only an unpacked copy.
    """

    path: Path
    folder: str
    name: str
    stem: str
    within: tuple[str, ...] | None
    packed: Path | None = None

    @classmethod
    def at(cls, path: Path, folder: str, name: str, within: tuple[str, ...] | None) -> "Found":
        stem = split_name(name)[0]
        return cls(path, folder, name, _PART.sub("", stem) or stem, within)

    @property
    def shown(self) -> Path:
        return self.packed or self.path

    @property
    def is_archive(self) -> bool:
        return split_name(self.name)[1].lower() in ARCHIVES

    @property
    def is_named_as_notes(self) -> bool:
        return bool(_NOTES.search(self.stem))

    @property
    def is_short_notes(self) -> bool:
        """Whatever numbers they hold. A longer `results.txt` may well be a spectrum."""
        text = self.name.lower().endswith((".txt", ".csv"))
        return text and self.is_named_as_notes and self.path.is_file() and self.path.stat().st_size < 2000


@dataclass
class Listing:
    """Files in natural order, each once.

    Hidden files, compressed copies, and the `unclaimed` that nothing reads are `skipped`.
    """

    found: list[Found] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
    unclaimed: list[Found] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    _seen: set[object] = field(default_factory=set)

    @classmethod
    def of(cls, paths: Iterable[AnyPath], readable: Callable[[str], bool]) -> "Listing":
        """`readable` is asked of each ending. A file that is named itself is always taken."""
        listing = cls()
        real: dict[Path, str] = {}
        for path in map(Path, paths):
            if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises where a name is too long)
                listing.found += listing._walk(path, (), readable)
            elif not os.path.exists(path):  # noqa: PTH110
                listing.failures.append(f"{path}: there is no such file or folder")
            else:
                folder = real.get(path.parent) or real.setdefault(path.parent, os.path.realpath(path.parent))
                if listing._is_new((folder, path.name)):
                    listing.found.append(Found.at(path, os.path.abspath(path.parent), path.name, None))  # noqa: PTH100
        return listing

    def _is_new(self, key: object) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        return new

    def _walk(self, folder: Path, within: tuple[str, ...], readable: Callable[[str], bool]) -> Iterator[Found]:
        real, absolute = os.path.realpath(folder), os.path.abspath(folder)  # noqa: PTH100
        if not self._is_new(real):
            return
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: natural(entry.name))
        except OSError as error:
            self.failures.append(f"{folder}: cannot be listed: {error.strerror}")
            return
        names = {entry.name for entry in entries}
        for entry in entries:
            path, (_, suffix, compression) = folder / entry.name, split_name(entry.name)
            try:
                is_folder, is_file = entry.is_dir(), entry.is_file()
            except OSError:  # a link to itself
                is_folder = is_file = False
            if entry.name.startswith(_HIDDEN) or (compression and entry.name.removesuffix(compression) in names):
                self.skipped.append(path)
            elif is_folder:
                yield from self._walk(path, (*within, entry.name), readable)
            elif not (suffix.lower() in ARCHIVES or (readable(suffix) if suffix else compression)):
                self.skipped.append(path)
                self.unclaimed.append(Found.at(path, absolute, entry.name, within))
            elif not is_file:
                self.failures.append(f"{path}: is a broken link, or no ordinary file")
            elif self._is_new((real, entry.name)):
                yield Found.at(path, absolute, entry.name, within)

    def unpack(self, scratch: Path, readable: Callable[[str], bool]) -> None:
        """Put each archive's files in its place, as if it were a folder."""
        listed, self.found = self.found, []
        for number, file in enumerate(listed):
            if not file.is_archive:
                self.found.append(file)
                continue
            try:
                self._open(file, scratch / str(number), readable)
            except InputError as error:
                self.failures.append(f"{file.path}: {error}")

    def _open(self, archive: Found, root: Path, readable: Callable[[str], bool]) -> None:
        unpack(archive.path, top := root)
        inner = Listing.of([root], readable)
        # A folder that was packed whole is the archive itself.
        if len(entries := [each for each in root.iterdir() if not each.name.startswith(_HIDDEN)]) == 1:
            top = entries[0] if entries[0].is_dir() else root
        beside = (archive.path.parent, archive.path.with_name(archive.stem))
        places = [file.path.relative_to(root) for file in inner.found]
        if archive.within is not None and any(all((folder / at).is_file() for at in places) for folder in beside):
            self.skipped.append(archive.path)  # it has been unpacked here already, or holds nothing to read
            return

        def placed(file: Found) -> Found:
            place = file.path.relative_to(top if file.path.is_relative_to(top) else root)
            within = () if archive.within is None else (*archive.within, archive.stem)
            folder = str(Path(archive.folder, archive.name, place).parent)
            return file._replace(folder=folder, within=(*within, *place.parts[:-1]), packed=archive.path / place)

        self.skipped += [placed(Found.at(path, "", path.name, ())).shown for path in inner.skipped]
        self.unclaimed += map(placed, inner.unclaimed)
        for file in map(placed, inner.found):
            if file.is_archive:
                self.failures.append(f"{file.shown}: it is an archive within an archive: unpack the outer one")
            else:
                self.found.append(file)

    def folders(self) -> list[str]:
        """For each file, its folder's path from where the files' folders part."""
        distinct = list(dict.fromkeys(file.folder for file in self.found))
        try:
            base = Path(os.path.commonpath(distinct))
        except ValueError:  # none, or on different drives
            return [Path(file.folder).as_posix() for file in self.found]
        base = base.parent if str(base) in distinct else base
        relative = {folder: Path(folder).relative_to(base).as_posix() for folder in distinct}
        return [relative[file.folder] for file in self.found]

    def stems(self) -> list[str]:
        """For each file its stem, with its folder or its ending where another file has the same."""
        stems = [file.stem for file in self.found]
        if len(set(stems)) == len(stems):
            return stems
        everywhere, here = Counter(stems), Counter((file.folder, file.stem) for file in self.found)
        return [
            (f"{folder}/" if everywhere[file.stem] > here[file.folder, file.stem] else "")
            + (file.name if here[file.folder, file.stem] > 1 else file.stem)
            for file, folder in zip(self.found, self.folders(), strict=True)
        ]

    def series(self) -> Counter[tuple[str, str]]:
        """How many files of a folder are named alike but for their numbers."""
        return Counter(map(series_of, self.found))


def series_of(file: Found) -> tuple[str, str]:
    return file.folder, _DIGITS.sub("0", file.name)


def natural(name: str) -> tuple[list[int | str], str]:
    """The key that sorts `s2` before `s10`, whatever the letter case."""
    parts: list = _DIGITS.split(name.casefold())
    parts[1::2] = map(int, parts[1::2])
    return parts, name
