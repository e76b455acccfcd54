"""What happens during a run, as values: warnings, unreadable files and progress."""

from sersplat.events.bars import progress
from sersplat.events.kinds import Event, PassedOver, Progress, Unreadable, Warned
from sersplat.events.listeners import Listener, emit, listening, warn, warnings_overheard

__all__ = [
    "Event",
    "Listener",
    "PassedOver",
    "Progress",
    "Unreadable",
    "Warned",
    "emit",
    "listening",
    "progress",
    "warn",
    "warnings_overheard",
]
