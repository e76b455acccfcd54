"""A file that is kept up to date, though it may be open elsewhere."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from sersplat.errors import SersplatError
from sersplat.events import warn

RETRY = 0.5


@dataclass
class Output:
    """`write` is tried until it succeeds, for as long as the file is `stale`.

    Attributes:
        rest: After each writing it waits so many times as long, to leave the computer to the instrument.
    """

    write: Callable[[], None]
    rest: float
    stale: bool = False
    refusal: str = ""
    _next: float = 0.0

    def refresh(self, now: bool = False) -> None:
        if not self.stale or (time.monotonic() < self._next and not now):
            return
        start, self.stale = time.monotonic(), False
        try:
            self.write()
        except (SersplatError, OSError) as error:
            if str(error) != self.refusal:
                warn(f"{error}. No sample is lost: it is written as soon as it can be")
            self.stale, self.refusal = True, str(error)
        except BaseException:
            self.stale = True
            raise
        else:
            self.refusal = ""
        end = time.monotonic()
        self._next = end + max(self.rest * (end - start), RETRY if self.refusal else 0)
