"""Simulated spectra, as the files that a user would drop."""

import numpy as np

from sersplat import demo
from sersplat.files.spectra_table import write_spectra


def save(path, spectra, row=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, np.column_stack([spectra.shifts, spectra.intensities[row]]), fmt="%.2f")
    return path


def batch(folder, per_class=1):
    """A file for each sample. Returns what each truly holds."""
    known = demo.samples(per_class, seed=3, blanks=1)
    for row, name in enumerate(known.spectra.names):
        save(folder / f"{name}.txt", known.spectra, row)
    return {
        name: dict(zip(known.substances, amounts, strict=True))
        for name, amounts in zip(known.spectra.names, known.amounts, strict=True)
    }


def library(path, without=""):
    spectra = demo.library(4).spectra
    write_spectra(path, [spectra[np.array(spectra.names) != without]], label="substance")
    return path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
