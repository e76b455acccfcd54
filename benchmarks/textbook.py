"""The textbook recipe: first derivatives, SciPy's NNLS on the mean references, and a cut on the share."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import nnls
from scipy.signal import savgol_filter

from sersplat import Library, Mixtures, Result, Spectra
from sersplat.data.spectra import Floats
from sersplat.references.rows import bridged

RANGE, STEP, WINDOW = (303, 1800), 1.5, 15
CUT = 0.08


def derivative(library: Library, spectra: Spectra) -> Callable[[Spectra], Floats]:
    """Over the range that both cover."""
    shifts = library.spectra.shifts
    axis = np.arange(max(RANGE[0], shifts[0], spectra.shifts[0]), min(RANGE[1], shifts[-1], spectra.shifts[-1]), STEP)
    return lambda some: savgol_filter(bridged(some.on(axis).intensities, axis), WINDOW, 2, deriv=1)


def search(spectra: Spectra, library: Library) -> dict[str, list[str]]:
    """Each sample's substances, the best correlated first."""
    slopes = derivative(library, spectra)
    references = slopes(Spectra(library.means, library.spectra.shifts))
    scores = slopes(spectra) @ references.T / np.linalg.norm(references, axis=1).clip(1e-300)
    return dict(zip(spectra.names, np.array(library.substances)[np.argsort(-scores)].tolist(), strict=True))


def fit(library: Library, spectra: Spectra) -> tuple[Floats, Floats]:
    """Each substance as a multiple of its mean reference, and as a share of the signal. The blank is fitted too."""
    slopes = derivative(library, spectra)
    references = slopes(Spectra(library.means, library.spectra.shifts))
    basis = np.vstack([references, slopes(library.blanks).mean(axis=0)]) if len(library.blanks) else references
    if len(library.blanks):
        references = references - np.outer(references @ basis[-1] / (basis[-1] @ basis[-1]), basis[-1])
        basis[:-1] = references
    weights = np.array([nnls(basis.T, row)[0] for row in slopes(spectra)])[:, : len(references)]
    signals = weights * np.linalg.norm(references, axis=1)
    return weights, signals / signals.sum(axis=1, keepdims=True).clip(1e-300)


def analyze(spectra: Spectra, library: Library, standards: Mixtures | None = None) -> Result:
    """Standards scale each substance, to fractions if theirs are. Without them the references' amounts do."""
    weights, shares = fit(library, spectra)
    nothing = np.full_like(weights, np.nan)
    if standards:
        seen, true = fit(library, standards.spectra)[0], standards.over(library.substances).amounts
        amounts = weights * true.sum(axis=0) / seen.sum(axis=0)
        if np.allclose(true.sum(axis=1), 1, atol=0.02):
            amounts /= amounts.sum(axis=1, keepdims=True)
    elif "amount" in library.metadata:
        stated = library.metadata["amount"]
        amounts = weights * [stated[library.labels == place].mean() for place in range(weights.shape[1])]
    else:
        amounts = nothing
    present, units = shares > CUT, [""] * weights.shape[1]
    figures = present, present * 1.0, shares, amounts, nothing, nothing, nothing
    return Result(spectra.names, library.substances, *figures, units, nothing[:, 0])
