"""Simulated spectra for the checks. Each call gives fresh arrays, so one check cannot spoil another."""

import numpy as np

from sersplat import demo
from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Spectra

GAP = (1100.0, 1130.0)


def library() -> Library:
    """The substances are not in alphabetical order, which shows up a plugin that sorts them."""
    return Library(demo.library(replicates=4, blanks=2).spectra[::-1])


def bare_library() -> Library:
    """One spectrum a substance, on two axes, with no blank and no amounts."""
    spectra = demo.library(replicates=1, blanks=0).spectra.replace(metadata={})
    return Library(spectra[:2], spectra[2].on(np.arange(450.0, 1800.0, 2.0)))


def mixtures() -> Mixtures:
    """Each substance alone, each pair, all three, and a blank."""
    return demo.samples(per_class=1, blanks=1).over(library().substances)


def standards() -> Mixtures:
    return demo.samples(per_class=2, seed=1)


def samples() -> Spectra:
    """The `mixtures`, with metadata and a flag."""
    spectra = mixtures().spectra
    rows = np.arange(len(spectra))
    return spectra.replace(metadata={"x": rows * 0.5}, flags={"saturated": rows == 1})


def damaged() -> Spectra:
    """The first is masked in the `GAP`, the second at both ends, the third at one point and the last whole."""
    spectra = samples()
    values = spectra.intensities
    values[0, (spectra.shifts >= GAP[0]) & (spectra.shifts <= GAP[1])] = np.nan
    values[1, :15] = values[1, -15:] = values[2, 222] = values[-1] = np.nan
    return spectra


def varied() -> Spectra:
    """The `damaged` spectra, on scales that differ a hundredfold."""
    spectra = damaged()
    return spectra.replace(intensities=spectra.intensities * np.geomspace(0.1, 10, len(spectra))[:, None])


def on_other_axes() -> dict[str, Spectra]:
    """The `samples` as other instruments would give them."""
    spectra = samples()
    wide = np.pad(spectra.intensities, ((0, 0), (100, 200)), mode="reflect")
    step = spectra.shifts[1] - spectra.shifts[0]
    return {
        "a coarser axis": spectra.on(np.arange(403.0, 1899.0, 3.7)),
        "an uneven axis": spectra.on(np.geomspace(401, 1899, 901)),
        "a narrower axis": spectra.on(spectra.shifts[70:-100]),
        "a wider axis": spectra.replace(
            intensities=wide, shifts=spectra.shifts[0] + step * np.arange(-100, wide.shape[1] - 100)
        ),
        "float32": spectra.replace(intensities=spectra.intensities.astype(np.float32)),
    }
