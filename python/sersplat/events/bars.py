"""Reporting progress: to a listener, or else as a bar."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sersplat.events.kinds import Progress
from sersplat.events.listeners import taken


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that reports so many more units of work done."""
    done = 0

    def advance(units: int) -> None:
        nonlocal done
        done += units
        taken(Progress(description, done, total))
        draw(done)

    with _bar(description, total, wanted=not taken(Progress(description, 0, total))) as draw:
        yield advance
    taken(Progress(description, done, total, finished=True))


@contextmanager
def _bar(description: str, total: int | None, wanted: bool) -> Iterator[Callable[[int], None]]:
    """On standard error, and only for someone who is watching."""
    if not (wanted and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        yield lambda _: None
        return
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.update(task, completed=done)
