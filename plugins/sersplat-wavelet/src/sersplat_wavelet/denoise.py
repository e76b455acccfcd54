"""Shrinking the coefficients of the stationary wavelet transform."""

from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from sersplat import plugin
from sersplat.plugin import Bools, Floats, Preprocessor, Spectra

MAD_TO_SIGMA = 1.4826
BLOCK_VALUES = 1 << 18  # the transform holds two copies of its input for each level


class Wavelet(Preprocessor):
    """Remove noise by wavelet shrinkage, and keep the height of narrow bands."""

    class Options(plugin.Options):
        wavelet: str = Field("sym4", description="An orthogonal wavelet of PyWavelets, such as db4, sym8 or coif2.")
        levels: int = Field(4, ge=1, le=8, description="Noise up to about 2^levels points wide is removed.")
        threshold: float = Field(3.0, ge=0, description="In standard deviations of each spectrum's own noise.")
        mode: Literal["hard", "soft", "garrote"] = Field(
            "hard", description="hard keeps large coefficients whole; soft shrinks them too; garrote lies between."
        )

        @field_validator("wavelet")
        @classmethod
        def _orthogonal(cls, name: str) -> str:
            import pywt

            # Only then is white noise equally strong at every level.
            if name not in pywt.wavelist(kind="discrete") or not pywt.Wavelet(name).orthogonal:
                raise ValueError("it must be an orthogonal wavelet, such as haar, db4, sym8 or coif2")
            return name

    options: Options

    def apply(self, spectra: Spectra) -> Spectra:
        values, masked = spectra.intensities.copy(), spectra.mask
        for row in np.flatnonzero(masked.any(axis=1)):
            known = ~masked[row]
            values[row] = np.interp(spectra.shifts, spectra.shifts[known], values[row, known]) if known.any() else 0
        rows = max(1, BLOCK_VALUES // len(spectra.shifts))
        for start in range(0, len(values), rows):
            block = slice(start, start + rows)
            values[block] = self._denoised(values[block].astype(np.float64), masked[block])
        values[masked] = np.nan
        return spectra.replace(intensities=values)

    def _denoised(self, values: Floats, masked: Bools) -> Floats:
        import pywt

        options, points = self.options, values.shape[1]
        # The transform is periodic, so mirrored margins keep one end of a spectrum from reaching the other.
        margin = pywt.Wavelet(options.wavelet).dec_len << options.levels
        padded = np.pad(values, ((0, 0), (margin, margin + -points % 2**options.levels)), mode="symmetric")
        smooth, *details = pywt.swt(padded, options.wavelet, options.levels, trim_approx=True)
        # The bridges over masked points have no noise, and would pull its estimate down.
        finest = np.ma.array(np.abs(details[-1][:, margin : margin + points]), mask=masked)
        cut = options.threshold * MAD_TO_SIGMA * np.ma.median(finest, axis=1).filled(0)[:, None]
        shrunk = [_shrunk(detail, cut, options.mode) for detail in details]
        return pywt.iswt([smooth, *shrunk], options.wavelet)[:, margin : margin + points]


def _shrunk(detail: Floats, cut: Floats, mode: str) -> Floats:
    """As `pywt.threshold`, which gives NaN where a coefficient and the cut are both 0."""
    size = np.abs(detail)
    ratio = np.divide(cut, size, out=np.ones_like(size), where=size > cut)
    return detail * {"hard": ratio < 1, "soft": 1 - ratio, "garrote": 1 - ratio**2}[mode]
