"""Which files of a folder are new or changed, and have been left alone for long enough."""

import os
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from sersplat.errors import SersplatError
from sersplat.files.folders import Found, Listing
from sersplat.files.layout import CompanionError
from sersplat.files.reading import Source

SETTLE = 0.7
"""Seconds for which a file must not change before it is read."""
PATIENCE = 5.0
"""The same, for one that cannot be read or looks cut short."""

Stamp = tuple[int, int]
"""Size and modification time. Only ever compared with another: a share's clock is not ours."""


@dataclass
class Arrival:
    key: str
    file: Found
    stamp: Stamp
    since: float
    doubted: bool = False

    @property
    def due(self) -> bool:
        return time.monotonic() - self.since >= (PATIENCE if self.doubted else SETTLE)

    @property
    def unchanged(self) -> bool:
        return stamp_of(self.file.path) == self.stamp


class Arrivals:
    """Files are keyed by their path within the folder.

    Attributes:
        done: The stamp that each file had when it was last dealt with.
        waiting: The files that have another stamp now.
        present: The keys of the last scan.
    """

    def __init__(self, folder: Path, ignored: Collection[Path], readable: Callable[[str], bool]) -> None:
        self._folder, self._readable = folder, readable
        real = Path(os.path.realpath(folder))
        inside = (path for path in map(Path, map(os.path.realpath, ignored)) if path.is_relative_to(real))
        self._ignored = {os.path.normcase(path.relative_to(real).as_posix()) for path in inside}
        self.listing = Listing()
        self.done: dict[str, Stamp] = {}
        self.waiting: dict[str, Arrival] = {}
        self.present: set[str] = set()

    def scan(self) -> None:
        self.listing = Listing.of([self._folder], self._readable)
        before, self.waiting, self.present = self.waiting, {}, set()
        for file in self.listing.found:
            key = "/".join([*(file.within or ()), file.name])
            if os.path.normcase(key) in self._ignored or (stamp := stamp_of(file.path)) is None:
                continue
            self.present.add(key)
            if self.done.get(key) != stamp:
                still = key in before and before[key].stamp == stamp
                self.waiting[key] = before[key] if still else Arrival(key, file, stamp, time.monotonic())
        self.done = {key: stamp for key, stamp in self.done.items() if key in self.present}

    def due(self) -> list[Arrival]:
        """In the order in which they were saved."""
        return sorted((each for each in self.waiting.values() if each.due), key=lambda each: each.stamp[1])

    def finish(self, arrival: Arrival) -> None:
        self.done[arrival.key] = self.waiting.pop(arrival.key).stamp


class OneFile(Source):
    """A file read alone, that is judged a stray or not among the others of its folder."""

    def __init__(self, file: Found, among: Listing, laser: float | None) -> None:
        super().__init__(file.path, laser, locate=True)
        self._found, self._among = file, among

    def is_stray(self, file: Found, error: SersplatError) -> bool:
        if isinstance(error, CompanionError):
            return True
        if not file.packed:
            file, self._series = self._found, self._among.series()
        return super().is_stray(file, error)


def stamp_of(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
