"""A Ctrl-C that cannot be lost."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def interruptible() -> Iterator[Callable[[], None]]:
    """Yield a function that raises again the Ctrl-C that has come, if one has. Leaving the block does so too.

    Native libraries swallow a KeyboardInterrupt that comes while they import, or make another error of it.
    """
    pressed = False
    before = signal.getsignal(signal.SIGINT)

    def check() -> None:
        if pressed:
            raise KeyboardInterrupt

    def handle(number: int, frame: FrameType | None) -> None:
        nonlocal pressed
        pressed = True
        check()

    # A job in the background is started deaf to Ctrl-C, and stays so.
    signal.signal(signal.SIGINT, handle if callable(before) else before)
    try:
        yield check
    finally:
        signal.signal(signal.SIGINT, before)
        check()
