"""Who takes an event, and what happens if nobody does."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

from sersplat.errors import InputError, SersplatWarning
from sersplat.events.kinds import Event, Unreadable, Warned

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
    if taken(event):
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


def taken(event: Event) -> bool:
    """Hand the event to the listeners, innermost first. False if none takes it."""
    for listener, kinds, onward in _listeners.get():
        if isinstance(event, kinds):
            listener(event)
            if not onward:
                return True
    return False
