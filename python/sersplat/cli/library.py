"""`sersplat library`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sersplat.cli import options
from sersplat.files.escaping import printable

if TYPE_CHECKING:
    from sersplat.references.checks import Substance

MOST_ALIGNED = 1000
"""Rows. Aligning takes a millisecond each, so a longer list is separated by tabs."""


def library(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Tables, or folders of substances.")],
    laser: options.Laser = None,
) -> None:
    """List a library's substances, and point out outliers, likely mislabels and pairs too alike to tell apart."""
    from sersplat.cli.display import show_table
    from sersplat.data.library import Library
    from sersplat.references.checks import check_library

    check = check_library(Library.read(*paths, laser=laser))
    header, rows = ["substance", "replicates", "range (cm⁻¹)", "amounts", "most like"], [*map(_row, check.substances)]
    if len(rows) > MOST_ALIGNED:
        typer.echo("\n".join("\t".join(map(printable, row)) for row in [header, *rows]))
    else:
        show_table(header, rows)
    for finding in check.findings:
        typer.echo(f"{typer.style(finding.kind, fg='yellow', bold=True)}: {printable(finding.message)}")
    if not check.findings:
        typer.echo("Every check passed.")


def _row(substance: Substance) -> list[str]:
    return [
        substance.name,
        str(substance.replicates),
        "{:.0f} to {:.0f}".format(*substance.shifts) if substance.shifts else "",
        ", ".join(
            f"{low:g} {unit}" if low == high else f"{low:g} to {high:g} {unit}"
            for unit, (low, high) in substance.amounts.items()
        ),
        f"{substance.nearest} ({substance.similarity:.2f})" if substance.nearest else "",
    ]
