"""`sersplat search`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sersplat.cli import options as o
from sersplat.cli.messages import say
from sersplat.errors import UsageError

if TYPE_CHECKING:
    from sersplat.data.library import Library
    from sersplat.pipeline.method import Method
    from sersplat.pipeline.settings import Settings
    from sersplat.searching.hits import Columns, Hits

MOST_WITH_BANDS = 3


def search(
    spectra: o.SpectraPaths,
    library: o.LibraryPaths = None,
    top: Annotated[int, Option(metavar="N", help="How many hits to list for each sample.")] = 5,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="A .csv, .json, .parquet or .xlsx file.")
    ] = None,
    bands: Annotated[Path | None, Option(metavar="FILE", help="Also write a table of each sample's bands.")] = None,
    report: o.Report = None,
    residual_of: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="A library or a .sersplat method: take out what it finds, and search the rest."),
    ] = None,
    axis_standard: o.AxisStandard = None,
    laser: o.Laser = None,
    assignments: o.Assignments = None,
    threads: o.Threads = None,
) -> None:
    """List the references most like each sample.

    \b
    Examples:
      sersplat search unknown.txt --library minerals.csv --report hits.html
      sersplat search samples.csv --library chemicals.csv --residual-of method.sersplat --output hits.csv
    """
    from sersplat.cli.deliver import command_line
    from sersplat.cli.display import show_tables
    from sersplat.events import Unreadable, listening, progress, warnings_overheard
    from sersplat.files.tables import write_table
    from sersplat.report.wording import plain
    from sersplat.searching import searched
    from sersplat.searching.digest import Digest, band_table

    if not library:
        raise UsageError("give the references to search with --library PATH")
    inputs = o.given(spectra, library, residual_of, axis_standard)
    _check_outputs(output, bands, report, inputs)
    settings = o.read_settings(None, None, assignments)
    o.use_threads(threads)
    source = o.open_source(spectra, settings, laser)
    digest, band_rows, failures = Digest(), list["Columns"](), list[Unreadable]()

    def chunks() -> Iterator[Hits]:
        axis, known = o.read_axis(axis_standard, settings, laser), _known(residual_of, settings, laser)
        with progress("Searching") as advance:
            for hits in searched(source, o.read_library(library, settings, laser), top, known, axis):
                hits.add_to(digest)
                band_rows.extend([hits.band_columns()] if bands else [])
                advance(len(hits))
                yield hits

    with warnings_overheard() as said, listening(failures.append, Unreadable, onward=True):
        if output:
            write_table(output, (hits.columns() for hits in chunks()), inputs)
            flags = ", ".join(f"{count:,} {flag}" for flag, count in digest.flags.items())
            say("note", f"{digest.headline()}: wrote {output}" + f" (flags: {flags})" * bool(flags))
        else:
            for _ in chunks():
                pass
            few = digest.shown if digest.samples <= MOST_WITH_BANDS else []
            show_tables([*digest.tables(), *(band_table(one, f"Bands of {plain(one.name)}") for one in few)])
    if bands:
        write_table(bands, band_rows, inputs)
        say("note", f"wrote the bands to {bands}")
    if report:
        from sersplat.searching.page import write_report

        write_report(digest, report, inputs, command_line(), [*(failure.message for failure in failures), *said])
        say("note", f"wrote the report to {report}")


def _check_outputs(output: Path | None, bands: Path | None, report: Path | None, inputs: list[Path]) -> None:
    """Before the work."""
    from sersplat.files.outputs import check_output
    from sersplat.files.tables import output_suffix

    for table in filter(None, (output, bands)):
        output_suffix(table)
        check_output(table, inputs)
    if output and bands and os.path.realpath(output) == os.path.realpath(bands):
        raise UsageError(f"--output and --bands both name {bands}: give each a file of its own")
    if report:
        from sersplat.report.page import check_report

        check_report(report, inputs)


def _known(paths: list[Path] | None, settings: Settings, laser: float | None) -> Method | Library | None:
    from sersplat.searching.residual import as_method, is_method_file

    if not paths or not any(map(is_method_file, paths)):
        return o.read_library(paths, settings, laser) if paths else None
    if len(paths) > 1:
        raise UsageError("--residual-of takes one method, or else libraries")
    return as_method(paths[0])
