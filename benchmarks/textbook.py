"""The textbook recipe: first derivatives, SciPy's NNLS on the mean references, and a cut on the share."""

import numpy as np
from scipy.optimize import nnls
from scipy.signal import savgol_filter

from sersplat import Library, Mixtures, Result, Spectra
from sersplat.builtin.simulators.stock import bridged
from sersplat.data.spectra import Floats

RANGE, STEP, WINDOW = (303, 1800), 1.5, 15
CUT = 0.08


def fit(library: Library, spectra: Spectra) -> tuple[Floats, Floats]:
    """Each substance as a multiple of its mean reference, and as a share of the signal. The blank is fitted too."""
    shifts = library.spectra.shifts
    axis = np.arange(max(RANGE[0], shifts[0], spectra.shifts[0]), min(RANGE[1], shifts[-1], spectra.shifts[-1]), STEP)

    def slopes(some: Spectra) -> Floats:
        return savgol_filter(bridged(some.on(axis).intensities, axis), WINDOW, 2, deriv=1)

    references = slopes(Spectra(library.means, shifts))
    basis = np.vstack([references, slopes(library.blanks).mean(axis=0)]) if len(library.blanks) else references
    if len(library.blanks):
        references = references - np.outer(references @ basis[-1] / (basis[-1] @ basis[-1]), basis[-1])
        basis[:-1] = references
    weights = np.array([nnls(basis.T, row)[0] for row in slopes(spectra)])[:, : len(references)]
    signals = weights * np.linalg.norm(references, axis=1)
    return weights, signals / signals.sum(axis=1, keepdims=True).clip(1e-300)


def analyze(spectra: Spectra, library: Library, standards: Mixtures | None = None) -> Result:
    """Standards scale each substance, and are taken to be fractions. Without them the references' amounts do."""
    weights, shares = fit(library, spectra)
    nothing = np.full_like(weights, np.nan)
    if standards:
        seen, true = fit(library, standards.spectra)[0], standards.over(library.substances).amounts
        amounts = weights * true.sum(axis=0) / seen.sum(axis=0)
        amounts /= amounts.sum(axis=1, keepdims=True)
    elif "amount" in library.metadata:
        stated = library.metadata["amount"]
        amounts = weights * [stated[library.labels == place].mean() for place in range(weights.shape[1])]
    else:
        amounts = nothing
    present, units = shares > CUT, [""] * weights.shape[1]
    figures = present, present * 1.0, shares, amounts, nothing, nothing, nothing
    return Result(spectra.names, library.substances, *figures, units, nothing[:, 0])
