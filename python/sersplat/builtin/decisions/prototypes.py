"""The additive view in which `two_stage` fits: one linear filter for references and samples alike."""

import numpy as np

from sersplat import kernels
from sersplat.plugin import Floats, Spectra
from sersplat.references.rows import bridged, unit

# Lengths are in points of the axis, which are 1 cm⁻¹ apart on any real one.
MOST_POINTS = 4096
NOISE_WIDTH, BASELINE_WIDTH = 2, 25  # σ of the two Gaussians whose difference passes bands
STRIDE = 2  # after the narrow one, every second point tells all
MISFIT_WIDTH = 16
LARGEST_OFFSET = 5
OFFSET_COST = 0.002  # of the squared error, for each squared point of offset
EXACT = 1e-6  # misfit below this share of the mean square is as good as none


def even_axis(start: float, stop: float) -> Floats:
    return np.linspace(start, stop, np.clip(round(stop - start) + 1, 2 * STRIDE, MOST_POINTS))


def band_passed(spectra: Spectra, shifts: Floats) -> Floats:
    """(N, L) on `shifts`, without noise or baseline. Masked points stay masked.

    Unlike an iterative baseline or a power, this filter keeps a mixture the sum of its parts.
    """
    from scipy import fft
    from scipy.ndimage import gaussian_filter1d

    values, reach = spectra.on(shifts).intensities.astype(np.float64), 4 * BASELINE_WIDTH
    padded = np.pad(bridged(values, shifts), ((0, 0), (reach, reach)), "edge")
    size, workers = fft.next_fast_len(padded.shape[1], real=True), kernels.threads()
    narrow, wide = (
        gaussian_filter1d(np.eye(1, size)[0], width, mode="wrap") for width in (NOISE_WIDTH, BASELINE_WIDTH)
    )
    # Less its first value, a flat spectrum stays exactly zero.
    passed = fft.rfft(padded - padded[:, :1], size, workers=workers) * fft.rfft(narrow - wide).real
    return np.where(np.isnan(values), np.nan, fft.irfft(passed, size, workers=workers)[:, reach : reach + len(shifts)])


def aligned(values: Floats, prototypes: Floats) -> Floats:
    """Every `STRIDE`-th point of each band-passed spectrum, at the offset where the prototypes fit it best."""
    points, best, least = values.shape[1], values[:, ::STRIDE].copy(), np.full(len(values), np.inf)
    for offset in range(-LARGEST_OFFSET, LARGEST_OFFSET + 1):
        moved = unit(values.take(np.arange(0, points, STRIDE) + offset, axis=1, mode="clip"))
        cost = kernels.nnls(prototypes, moved)[1] ** 2 * (1 + OFFSET_COST * offset**2)
        better = cost < least
        best[better], least[better] = moved[better], cost[better]
    return best


def misfit_weights(values: Floats, prototypes: Floats) -> Floats:
    """Less weight where even the whole library fits badly, so that the error round a strong band hides no weak one.

    `values` are rows of unit norm. Masked points get no weight.
    """
    from scipy.ndimage import gaussian_filter1d

    known = ~np.isnan(values)
    # einsum, unlike BLAS, rounds each row alike whatever rows come with it.
    residuals = values - np.einsum("nk,kl->nl", kernels.nnls(prototypes, values)[0], prototypes)
    misfit = gaussian_filter1d(np.nan_to_num(residuals) ** 2, MISFIT_WIDTH / STRIDE)
    ordered = np.sort(np.where(known, misfit, np.inf), axis=1)
    typical = np.take_along_axis(ordered, known.sum(axis=1, keepdims=True) // 2, axis=1)
    return known / (misfit + typical + EXACT / values.shape[1])
