"""The bands of one spectrum: where they lie, how high and how wide they are."""

from dataclasses import dataclass

import numpy as np

from sersplat import kernels
from sersplat.condition.noise import noise_of
from sersplat.condition.peaks import peaks
from sersplat.data.spectra import Floats

STEP, SMOOTH = 0.5, 1.5
"""In cm⁻¹: the even grid, and the Gaussian that calms the noise on it."""
WIDEST = 160.0
"""In cm⁻¹. Anything broader is background."""
CLEAR = 7.0
"""Standard deviations from trough to top, which noise alone seldom spans."""
FAINTEST = 0.01
"""Of the highest band."""


@dataclass(frozen=True)
class Bands:
    """In order of shift.

    Attributes:
        height: Above the background.
        width: In cm⁻¹, at half of the height by which a band stands out from its neighbours.
    """

    shift: Floats
    height: Floats
    width: Floats

    @property
    def relative_height(self) -> Floats:
        return self.height / (self.height.max(initial=0) or 1)


def without_background(shifts: Floats, values: Floats) -> tuple[Floats, Floats]:
    """A spectrum on an even grid, smoothed, less all that is broader than a band. Masked stretches are bridged."""
    from scipy.ndimage import gaussian_filter1d, grey_opening, uniform_filter1d

    known = ~np.isnan(values)
    shifts, values = shifts[known], values[known].astype(np.float64)
    if len(shifts) < 2:
        return np.empty(0), np.empty(0)
    grid = np.linspace(shifts[0], shifts[-1], int(np.clip(np.ptp(shifts) / STEP, 2, 40_000)))
    step = grid[1] - grid[0]
    smooth = gaussian_filter1d(np.interp(grid, shifts, values), min(SMOOTH / step, len(grid)), mode="nearest")
    width = int(min(WIDEST / step, len(grid))) + 1
    # The flat element of an opening does not fit under a band on a slope, so the slope goes first.
    slope = {"name": "asls", "lam": max((WIDEST / 2 / step) ** 4, 1.0)}
    smooth = kernels.run(smooth, grid, [slope])[0]
    smooth -= uniform_filter1d(grey_opening(smooth, width, mode="nearest"), width // 2 + 1, mode="nearest")
    return grid, smooth


def find_bands(shifts: Floats, values: Floats) -> Bands:
    """Of a spectrum without spikes."""
    grid, bands = without_background(shifts, values)
    if len(grid) < 16:
        return Bands(*[np.empty(0)] * 3)
    step, spacing = grid[1] - grid[0], float(np.median(np.diff(shifts)))
    # Points a few cm⁻¹ apart have noise of their own, however the spectrum was interpolated.
    stride = max(round(max(3 * SMOOTH, 1.5 * spacing) / step), 1)
    least = max(CLEAR * noise_of(bands[None, ::stride])[0], FAINTEST * bands.max(), 1e-9 * np.nanmax(np.abs(values)))
    found = [*peaks(bands, least)]
    tops, centres = np.array([peak.top for peak in found], np.intp), np.empty(len(found))
    for place, (top, prominence, left, right) in enumerate(found):
        # The centre of the upper third is steadier than the highest point, and not pulled by a shoulder.
        rows = slice(int(left), int(right) + 2)
        centres[place] = np.average(grid[rows], weights=(bands[rows] - bands[top] + prominence / 3).clip(0))
    widths, smoothing = step * np.array([peak.right - peak.left for peak in found]), 2.355 * SMOOTH
    return Bands(centres, bands[tops], np.sqrt(np.maximum(widths**2 - smoothing**2, spacing**2)))
