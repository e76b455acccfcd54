"""`sersplat preprocess`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from sersplat.cli import options as o
from sersplat.errors import UsageError


def preprocess(
    spectra: o.SpectraPaths,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="A table, as `convert` writes it.")],
    plugin: o.Plugins = None,
    config: o.Config = None,
    assignments: o.Assignments = None,
    laser: o.Laser = None,
    threads: o.Threads = None,
) -> None:
    """Run preprocessors, in the order given.

    \b
    Example:
      sersplat preprocess raw.csv --plugin despike --plugin arpls --set arpls.lam=1e6 --output clean.csv
    """
    from sersplat.api import preprocessed
    from sersplat.files.spectra_table import write_spectra

    settings = o.read_settings(plugin, config, assignments)
    if not settings.plugins:
        raise UsageError("name at least one preprocessor with --plugin: `sersplat plugins` lists them")
    o.use_threads(threads)
    source = o.open_source(spectra, settings, laser)
    write_spectra(output, preprocessed(source, settings), o.given(spectra, config))
