"""Files and folders to a stream of named spectra."""

import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby, islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from sersplat.data.backends import PluginOptions
from sersplat.data.spectra import CHUNK_VALUES, Spectra
from sersplat.errors import InputError, SersplatError, UsageError
from sersplat.events import warn
from sersplat.files.folders import AnyPath, Found, Listing, series_of
from sersplat.files.layout import CompanionError, NoSpectraError
from sersplat.files.loading import Loader
from sersplat.files.signatures import format_of
from sersplat.plugin.reader import Reader

BATCH = 256
"""Small files that are read at once."""

_LEFT_BEHIND = (".bak", ".log", ".old", ".orig", ".tmp", "~")


class Piece(NamedTuple):
    """Spectra as a reader gave them.

    Attributes:
        files: The place in `Source.files` of each spectrum's file.
        before: How many spectra of the same file came before; None if each spectrum is a file's only one.
    """

    spectra: Spectra
    files: range
    before: int | None


class Source:
    """The spectra of files and folders, in chunks, each spectrum under a name of its own.

    With a folder or several files, or with `locate`, each has the metadata `file` and `folder`.

    Attributes:
        load: What reads each file: the `loader`, unless a cluster has read it already.
        files: Those that will be tried, in order.
        failures: A message for each file that could not be read, so far. The others are still read.
        skipped: The stray files of the folders, so far.
    """

    def __init__(
        self,
        paths: AnyPath | Iterable[AnyPath],
        laser: float | None = None,
        reader: Reader | None = None,
        locate: bool = False,
        options: PluginOptions | None = None,
    ) -> None:
        self.paths = [paths] if isinstance(paths, str | PathLike) else list(paths)
        self.sources = tuple(Path(path).absolute() for path in self.paths)
        self.loader = Loader(laser, reader, options)
        self.load = self.loader.load
        self.listing = Listing.of(self.paths, self.loader.takes)
        if any(file.is_archive for file in self.listing.found):
            scratch = TemporaryDirectory(prefix="sersplat-")
            weakref.finalize(self, scratch.cleanup)
            self.listing.unpack(Path(scratch.name), self.loader.takes)
        self._name_unclaimed()
        self.files = [file.path for file in self.listing.found]
        self.failures, self.skipped = list(self.listing.failures), list(self.listing.skipped)
        self.locate = locate or len(self.paths) > 1 or any(file.within is not None for file in self.listing.found)

    def _name_unclaimed(self) -> None:
        """A file that no reader takes is a failure if it looks like spectra, unless its export lies beside it."""
        read = {(file.folder, file.stem) for file in self.listing.found} if self.listing.unclaimed else set()
        named = set()
        for file in self.listing.unclaimed:
            if (file.folder, file.stem) in read or file.name.lower().endswith(_LEFT_BEHIND):
                continue
            form = format_of(file.path)
            # Documents, notebooks and settings are made of these too.
            if form and form.suffix not in ("", ".zip", ".xlsx", ".json", ".xml"):
                named.add(file.shown)
                self.listing.failures.append(f"{file.shown}: it is {form.name}: {form.mend}, or move it away")
        self.listing.skipped = [path for path in self.listing.skipped if path not in named]

    def __iter__(self) -> Iterator[Spectra]:
        return merged(self._named(self.pieces()))

    def pieces(self) -> Iterator[Piece]:
        """Every file's spectra, not yet named. It is an error if there are none."""
        self.failures[:], self.skipped[:] = self.listing.failures, self.listing.skipped
        any_read = False
        files = enumerate(self.listing.found)
        for suffix, alike in groupby(files, key=lambda item: os.path.splitext(item[1].name)[1]):  # noqa: PTH122  (a Path each is slow)
            while places := [place for place, _ in islice(alike, BATCH)]:
                for piece in self._batch(range(places[0], places[-1] + 1), suffix):
                    any_read = True
                    yield piece
        if not any_read:
            raise self._nothing_read()

    def _batch(self, places: range, suffix: str) -> Iterator[Piece]:
        paths = self.files[places.start : places.stop]
        together = self.loader.load_together(paths, suffix)
        place = places.start
        while place < places.stop:
            if spectra := together.get(place - places.start):
                yield Piece(spectra, range(place, place + len(spectra)), None)
            else:
                yield from self._file(place)
            place += len(spectra) if spectra else 1

    def _file(self, place: int) -> Iterator[Piece]:
        file, count, first = self.listing.found[place], 0, None
        here = range(place, place + 1)
        try:
            for chunk in self.load(file.path):
                # A first spectrum waits, since its name depends on whether it is the only one.
                if not count and len(chunk) == 1:
                    first = chunk
                else:
                    if first:
                        yield Piece(first, here, 0)
                    first = None
                    yield Piece(chunk, here, count)
                count += len(chunk)
        except UsageError:
            raise
        except SersplatError as error:
            companion = isinstance(error, CompanionError) and len(self.files) > 1
            if companion or (not count and self.is_stray(file, error)):
                self.skipped.append(file.shown)
            else:
                self.failures.append(f"{file.shown}: {error}")
        else:
            if first:
                yield Piece(first, here, None)

    def is_stray(self, file: Found, error: SersplatError) -> bool:
        """Whether an unreadable file was never meant as a spectrum. One of a numbered series always was."""
        if file.within is None:
            return False
        alone = self._series[series_of(file)] == 1 or not file.name.lower().endswith((".txt", ".csv"))
        if isinstance(error, NoSpectraError):
            return alone or file.is_named_as_notes
        return alone and file.is_short_notes

    @cached_property
    def _series(self) -> Mapping[tuple[str, str], int]:
        return self.listing.series()

    def _nothing_read(self) -> InputError:
        if self.failures:
            more = f" (and {len(self.failures) - 1:,} more files cannot be read)" if len(self.failures) > 1 else ""
            return InputError(self.failures[0] + more)
        if not self.paths:
            return InputError("no file or folder was given")
        passed = f", only {len(self.skipped):,} other files, such as {self.skipped[0].name}" if self.skipped else ""
        return InputError(f"{self.paths[0]}: holds no spectra{passed}. `sersplat plugins` lists the readers")

    def _named(self, pieces: Iterable[Piece]) -> Iterator[Spectra]:
        stems, unique = self.listing.stems(), UniqueNames()
        places = {"file": [file.name for file in self.listing.found], "folder": self.listing.folders()}
        columns = {key: np.array(each, dtype=object) for key, each in places.items() if self.locate}
        for spectra, files, before in pieces:
            given = spectra.names if spectra.named else [""] * len(spectra)
            if before is None:
                names = [name or stems[place] for name, place in zip(given, files, strict=True)]
            else:
                names = [name or f"{stems[files.start]}#{row}" for row, name in enumerate(given, before + 1)]
            rows = slice(files.start, files.stop) if before is None else np.full(len(spectra), files.start)
            # A converted table keeps the files and folders that its spectra first came from.
            located = {key: column[rows] for key, column in columns.items() if key not in spectra.metadata}
            metadata = spectra.metadata | located
            yield spectra.replace(names=unique(names), named=True, metadata=metadata, sources=self.sources)


class UniqueNames:
    """Gives a name that has been used a number: `a`, `a#2`, `a#3`."""

    def __init__(self) -> None:
        self.uses: dict[str, int] = {}

    def __call__(self, names: list[str]) -> list[str]:
        uses, unique = self.uses, []
        for given in names:
            name = given
            while name in uses:
                uses[given] += 1
                name = f"{given}#{uses[given]}"
            uses[name] = 1
            unique.append(name)
        return unique


def merged(chunks: Iterable[Spectra]) -> Iterator[Spectra]:
    """With small consecutive chunks on one axis joined."""
    held: list[Spectra] = []
    size = 0
    for chunk in chunks:
        if held and (size + chunk.intensities.size > CHUNK_VALUES // 2 or not _alike(held[0], chunk)):
            yield Spectra.concat(held)
            held, size = [], 0
        held.append(chunk)
        size += chunk.intensities.size
    if held:
        yield Spectra.concat(held)


def _alike(one: Spectra, other: Spectra) -> bool:
    # Joining float32 to float64 would let a spectrum's neighbours change how it is computed.
    return one.intensities.dtype == other.intensities.dtype and np.array_equal(one.shifts, other.shifts)


def read(*paths: AnyPath, laser: float | None = None, options: PluginOptions | None = None) -> Spectra:
    """Every spectrum of the files and folders.

    `laser`, in nm, converts an axis of wavelengths. `options` are the readers': `{"text": {"decimal": "comma"}}`.
    """
    source = Source(paths, laser, options=options)
    chunks = list(source)
    if source.failures:
        raise InputError(source.failures[0])
    spectra = Spectra.concat(chunks)
    if not all(np.array_equal(chunk.shifts, spectra.shifts) for chunk in chunks):
        warn(
            f"the spectra lie on different axes, so they are interpolated onto one, of {len(spectra.shifts):,} points. "
            "To keep the measured points, read each file alone"
        )
    return spectra.replace(shape=_map_shape(spectra) or spectra.shape)


def _map_shape(spectra: Spectra) -> tuple[int, int] | None:
    """(lines, points in a line), if the spectra fill a grid line by line."""
    x, y = spectra.metadata.get("x"), spectra.metadata.get("y")
    if x is None or y is None or x.dtype.kind != "f" or y.dtype.kind != "f":
        return None
    for slow, fast in ((y, x), (x, y)):
        points = int(np.argmax(slow != slow[0]))
        if points > 1 and len(slow) % points == 0:
            lines, places = slow.reshape(-1, points), fast.reshape(-1, points)
            if (lines == lines[:, :1]).all() and (places == places[0]).all() and len(set(places[0])) == points:
                return len(lines), points
    return None
