"""Reference spectra from known mixtures, for substances that the library lacks."""

from typing import Any

import numpy as np

from sersplat import kernels
from sersplat.data.library import BLANK, Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Floats, Spectra
from sersplat.errors import InputError
from sersplat.events import warn

GAIN_ROUNDS = 30
GAIN_SHARE = 0.9  # of a standard's excess brightness is put down to its gain, and the rest to chance


def completed(library: Library, standards: Mixtures) -> Library:
    """The library with references for each substance that only the standards hold.

    Standards that hold one substance alone are its references, if every one lacking has some.
    """
    held = standards.amounts > 0
    lacking = held.any(axis=0) & np.array([place is None for place in library.places(standards.substances)])
    if not lacking.any():
        return library
    names = [name for name, wanted in zip(standards.substances, lacking, strict=True) if wanted]
    if library.substances:
        warn(f"the library has no {', '.join(names)}: taking that from the standards")
    alone = held & lacking & (held.sum(axis=1, keepdims=True) == 1)
    if alone.any(axis=0)[lacking].all():
        rows, columns = np.nonzero(alone)
        metadata: dict[str, Any] = {"amount": standards.amounts[rows, columns], "unit": standards.unit}
        spectra = standards.spectra
        found = [
            Spectra(spectra.intensities[rows], spectra.shifts, [standards.substances[k] for k in columns], metadata)
        ]
        blanks = spectra.intensities[~held.any(axis=1)]
        if not (library.labels < 0).any():
            found.append(Spectra(blanks, spectra.shifts, [BLANK] * len(blanks)))
    else:
        estimated = estimate_library(standards).spectra
        found = [estimated[np.isin(estimated.names, names)] if library.substances else estimated]
    return Library(*library.parts, *found).ordered([*library.substances, *names])


def estimate_library(standards: Mixtures) -> Library:
    """Least squares of the standards' spectra on their amounts: each substance's spectrum at an amount of 1.

    Where the amounts leave room for it, a constant term becomes the `blank`. The metadata `estimated` is true.
    """
    held = np.any(standards.amounts, axis=0)
    names = [name for name, kept in zip(standards.substances, held, strict=True) if kept]
    design = standards.amounts[:, held]
    if not names or not _separates(design):
        raise InputError(
            f"the standards cannot tell their {len(names)} substances apart: add pure spectra to the library, "
            "or measure at least as many different blends as there are substances"
        )
    if _separates(padded := np.column_stack([design, np.ones(len(design))]), 0.01):
        names, design = [*names, BLANK], padded
    spectra = standards.spectra
    values = kernels.run(spectra.intensities, spectra.shifts, [{"name": "despike"}])[0]
    estimates = np.linalg.pinv(design * _gains(design, values)) @ values
    metadata: dict[str, Any] = {"amount": 1.0, "unit": standards.unit, "estimated": True}
    return Library(Spectra(estimates, spectra.shifts, names, metadata))


def _gains(design: Floats, values: Floats) -> Floats:
    """(N, 1): how much brighter each standard came out than the others predict. Slopes ignore baselines."""
    width, gains = max(1, values.shape[1] // 100), np.ones((len(design), 1))
    bins = np.add.reduceat(values, np.arange(0, values.shape[1], width), axis=1, dtype=np.float64)[:, :-1]
    slopes = np.diff(bins[:, ~np.isnan(bins).any(axis=0)])
    for _ in range(GAIN_ROUNDS):
        expected = design @ (np.linalg.pinv(design * gains) @ slopes)
        power = np.vecdot(expected, expected)[:, None] + np.finfo(float).tiny
        gains = 1 + GAIN_SHARE * (np.vecdot(expected, slopes - expected)[:, None] / power).clip(-0.9, 9)
        gains /= gains.mean()
    plain, gained = (np.square(slopes - d @ (np.linalg.pinv(d) @ slopes)).sum() for d in (design, design * gains))
    # Gains that mend little are mostly chance, which would then pass into the estimates.
    return gains if gained < plain / 2 else np.ones_like(gains)


def _separates(design: Floats, tolerance: float = 1e-6) -> bool:
    if not design.any(axis=0).all():
        return False
    return bool(np.linalg.matrix_rank(design / design.max(axis=0), rtol=tolerance) == design.shape[1])
