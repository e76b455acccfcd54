"""What runs on the cluster."""

from __future__ import annotations

import pickle
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from distributed import Scheduler, SchedulerPlugin, WorkerPlugin, get_worker

from sersplat import kernels
from sersplat.cluster.portable import Portable
from sersplat.data.spectra import Spectra
from sersplat.errors import PluginError, SersplatError
from sersplat.events import Event, PassedOver, Unreadable, Warned, listening
from sersplat.files.loading import Loader
from sersplat.plugin.reader import Reader

# Plugins need not be thread-safe, so a worker does one task at a time on all its threads.
_TURN = threading.Lock()
own_runs: set[str] = set()
"""The runs of which this process is the client."""


@dataclass
class Outcome:
    """What a call gave or raised, and what happened on the way."""

    value: Any = None
    error: Exception | None = None
    events: list[Event] = field(default_factory=list)

    @classmethod
    def of(cls, call: Callable[[], Any]) -> Outcome:
        outcome = cls()
        with listening(outcome.events.append, Warned, Unreadable, PassedOver):
            try:
                outcome.value = call()
            except (SersplatError, OSError) as error:
                outcome.error = error
        return outcome


class Run(WorkerPlugin):
    """The method as JSON and tensors. The scheduler hands it to each worker once, also to one that joins later."""

    def __init__(self, method: Portable) -> None:
        self.name = f"sersplat-{uuid4().hex}"
        self.content, self.versions = pickle.dumps(method), method.versions()

    @cached_property
    def method(self) -> Portable:
        """Loaded by the first task, since `setup` would hold up the worker's heartbeat."""
        try:
            method = pickle.loads(self.content)
        except SersplatError as error:
            raise PluginError(f"on the worker {get_worker().address}, {error}") from None
        for package, version in method.versions().items():
            if version != self.versions.get(package):
                raise PluginError(
                    f"the worker {get_worker().address} has {package} {version}, and this machine has "
                    f"{self.versions.get(package)}: install the same version on both"
                )
        return method


class Sweeper(SchedulerPlugin):
    """Takes a run's method off the cluster if its client is killed or cut off."""

    def __init__(self, run: str, client: str) -> None:
        self.name, self.client = run, client

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            if self.name in scheduler.worker_plugins:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, self.name)


def judge(name: str, spectra: Spectra) -> Outcome:
    """The result goes back without the spectra and the method, which the client has."""
    return _in_turn(name, lambda run: replace(run.method.judge(spectra), spectra=(), method=None))


def parse(name: str, files: Sequence[tuple[str, bytes, Reader]], laser: float | None) -> list[list[Spectra] | None]:
    """The chunks of each file. One that fails or warns gets None: the client's own try will name its real path."""

    def read(file: str, content: bytes, reader: Reader, _: Run) -> list[Spectra]:
        with TemporaryDirectory() as folder:
            (path := Path(folder, file)).write_bytes(content)
            return list(Loader(laser, reader).load(path))

    outcomes = [_in_turn(name, partial(read, *file)) for file in files]
    return [None if outcome.events else outcome.value for outcome in outcomes]


def _in_turn(name: str, work: Callable[[Run], Any]) -> Outcome:
    worker = get_worker()
    run = worker.plugins.get(name)
    if not isinstance(run, Run):
        # Usually the run has ended, and nobody is waiting for this.
        return Outcome(error=SersplatError(f"the worker {worker.address} does not hold the method: run it again"))
    with _TURN:
        if name in own_runs:
            # A worker in the client's own process shares its threads.
            return Outcome.of(lambda: work(run))
        before = kernels.threads()
        kernels.set_threads(worker.state.nthreads)
        try:
            return Outcome.of(lambda: work(run))
        finally:
            kernels.set_threads(before)
