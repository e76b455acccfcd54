"""The app's folder, and the rule that no path leads out of it."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any

from sersplat.errors import UsageError
from sersplat.files.folders import natural
from sersplat.plugin.atomic import atomic_path

OWN = ("runs", "history")
"""Folders that are not offered as places to read from."""
DEEPEST, MOST_PLACES, MOST_FILES = 3, 300, 20
LONGEST_NAME = 60

_NAME = re.compile(r"\w[\w .,+()-]*(?<![ .])")
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)


class Workspace:
    """A path is known by its key: relative to `root` if it lies there, else absolute.

    Attributes:
        elsewhere: Further folders that may be read.
    """

    def __init__(self, root: Path, elsewhere: Sequence[Path] = ()) -> None:
        if missing := [folder for folder in elsewhere if not folder.is_dir()]:
            raise UsageError(f"{missing[0]}: there is no such folder")
        root.mkdir(parents=True, exist_ok=True)
        self.root, self.elsewhere = root.resolve(), [folder.resolve() for folder in elsewhere]

    def holds(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(folder) for folder in (self.root, *self.elsewhere))

    def own(self, *parts: str) -> Path:
        """A path that may be written."""
        path = self.root.joinpath(*parts)
        if not Path(os.path.realpath(path)).is_relative_to(self.root):
            raise UsageError(f"{'/'.join(parts)} leads out of the app's folder")
        return path

    def key(self, path: Path) -> str:
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def path(self, key: str) -> Path:
        """An existing file or folder that may be read, with all that it links to."""
        path = Path(os.path.normpath(self.root / key))
        # By its spelling first: merely to resolve \\host\share makes Windows call that host.
        spelled_inside = any(path.is_relative_to(folder) for folder in (self.root, *self.elsewhere))
        if "\0" in key or not spelled_inside or not self.holds(path):
            raise UsageError(f"{key} lies outside the folders that the app was given")
        if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises where a name is too long)
            raise UsageError(f"{key} is no longer there: choose it again")
        seen = set[str]()
        for folder, folders, files in os.walk(path, followlinks=True):
            if (real := os.path.realpath(folder)) in seen:
                folders.clear()
            seen.add(real)
            links = [*folders, *(name for name in files if Path(folder, name).is_symlink())]
            if outside := [name for name in links if not self.holds(Path(folder, name))]:
                raise UsageError(f"{self.key(Path(folder, outside[0]))} links to a place outside the app's folders")
        return path

    def places(self) -> list[tuple[str, bool]]:
        """The keys to choose from, each with whether it is a folder."""
        found = list(islice(self._below(self.root, 1), MOST_PLACES))
        for folder in self.elsewhere:
            found += [(self.key(folder), True), *islice(self._below(folder, 1), MOST_PLACES)]
        return found

    def _below(self, folder: Path, depth: int) -> Iterator[tuple[str, bool]]:
        try:
            with os.scandir(folder) as scan:
                entries = [entry for entry in scan if not entry.name.startswith(".") and not entry.is_symlink()]
        except OSError:
            return
        entries.sort(key=lambda entry: natural(entry.name))
        # A folder of many files is meant as a whole.
        if len(files := [entry for entry in entries if entry.is_file()]) <= MOST_FILES or depth == 1:
            yield from ((self.key(Path(file.path)), False) for file in files[: MOST_PLACES // 3])
        for entry in entries:
            if entry.is_dir() and not (folder == self.root and entry.name in OWN):
                yield self.key(Path(entry.path)), True
                yield from self._below(Path(entry.path), depth + 1) if depth < DEEPEST else ()

    def names(self, kind: str, suffix: str) -> list[str]:
        files = (file for file in self.own(kind).glob(f"*{suffix}") if file.is_file() and self.holds(file))
        return sorted((file.stem for file in files if is_name(file.stem)), key=natural)

    def named(self, kind: str, name: str, suffix: str = "") -> Path:
        if not is_name(name):
            raise UsageError(
                f"{name!r} cannot be a name: use up to {LONGEST_NAME} letters, digits, spaces and . , + - ( )"
                if name
                else "give it a name"
            )
        return self.own(kind, name + suffix)

    def existing(self, kind: str, name: str, suffix: str = "") -> Path:
        return self.path(self.key(self.named(kind, name, suffix)))

    def fresh(self, kind: str, name: str, suffix: str = "") -> Path:
        """The path for a name that is not taken."""
        if (path := self.named(kind, name, suffix)).exists():
            raise UsageError(f"the name {name!r} is taken: choose another")
        path.parent.mkdir(exist_ok=True)
        return path

    def free_name(self, kind: str, wish: str, suffix: str = "") -> str:
        """A name that is not taken, made from any text."""
        stem = " ".join(re.findall(r"\w[\w.,+()-]*", wish))[: LONGEST_NAME - 5].rstrip(" .")
        stem = stem if is_name(stem) else kind
        names = (stem if number == 1 else f"{stem} {number}" for number in count(1))
        return next(name for name in names if not self.named(kind, name, suffix).exists())

    def shortened(self, message: str) -> str:
        """With files named as they were dropped, or by their keys."""
        inside = re.escape(f"{self.root}{os.sep}")
        return re.sub(rf"{inside}((runs|\.dropped)[\\/][^\\/]+[\\/]\w+[\\/])?", "", message)


def is_name(name: str) -> bool:
    """Whether it can name a file on every system."""
    return len(name) <= LONGEST_NAME and bool(_NAME.fullmatch(name)) and not is_device(name)


def is_device(name: str) -> bool:
    return bool(_DEVICE.fullmatch(name))


def write_json(path: Path, content: Any) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
