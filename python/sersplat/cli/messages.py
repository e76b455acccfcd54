"""Errors, warnings and notes, on standard error."""

from pathlib import Path
from typing import Literal

import typer

from sersplat.events import PassedOver, Unreadable, Warned
from sersplat.files.escaping import printable

COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
MOST_FAILURES = 50


def say(level: Literal["error", "warning", "note"], message: str) -> None:
    typer.echo(f"{typer.style(level, fg=COLOURS[level], bold=True)}: {printable(message)}", err=True)


class Messages:
    """Says each warning once, as it comes, and keeps what went wrong with files for the end."""

    def __init__(self) -> None:
        self.said: set[str] = set()
        self.skipped: list[Path] = []
        self.failures: list[str] = []

    def take(self, event: Warned | Unreadable | PassedOver) -> None:
        if isinstance(event, PassedOver):
            self.skipped.append(event.path)
        elif isinstance(event, Unreadable):
            self.failures.append(event.message)
        elif event.message not in self.said:
            self.said.add(event.message)
            say("warning", event.message)

    def close(self) -> int:
        """Count the files passed over, name those that failed, and give the exit status."""
        if self.skipped:
            names = ", ".join(path.name for path in self.skipped[:3]) + (", ..." if len(self.skipped) > 3 else "")
            say("note", f"passed over {len(self.skipped):,} file(s) without spectra: {names}")
        for failure in self.failures[:MOST_FAILURES]:
            say("error", failure)
        if self.failures:
            say("error", f"{len(self.failures):,} file(s) could not be used; the others were")
        return 1 if self.failures else 0
