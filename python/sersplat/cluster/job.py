"""What runs on the user's machine: it reads, names and cuts the input as ever, and takes the results back in order."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import dask.config
from distributed import Client, Future, KilledWorker
from distributed.comm import CommClosedError

from sersplat.cluster import tasks
from sersplat.cluster.portable import Portable
from sersplat.cluster.tasks import Outcome
from sersplat.data.result import Result
from sersplat.data.spectra import Spectra
from sersplat.errors import SersplatError
from sersplat.events import emit, warn
from sersplat.files.loading import Loader
from sersplat.files.reading import Source
from sersplat.plugin.reader import Reader

MOST_IN_FLIGHT = 128
PATIENCE = 10.0  # seconds without a result before asking whether any worker is left
SMALL_FILE = 1 << 20  # bytes
BATCH_BYTES, BATCH_FILES = 4 << 20, 64


def judged(client: Client, method: Portable, chunks: Callable[[Any], Iterator[Spectra]]) -> Iterator[Result]:
    job = Job(client, method)
    try:
        with job.registered():
            yield from job.results(chunks(job.read))
    except KilledWorker as error:
        raise SersplatError("one worker after another died on the same chunk: give them more memory") from error
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | CommClosedError):
            raise
        raise SersplatError("the Dask scheduler was lost, or cancelled the work: run it again") from error


class Job:
    """One analysis. A task carries its own input, so the scheduler can give it to another worker if one dies."""

    def __init__(self, client: Client, method: Portable) -> None:
        self.client, self.method, self.run = client, method, tasks.Run(method)
        self.window = 0

    @contextmanager
    def registered(self) -> Iterator[None]:
        name = self.run.name
        tasks.own_runs.add(name)
        try:
            self.client.register_plugin(tasks.Sweeper(name, self.client.id))
            # A worker that dies just now fails to answer; its successor gets the method on joining.
            with suppress(OSError):
                self.client.register_plugin(self.run)
            self._count_workers()
            yield
        finally:
            tasks.own_runs.discard(name)
            for unregister in (self.client.unregister_worker_plugin, self.client.unregister_scheduler_plugin):
                if self.client.status == "running":
                    with suppress(OSError, ValueError):
                        unregister(name)

    def results(self, chunks: Iterator[Spectra]) -> Iterator[Result]:
        """Reading runs ahead of the results, so its warnings and errors are held back until their turn."""
        waiting: deque[tuple[Outcome, Future | None]] = deque()
        more = True
        while more or waiting:
            while more and len(waiting) < self.window:
                read = Outcome.of(lambda: next(chunks, None))
                more = read.value is not None
                waiting.append((read, self._submit(tasks.judge, read.value) if more else None))
            read, future = waiting.popleft()
            spectra = self._replay(read)
            if future is not None:
                result = self._replay(self._await(future))
                self._count_workers()
                yield replace(result, spectra=(spectra,), method=self.method)

    def read(self, source: Source) -> Iterator[Spectra]:
        """Iterate over a source while workers parse those of its files that are worth sending."""
        loader = source.loader
        sent = {path: reader for path in source.files if (reader := _remote_reader(loader, path))}
        load, parsed = loader.load, self._parsed(sent, loader.laser)

        def fetch(path: Path) -> Iterator[Spectra]:
            chunks = next((chunks for file, chunks in parsed if file == path), None) if path in sent else None
            return load(path) if chunks is None else iter(chunks)

        source.load = fetch
        try:
            yield from source
        finally:
            source.load = load

    def _parsed(self, readers: dict[Path, Reader], laser: float | None) -> Iterator[tuple[Path, Any]]:
        """Each file with its chunks, or with None if it is left to this machine."""
        waiting: deque[tuple[list[Path], Future]] = deque()
        batches = _batches(readers)
        while True:
            while len(waiting) < self.window and (batch := next(batches, None)):
                files = [(path.name, content, readers[path]) for path, content in batch.items()]
                waiting.append((list(batch), self._submit(tasks.parse, files, laser)))
            if not waiting:
                return
            paths, future = waiting.popleft()
            found = [None] * len(paths)
            # Whatever went wrong there, reading the files here gives the answer of a local run.
            with suppress(Exception):
                found = self._await(future)
            yield from zip(paths, found, strict=True)

    def _submit(self, task: Callable[..., Any], *arguments: Any) -> Future:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
            return self.client.submit(task, self.run.name, *arguments, pure=False)

    def _await(self, future: Future) -> Any:
        while not future.done():
            with suppress(TimeoutError):
                return future.result(PATIENCE)
            self._count_workers()
        return future.result()

    def _count_workers(self) -> None:
        """Two tasks a worker keep each busy, and bound this machine's memory whatever the size of the input."""
        workers = len(self.client.nthreads())
        if not workers and self.window != 2:
            warn("the Dask scheduler has no workers: waiting for one to join")
        self.window = min(2 * workers + 2, MOST_IN_FLIGHT)

    def _replay(self, outcome: Outcome) -> Any:
        for event in outcome.events:
            emit(event)
        if outcome.error:
            raise outcome.error
        return outcome.value


def _remote_reader(loader: Loader, path: Path) -> Reader | None:
    """The reader of a file that a worker should parse."""
    with suppress(SersplatError, OSError):
        reader = loader.reader_for(path.suffix)
        if reader.portable and path.is_file() and path.stat().st_size <= SMALL_FILE:
            return reader
    return None


def _batches(paths: Iterable[Path]) -> Iterator[dict[Path, bytes]]:
    batch: dict[Path, bytes] = {}
    size = 0
    for path in paths:
        batch[path] = b""
        with suppress(OSError):
            batch[path] = path.read_bytes()
        size += len(batch[path])
        if size >= BATCH_BYTES or len(batch) == BATCH_FILES:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch
