"""The files that paths stand for, and what to call each."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

AnyPath = str | os.PathLike[str]

_DIGITS = re.compile(r"([0-9]+)")
_HIDDEN = (".", "~$", "__MACOSX")
_NOTES = re.compile(
    r"(?<![a-z])(read.?me|notes?|log|info|comments?|licen[cs]e|protocol|meta(data)?|settings|param(eter)?s"
    r"|truth|amounts|results?|summary|todo|description)(?![a-z])",
    re.IGNORECASE,
)


class Found(NamedTuple):
    """A file.

    Attributes:
        within: The subfolders that lead to it from the folder that was named; None if it was named itself.
    """

    path: Path
    folder: str
    name: str
    stem: str
    within: tuple[str, ...] | None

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
    """Files in natural order, each once. Hidden files, and those that nothing reads, are `skipped`."""

    found: list[Found] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)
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
                    listing.found.append(Found(path, os.path.abspath(path.parent), path.name, path.stem, None))  # noqa: PTH100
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
        for entry in entries:
            path, (stem, dot, ending) = folder / entry.name, entry.name.rpartition(".")
            try:
                is_folder, is_file = entry.is_dir(), entry.is_file()
            except OSError:  # a link to itself
                is_folder = is_file = False
            if entry.name.startswith(_HIDDEN):
                self.skipped.append(path)
            elif is_folder:
                yield from self._walk(path, (*within, entry.name), readable)
            elif not (dot and readable(dot + ending)):
                self.skipped.append(path)
            elif not is_file:
                self.failures.append(f"{path}: is a broken link, or no ordinary file")
            elif self._is_new((real, entry.name)):
                yield Found(path, absolute, entry.name, stem, within)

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
