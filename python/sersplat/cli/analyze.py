"""`sersplat analyze`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from sersplat.cli import options as o
from sersplat.errors import UsageError

if TYPE_CHECKING:
    from sersplat.data.result import Result


def analyze(
    spectra: o.SpectraPaths,
    library: o.LibraryPaths = None,
    method: o.MethodPath = None,
    plugin: o.Plugins = None,
    config: o.Config = None,
    assignments: o.Assignments = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="A .csv, .json, .parquet or .xlsx file.")
    ] = None,
    all: Annotated[bool, Option("--all", help="A row for every substance, found or not.")] = False,
    report: o.Report = None,
    limits: o.LimitsPath = None,
    group_by: Annotated[
        str | None, Option(metavar="folder|COLUMN|re:PATTERN", help="Pool the spots of each sample into one call.")
    ] = None,
    dilution: Annotated[float | None, Option(metavar="FACTOR", help="Multiply amounts by this factor.")] = None,
    assume: Annotated[
        list[str] | None,
        Option(metavar="SETTING=VALUE", help="For spectra that do not state it, such as exposure=5s. Repeatable."),
    ] = None,
    axis_standard: o.AxisStandard = None,
    laser: o.Laser = None,
    seed: o.Seed = None,
    device: o.Device = "auto",
    threads: o.Threads = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Spread the work over a Dask cluster that you trust.")
    ] = None,
) -> None:
    """Say what is in each sample.

    With --library it first learns from the run what the library lacks; with neither that nor --method it resolves
    the run by itself. With --method each sample is judged alone.

    \b
    Examples:
      sersplat analyze samples.csv --library library.csv
      sersplat analyze spots/ --library references/ --group-by folder --report report.html
      sersplat analyze map.wdf --method pesticides.sersplat --output result.parquet
      sersplat analyze samples.csv --library library.csv --plugin two_stage
    """
    from sersplat.api import stream
    from sersplat.cli.deliver import deliver
    from sersplat.cluster import connected
    from sersplat.files.limits import read_limits
    from sersplat.pipeline.method import Method

    if library and method:
        raise UsageError("give either --library PATH or --method FILE")
    settings = o.read_settings(plugin, config, assignments, seed)
    if method and (not settings.only_readers or seed is not None):
        raise UsageError("a method's plugins and options are fixed: give them to `sersplat train` to make another")
    assumed = o.read_assumed(assume)
    o.use_threads(threads)
    source = o.open_source(spectra, settings, laser, locate=group_by == "folder")
    axis = o.read_axis(axis_standard, settings, laser)
    allowed = read_limits(limits) if limits else None

    def results() -> Iterator[Result]:
        """Lazy, so that an output that cannot be written is refused before any training."""
        how: dict[str, Any] = {"group_by": group_by, "dilution": dilution, "assume": assumed}
        how |= {"axis_standard": axis, "limits": allowed}
        if method:
            with connected(scheduler) as client:
                yield from Method.load(method, device).stream(source, scheduler=client, **how)
        else:
            references = o.read_library(library, settings, laser)
            yield from stream(source, references, config=settings, device=device, scheduler=scheduler, **how)

    deliver(results(), output, report, all, o.given(spectra, library, method, config, axis_standard, limits))
