"""Errors, warnings and notes, on standard error."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import typer

from sersplat.files.escaping import printable

if TYPE_CHECKING:
    from sersplat.files.reading import Source

COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
MOST_FAILURES = 50


def say(level: Literal["error", "warning", "note"], message: str) -> None:
    typer.echo(f"{typer.style(level, fg=COLOURS[level], bold=True)}: {printable(message)}", err=True)


def report_reading(source: Source) -> None:
    """Count the files passed over and name those that failed. Call it last: a failure ends in exit status 1."""
    if source.skipped:
        names = ", ".join(path.name for path in source.skipped[:3]) + (", ..." if len(source.skipped) > 3 else "")
        say("note", f"passed over {len(source.skipped):,} file(s) without spectra: {names}")
    for failure in source.failures[:MOST_FAILURES]:
        say("error", failure)
    if source.failures:
        say("error", f"{len(source.failures):,} file(s) could not be used; the others were")
        raise typer.Exit(1)
