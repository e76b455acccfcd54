"""`sersplat watch`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from sersplat.cli import options as o
from sersplat.cli.messages import say
from sersplat.events import Unreadable, listening

if TYPE_CHECKING:
    from sersplat.data.result import Result


def watch(
    folder: Annotated[Path, Argument(metavar="FOLDER", help="Where the instrument saves its spectra.")],
    method: Annotated[Path, Option("--method", "-m", metavar="FILE", help="A method from `sersplat train`.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .csv, .json, .parquet or .xlsx file.")],
    all: Annotated[bool, Option("--all", help="A row for every substance, found or not.")] = False,
    limits: o.LimitsPath = None,
    report: o.Report = None,
    laser: o.Laser = None,
    device: o.Device = "auto",
    threads: o.Threads = None,
) -> None:
    """Analyse each file as the instrument saves it, and keep a table up to date. Ctrl-C stops it.

    \b
    Example:
      sersplat watch incoming/ --method pesticides.sersplat --output result.xlsx --report report.html
    """
    import sersplat
    from sersplat.cli.deliver import command_line

    o.use_threads(threads)
    trained = sersplat.Method.load(method, device)
    say("note", f"watching {folder} and keeping {output} up to date. Ctrl-C stops it")
    # Named as they come, since the end may be days away.
    with listening(lambda event: say("error", event.message), Unreadable):
        sersplat.watch(
            folder,
            trained,
            output,
            limits=limits,
            report=report,
            all=all,
            laser=laser,
            on_update=_show,
            command=command_line(),
        )


def _show(whole: Result, new: list[Result]) -> None:
    """A line for each file."""
    from sersplat.report.certificate import Certificate
    from sersplat.report.tally import Tally
    from sersplat.report.wording import by_gravity, plain

    for result in new:
        tally, certificate = Tally(), Certificate()
        tally.add(result)
        certificate.add(result)
        verdict = f". {certificate.headline()}" if certificate else ""
        flags = f" (flags: {plain(', '.join(by_gravity(tally.flags)))})" if tally.flags else ""
        typer.echo(f"{plain(result.metadata['file'][0])}: {tally.headline()}{flags}{verdict}")
