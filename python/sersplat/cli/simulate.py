"""`sersplat simulate`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sersplat.cli import options as o
from sersplat.cli.messages import say
from sersplat.errors import UsageError

if TYPE_CHECKING:
    from sersplat.data.mixtures import Mixtures


def simulate(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Gets samples.csv and truth.csv.")],
    library: o.LibraryPaths = None,
    method: o.MethodPath = None,
    plugin: o.Plugins = None,
    config: o.Config = None,
    assignments: o.Assignments = None,
    count: Annotated[int, Option(metavar="N", min=1, max=200_000, help="How many mixtures.")] = 100,
    standards: o.Standards = None,
    amounts: o.Amounts = None,
    laser: o.Laser = None,
    seed: o.Seed = None,
    device: o.Device = "auto",
    threads: o.Threads = None,
) -> None:
    """Write simulated mixtures and what is in them.

    \b
    Examples:
      sersplat simulate --library library.csv --count 500 --output simulated/
      sersplat simulate --library library.csv --plugin nonlinear --plugin wgan_gp --output generated/
    """
    from sersplat import api
    from sersplat.pipeline.method import Method

    if bool(library or standards) == bool(method):
        raise UsageError("give either --library PATH or --method FILE")
    settings = o.read_settings(plugin, config, assignments, seed)
    o.use_threads(threads)
    mixtures = api.simulate(
        Method.load(method, device) if method else o.read_library(library, settings, laser),
        config=settings,
        count=count,
        standards=o.read_known(standards, amounts, "--standards and --amounts", settings, laser),
        device=device,
    )
    write_simulated(mixtures, output, o.given(library, method, config, standards, amounts))
    say("note", f"wrote {count:,} simulated mixture(s) to {output / 'samples.csv'} and {output / 'truth.csv'}")


def write_simulated(mixtures: Mixtures, folder: Path, inputs: Sequence[Path] = ()) -> None:
    """The names are ours and not the user's choice, so measured files that have them are never replaced."""
    import numpy as np

    from sersplat.files.spectra_table import write_spectra
    from sersplat.files.tables import write_table

    check_ours(folder, "samples.csv", "truth.csv")
    folder.mkdir(parents=True, exist_ok=True)
    spectra = mixtures.spectra
    labelled = spectra.replace(metadata=spectra.metadata | {"origin": np.full(len(spectra), "simulated", object)})
    write_spectra(folder / "samples.csv", [labelled], inputs)
    truth = {
        "sample": np.array(spectra.names, object),
        **dict(zip(mixtures.substances, mixtures.amounts.T, strict=True)),
    }
    unit = {"unit": np.full(len(spectra), mixtures.unit, object)} if mixtures.unit else {}
    write_table(folder / "truth.csv", [truth | unit], inputs)


def check_ours(folder: Path, *names: str) -> None:
    """Refuse to replace files unless the folder's samples.csv says that it is simulated."""
    import sersplat

    if not (taken := [name for name in names if (folder / name).exists()]):
        return
    try:
        ours = set(sersplat.read(folder / "samples.csv").metadata.get("origin", ())) == {"simulated"}
    except sersplat.SersplatError:
        ours = False
    if not ours:
        raise UsageError(f"{folder / taken[0]} exists and was not simulated by sersplat: choose another folder")
