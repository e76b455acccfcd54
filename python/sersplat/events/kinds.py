"""The events."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias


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
