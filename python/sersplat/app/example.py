"""The simulated pesticides, as files to try every page on."""

from pathlib import Path

import numpy as np

from sersplat import demo
from sersplat.app import limits
from sersplat.app.libraries import Libraries
from sersplat.app.workspace import Workspace
from sersplat.data.library import Library
from sersplat.data.limits import Limits
from sersplat.data.spectra import Spectra
from sersplat.files.spectra_table import write_spectra
from sersplat.files.tables import write_table

NAME = "simulated pesticides"


def write(space: Workspace, libraries: Libraries) -> Path:
    """Only what is not there yet. Returns the samples."""
    folder = space.own(NAME)
    folder.mkdir(exist_ok=True)
    if NAME not in libraries.names():
        libraries.create(NAME, Library(*map(_labelled, demo.library(8).parts)))
    if NAME not in space.names("limits", ".csv"):
        limits.save(space, NAME, Limits(list(demo.SUBSTANCES), [5.5, 7.5, 7.5], [demo.UNIT] * 3))
    standards = demo.samples(per_class=4, seed=1, blanks=3)
    for name, mixtures in {"samples.csv": demo.samples(per_class=2, blanks=1), "standards.csv": standards}.items():
        if not (folder / name).exists():
            write_spectra(folder / name, [_labelled(mixtures.spectra)])
    if not (folder / "amounts.csv").exists():
        amounts = dict(zip(standards.substances, standards.amounts.T, strict=True))
        unit = np.full(len(standards), standards.unit, object)
        write_table(folder / "amounts.csv", [{"sample": np.array(standards.spectra.names), **amounts, "unit": unit}])
    return folder / "samples.csv"


def _labelled(spectra: Spectra) -> Spectra:
    return spectra.replace(metadata=spectra.metadata | {"origin": np.full(len(spectra), "simulated", object)})
