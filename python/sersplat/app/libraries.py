"""The app's libraries: folders of tables that `--library` reads, with every earlier state kept."""

import hashlib
import json
import shutil
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np

from sersplat.app import uploads
from sersplat.app.workspace import Workspace, is_name, write_json
from sersplat.data.library import Library
from sersplat.errors import InputError, UsageError
from sersplat.files.folders import natural
from sersplat.files.spectra_table import write_spectra

CHANGES = ".changes.json"
"""Each change, with the version before it. A folder without this file is the user's own, and is never edited."""


class Libraries:
    """A version is a copy in `history/`, named by its content. Runs name one, so later changes leave them true."""

    def __init__(self, space: Workspace) -> None:
        self._space, self._lock = space, threading.RLock()

    def names(self) -> list[str]:
        found = (file.parent.name for file in self._space.own("libraries").glob(f"*/{CHANGES}"))
        return sorted(filter(is_name, found), key=natural)

    def version(self, name: str) -> Path:
        """The library as it is now, even if it was edited by hand."""
        with self._lock:
            folder, digest = self._folder(name), hashlib.sha256()
            for file in sorted(folder.rglob("*")):
                if file.is_file() and not file.name.startswith((".", "~$")):
                    digest.update(file.relative_to(folder).as_posix().encode(errors="replace") + b"\0")
                    digest.update(hashlib.sha256(file.read_bytes()).digest())
            if not (version := self._space.own("history", digest.hexdigest()[:12])).exists():
                version.parent.mkdir(exist_ok=True)
                with uploads.scratch(self._space) as scratch:
                    shutil.copytree(folder, scratch / "copy", ignore=shutil.ignore_patterns(".*", "~$*"))
                    (scratch / "copy").rename(version)
            return version

    def changes(self, name: str) -> list[tuple[str, str]]:
        with self._lock:
            return json.loads((self._folder(name) / CHANGES).read_bytes())

    def create(self, name: str, library: Library) -> None:
        with self._lock:
            self._put(self._space.fresh("libraries", name), lambda folder: _write(library, folder), [])

    def change(self, name: str, seen: str, what: str, edit: Callable[[Library], Library]) -> None:
        """`seen` is the version that the user had before them, or empty if the edit suits any."""
        with self._lock:
            before = self._current(name, seen)
            edited = edit(read(before))
            changes = [*self.changes(name), (what, before.name)]
            self._put(self._folder(name), lambda folder: _write(edited, folder), changes)

    def undo(self, name: str, seen: str) -> None:
        with self._lock:
            self._current(name, seen)
            if not (changes := self.changes(name)):
                raise UsageError("there is nothing to undo")
            before = self._space.path(f"history/{changes[-1][1]}")
            self._put(self._folder(name), lambda folder: shutil.copytree(before, folder), changes[:-1])

    def _folder(self, name: str) -> Path:
        if not ((folder := self._space.named("libraries", name)) / CHANGES).exists():
            raise UsageError(f"there is no library {name!r}")
        return self._space.path(self._space.key(folder))

    def _current(self, name: str, seen: str) -> Path:
        version = self.version(name)
        if seen and seen != version.name:
            raise UsageError("the library has changed since this page was opened: reload the page")
        return version

    def _put(self, folder: Path, write: Callable[[Path], object], changes: list[tuple[str, str]]) -> None:
        with uploads.scratch(self._space) as scratch:
            write(new := scratch / "new")
            write_json(new / CHANGES, changes)
            old = folder.rename(scratch / "old") if folder.exists() else None
            try:
                new.rename(folder)
            except OSError:
                if old:
                    old.rename(folder)
                raise


@lru_cache(4)
def read(version: Path) -> Library:
    return Library.read(version)


def _write(library: Library, folder: Path) -> None:
    """A table for each axis, so that nothing is interpolated."""
    if not library.substances:
        raise UsageError("a library needs at least one substance beside `blank`")
    folder.mkdir()
    for number, part in enumerate(library.parts, 1):
        metadata = {key: column for key, column in part.metadata.items() if key != "file"}
        name = "library.csv" if len(library.parts) == 1 else f"library-{number}.csv"
        write_spectra(folder / name, [part.replace(metadata=metadata)], label="substance")
    stored = Library.read(folder)
    if stored.substances != library.substances or not np.array_equal(stored.labels, library.labels):
        raise InputError("these names cannot be kept in a table as they are: choose plainer ones")
