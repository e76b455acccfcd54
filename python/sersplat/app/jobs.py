"""Runs at work, each in a thread, so that they outlast the page that started them."""

import logging
import threading
from collections.abc import Callable
from pathlib import Path

from sersplat.app import runs
from sersplat.app.runs import Run, Status
from sersplat.app.workspace import Workspace
from sersplat.errors import SersplatError
from sersplat.events import Event, PassedOver, Progress, Unreadable, listening


class CancelledError(BaseException):
    """No `Exception`, which a reader or a plugin might swallow."""


class Job:
    """What a page can know of a run while it works.

    Attributes:
        preview: The HTML of some rows of the answer.
    """

    def __init__(self, space: Workspace, folder: Path, run: Run) -> None:
        self.space, self.folder, self.run = space, folder, run
        self.stop = threading.Event()
        self.progress = Progress("Starting", 0, None)
        self.failures: list[str] = []
        self.warnings: dict[str, None] = {}
        self.passed_over: list[str] = []
        self.preview = ""

    @property
    def command(self) -> str:
        return runs.command(self.run, self.space.key(self.folder))

    def path(self, key: str) -> Path | None:
        """Of something that the order may leave out."""
        return self.space.path(key) if key else None

    def take(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.progress = event
        elif isinstance(event, PassedOver):
            self.passed_over.append(event.path.name)
        elif isinstance(event, Unreadable):
            self.failures.append(self.space.shortened(event.message))
        else:
            self.warnings[self.space.shortened(event.message)] = None
        # A watch ends by itself, once its table is safe.
        if self.stop.is_set() and self.run.kind != "watch":
            raise CancelledError

    def announce(self, task: str) -> None:
        self.take(Progress(task, 0, None))


class Jobs:
    """Analyses and trainings take turns, since each uses every core. Watches go on beside them."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._active: dict[str, tuple[Job, threading.Thread]] = {}
        self._turn, self._closing = threading.Lock(), False

    def get(self, name: str) -> Job | None:
        return self._active.get(name, (None,))[0]

    def start(self, folder: Path, run: Run, work: Callable[[Job], None]) -> None:
        job = Job(self._space, folder, run)
        thread = threading.Thread(target=self._work, args=(job, work), daemon=True)
        if self._active.setdefault(folder.name, (job, thread))[0] is job:
            run.status, run.error = "running", ""
            try:
                runs.save(folder, run)
            except BaseException:
                del self._active[folder.name]
                raise
            thread.start()

    def close(self) -> None:
        self._closing = True
        active = list(self._active.values())
        for job, _ in active:
            job.stop.set()
        for _, thread in active:
            thread.join(10)

    def _work(self, job: Job, work: Callable[[Job], None]) -> None:
        run = job.run
        status: Status = "failed"
        try:
            with listening(job.take):
                self._in_turn(job, work)
            # A watch that is on when the app quits is on again when it starts.
            status = "done" if run.kind != "watch" else "running" if self._closing else "stopped"
        except CancelledError:
            status = "cancelled"
        except (SersplatError, OSError) as error:
            run.error = self._space.shortened(str(error))
        except Exception as error:  # the page must not wait for ever
            logging.getLogger(__name__).exception("the run %s failed", job.folder.name)
            run.error = f"sersplat itself failed ({error!r})"
        try:
            runs.save(job.folder, run.model_copy(update={"status": status}))
        finally:
            del self._active[job.folder.name]

    def _in_turn(self, job: Job, work: Callable[[Job], None]) -> None:
        if job.run.kind == "watch":
            work(job)
            return
        while not self._turn.acquire(timeout=0.1):
            job.announce("Waiting for another run")
        try:
            work(job)
        finally:
            self._turn.release()
