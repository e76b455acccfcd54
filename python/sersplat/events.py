"""What happens during a run, as values: warnings, unreadable files and progress."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from sersplat.errors import InputError, SersplatWarning


@dataclass(frozen=True)
class Warned:
    """Something that the user should know. If no listener takes it, it is a Python warning."""

    message: str


@dataclass(frozen=True)
class Unreadable:
    """A file of samples that cannot be used. If a listener takes it the run goes on; if none does, it is an error."""

    message: str


@dataclass(frozen=True)
class PassedOver:
    """A file in a folder of samples that holds no spectra."""

    path: Path


@dataclass(frozen=True)
class Progress:
    """`total` is None where it is not known. If no listener takes it, a terminal or notebook shows a bar."""

    task: str
    done: int
    total: int | None
    finished: bool = False


Event: TypeAlias = Warned | Unreadable | PassedOver | Progress
Listener: TypeAlias = Callable[[Any], object]

_listeners: ContextVar[tuple[tuple[Listener, Any, bool], ...]] = ContextVar("listeners", default=())


@contextmanager
def listening(listener: Listener, *kinds: type, onward: bool = False) -> Iterator[None]:
    """Within the block, and in this thread, `listener` takes the events of these kinds, or of all.

    With `onward` it only overhears them. Whatever it raises ends the run, which is how to cancel one.
    """
    token = _listeners.set(((listener, kinds or Event, onward), *_listeners.get()))
    try:
        yield
    finally:
        _listeners.reset(token)


def emit(event: Event) -> None:
    if _taken(event):
        return
    if isinstance(event, Warned):
        warnings.warn(event.message, SersplatWarning, stacklevel=4)
    elif isinstance(event, Unreadable):
        raise InputError(event.message)


def warn(message: str) -> None:
    emit(Warned(message))


@contextmanager
def warnings_overheard() -> Iterator[dict[str, None]]:
    """The keys are the warnings of the block, each once."""
    said: dict[str, None] = {}
    with listening(lambda event: said.setdefault(event.message), Warned, onward=True):
        yield said


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function that reports so many more units of work done."""
    done = 0

    def advance(units: int) -> None:
        nonlocal done
        done += units
        _taken(Progress(description, done, total))
        draw(done)

    with _bar(description, total, wanted=not _taken(Progress(description, 0, total))) as draw:
        yield advance
    _taken(Progress(description, done, total, finished=True))


def _taken(event: Event) -> bool:
    for listener, kinds, onward in _listeners.get():
        if isinstance(event, kinds):
            listener(event)
            if not onward:
                return True
    return False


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
