"""`sersplat convert`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sersplat.cli import options


def convert(
    spectra: options.SpectraPaths,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A .csv, .parquet, .xlsx or .npz file.")],
    laser: options.Laser = None,
    plugin: Annotated[
        str | None, Option("--plugin", "-p", metavar="NAME", help="A reader to use, whatever the files' endings.")
    ] = None,
    assignments: options.Assignments = None,
) -> None:
    """Write spectra of any format as one table: sample, metadata, and a column per shift."""
    from sersplat.errors import UsageError
    from sersplat.files.spectra_table import write_spectra
    from sersplat.pipeline.inputs import as_chunks

    settings = options.read_settings([plugin] if plugin else None, None, assignments)
    if plugin and not settings.single("reader"):
        raise UsageError(f"{plugin} is not a reader: to change spectra, use `sersplat preprocess`")
    source = options.open_source(spectra, settings, laser)
    write_spectra(output, as_chunks(source), inputs=spectra)
