"""Reference spectra estimated from known mixtures."""

import numpy as np

from sersplat import kernels
from sersplat.data.library import BLANK, Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError


def estimate_library(standards: Mixtures) -> Library:
    """Least squares of the standards' spectra on their amounts: each substance's spectrum at an amount of 1.

    Where the amounts leave room for it, a constant term becomes the `blank`. The metadata `estimated` is true.
    """
    held = standards.amounts.any(axis=0)
    names = [name for name, kept in zip(standards.substances, held, strict=True) if kept]
    design = standards.amounts[:, held]
    if not names or np.linalg.matrix_rank(design) < len(names):
        raise InputError(
            f"the standards cannot tell their {len(names)} substances apart: add pure spectra to the library, "
            "or measure at least as many different blends as there are substances"
        )
    padded = np.column_stack([design / design.max(axis=0), np.ones(len(design))])
    if np.linalg.matrix_rank(padded, rtol=0.01) > len(names):
        names, design = [*names, BLANK], np.column_stack([design, np.ones(len(design))])
    spectra = standards.spectra
    values = kernels.run(spectra.intensities, spectra.shifts, [{"name": "despike"}])[0]
    metadata = {"amount": 1.0, "unit": standards.unit, "estimated": True}
    return Library(Spectra(np.linalg.pinv(design) @ values, spectra.shifts, names, metadata))
