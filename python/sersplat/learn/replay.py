"""Going twice through a stream, in bounded memory."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, Generic, TypeVar

from sersplat.data.spectra import Spectra
from sersplat.events import PassedOver, Unreadable, Warned, emit, listening
from sersplat.files.reading import Source
from sersplat.pipeline.inputs import Samples, as_chunks

T = TypeVar("T")
HELD_BYTES = 200 << 20


class Replay(Generic[T]):
    """The first pass is silent: its warnings and unreadable files come with the second.

    A stream of up to `HELD_BYTES` is kept. A longer one is made afresh, or spooled to disk if it cannot be.
    """

    def __init__(self, make: Callable[[], Iterable[T]], size: Callable[[T], int], repeatable: bool = True) -> None:
        self._make, self._size, self._repeatable = make, size, repeatable
        self._held: list[tuple[list[Any], T | None]] = []
        self._bytes = 0
        self._spool: IO[bytes] | None = None

    @property
    def kept(self) -> bool:
        """Whether `again` takes nothing from the source."""
        return self._bytes <= HELD_BYTES or not self._repeatable

    def first(self) -> Iterator[T]:
        items = iter(self._make())
        while True:
            events: list[Any] = []
            with listening(events.append, Warned, Unreadable, PassedOver):
                item = next(items, None)
            self._keep(events, item)
            if item is None:
                return
            yield item

    def again(self) -> Iterator[T]:
        if not self.kept:
            yield from self._make()
            return
        for events, item in self._stored():
            for event in events:
                emit(event)
            if item is not None:
                yield item

    def _keep(self, events: list[Any], item: T | None) -> None:
        self._bytes += 0 if item is None else self._size(item)
        if not self.kept:
            self._held.clear()
        elif self._bytes <= HELD_BYTES:
            self._held.append((events, item))
        else:
            # The file has no name, so nothing but this process's own chunks is ever unpickled.
            self._spool = self._spool or TemporaryFile(prefix="sersplat-")  # noqa: SIM115
            pickle.dump((events, item), self._spool)

    def _stored(self) -> Iterator[tuple[list[Any], T | None]]:
        yield from self._held
        if spool := self._spool:
            end = spool.seek(0, 2)
            spool.seek(0)
            while spool.tell() < end:
                yield pickle.load(spool)


class Run(Replay[Spectra]):
    """Samples that are learnt from, and then analysed."""

    def __init__(self, samples: Samples, locate: bool) -> None:
        self._samples = samples
        super().__init__(
            lambda: as_chunks(samples, locate), lambda chunk: chunk.intensities.nbytes, _repeatable(samples)
        )

    def samples(self) -> Samples:
        """Files that must be read again are given as such, so that a cluster can share that work."""
        return self.again() if self.kept and not isinstance(self._samples, Spectra) else self._samples


def _repeatable(samples: Any) -> bool:
    """A generator or a pipe gives its spectra only once."""
    if isinstance(samples, Source):
        return _repeatable(samples.paths)
    if isinstance(samples, list | tuple):
        return all(map(_repeatable, samples))
    if isinstance(samples, str | PathLike):
        return Path(samples).is_file() or Path(samples).is_dir()
    return not isinstance(samples, Iterator)
