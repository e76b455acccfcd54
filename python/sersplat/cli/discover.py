"""`sersplat discover`."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option

from sersplat.cli import options as o
from sersplat.cli.messages import say
from sersplat.errors import UsageError


def discover(
    spectra: o.SpectraPaths,
    library: o.LibraryPaths = None,
    components: Annotated[
        int | None, Option(metavar="N", help="Recover so many. [default: as many as the run shows]")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="LIBRARY", help="A .csv, .parquet, .xlsx, .npz or .jdx file.")
    ] = None,
    report: o.Report = None,
    laser: o.Laser = None,
    threads: o.Threads = None,
) -> None:
    """Recover the spectra of what a run holds and the library lacks. With no library, resolve the run by itself.

    \b
    Examples:
      sersplat discover samples.csv --library library.csv --output unknowns.csv
      sersplat discover map.wdf --report components.html
    """
    from sersplat import api
    from sersplat.cli.deliver import command_line
    from sersplat.cli.display import show_learnt
    from sersplat.files.outputs import check_output
    from sersplat.report.discovery import save_discovery
    from sersplat.report.page import check_report
    from sersplat.report.wording import counted

    inputs = o.given(spectra, library)
    if output and report and os.path.realpath(output) == os.path.realpath(report):
        raise UsageError(f"--output and --report both name {report}: give each a file of its own")
    if output:
        check_output(output, inputs)
    if report:
        check_report(report, inputs)
    settings = o.read_settings(None, None, None)
    o.use_threads(threads)
    source = o.open_source(spectra, settings, laser)
    found = api.discover(source, o.read_library(library, settings, laser), components=components)
    show_learnt(found, always=True)
    if output:
        found.save(output)
        say("note", f"wrote {counted(len(found.components), 'component')} to {output}")
    if report:
        save_discovery(found, report, inputs, command_line())
        say("note", f"wrote the report to {report}")
