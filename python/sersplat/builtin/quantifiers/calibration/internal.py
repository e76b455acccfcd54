"""An internal standard: something that each spectrum holds a known amount of."""

from __future__ import annotations

import numpy as np

from sersplat.plugin import Floats, Signals, Spectra, UsageError, name_key

WIDTH = 8.0  # cm⁻¹, of the filter that measures a band


class InternalStandard:
    """`substance` is its place in the library, or -1 for the blank; `band` is a shift. One of them is None."""

    def __init__(self, name: str, substances: list[str]) -> None:
        self.name, self.band = name, None
        places = {name_key(substance): place for place, substance in enumerate(substances)}
        self.substance = (places | {"blank": -1}).get(name_key(name))
        if self.substance is None:
            try:
                self.band = float(name)
            except ValueError:
                known = ", ".join(substances[:8])
                raise UsageError(
                    f"calibration.internal_standard = {name!r} is neither a shift, `blank` nor a substance ({known})"
                ) from None

    def signal(self, spectra: Spectra, signals: Signals) -> tuple[Floats, Floats]:
        """Its signal in each spectrum, NaN where it is not found, and that signal's relative error."""
        if self.substance is None:
            return self.band_signal(spectra)
        if self.substance < 0:
            blank = np.zeros(len(spectra)) if signals.blank is None else signals.blank
            return np.where(blank > 0, blank, np.nan), np.zeros(len(spectra))
        signal = np.where(signals.present, signals.signal, np.nan)[:, self.substance]
        return signal, signals.error[:, self.substance] / signal

    def band_signal(self, spectra: Spectra) -> tuple[Floats, Floats]:
        """The band's height above a straight baseline, by a Mexican hat."""
        assert self.band is not None
        offsets = np.linspace(-4, 4, 129)
        hat = (1 - offsets**2) * np.exp(-(offsets**2) / 2)
        hat = (hat - hat.mean()) / np.abs(hat).sum()
        height = spectra.on(self.band + WIDTH * offsets).intensities.astype(float) @ hat
        near = spectra.intensities[:, np.abs(spectra.shifts - self.band) <= 4 * WIDTH]
        if near.shape[1] < 5:
            return height * np.nan, height * np.nan
        noise = np.median(np.abs(np.diff(near, 2)), axis=1) / (0.6745 * np.sqrt(6))
        error = noise * np.linalg.norm(hat) * np.sqrt(len(hat) / near.shape[1])
        height = np.where(height > 5 * error, height, np.nan)
        return height, error / height
