"""`sersplat convert`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sersplat.cli import options


def convert(
    spectra: options.SpectraPaths,
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="A .csv, .parquet, .xlsx, .npz or .jdx file.")
    ],
    as_library: Annotated[
        bool, Option("--as-library", help="Read the files as a library, and name each spectrum by its substance.")
    ] = False,
    axis_standard: options.AxisStandard = None,
    laser: options.Laser = None,
    plugin: Annotated[
        str | None, Option("--plugin", "-p", metavar="NAME", help="A reader to use, whatever the files' endings.")
    ] = None,
    assignments: options.Assignments = None,
) -> None:
    """Write spectra of any format as one table (sample, metadata, a column per shift) or as JCAMP-DX."""
    from sersplat.errors import UsageError
    from sersplat.files.spectra_table import write_spectra
    from sersplat.pipeline.inputs import as_chunks

    settings = options.read_settings([plugin] if plugin else None, None, assignments)
    if plugin and not settings.single("reader"):
        raise UsageError(f"{plugin} is not a reader: to change spectra, use `sersplat preprocess`")
    if as_library and plugin:
        raise UsageError("--plugin does not go with --as-library, whose files are read by their endings")
    axis = options.read_axis(axis_standard, settings, laser)
    if as_library:
        parts = iter(options.read_library(spectra, settings, laser).parts)
    else:
        parts = as_chunks(options.open_source(spectra, settings, laser))
    label = "substance" if as_library else "sample"
    write_spectra(output, map(axis, parts) if axis else parts, options.given(spectra, axis_standard), label=label)
