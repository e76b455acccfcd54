"""A Ctrl-C that cannot be lost."""

import signal
import sys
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

    def unraisable(raised: "sys.UnraisableHookArgs") -> None:
        # One that comes during a finaliser cannot be raised there. `check` raises it later.
        if raised.exc_type is not KeyboardInterrupt:
            report(raised)

    report, sys.unraisablehook = sys.unraisablehook, unraisable
    # A job in the background is started deaf to Ctrl-C, and stays so.
    signal.signal(signal.SIGINT, handle if callable(before) else before)
    try:
        yield check
    finally:
        signal.signal(signal.SIGINT, before)
        sys.unraisablehook = report
        check()
