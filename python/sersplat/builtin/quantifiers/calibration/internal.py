"""An internal standard: something that each spectrum holds a known amount of."""

from __future__ import annotations

import numpy as np

from sersplat.plugin import Floats, InputError, Signals, Spectra, UsageError, name_key

WIDTH = 8.0  # cm⁻¹, of the filter that measures a band


class InternalStandard:
    """`substance` is its place in the library, or -1 for the blank; `band` is a shift. One of them is None.

    `displaced` is (K,): how much of the blank's signal one reference's worth of each substance takes away.
    """

    def __init__(self, name: str, substances: list[str], displaced: Floats | None = None) -> None:
        self.name, self.band, self.displaced = name, None, displaced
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
            if self.displaced is not None:
                blank = blank + np.nan_to_num(signals.signal) * signals.present @ self.displaced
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

    def gains(self, spectra: Spectra, signals: Signals, amounts: Floats, amount: float | None) -> tuple[Floats, float]:
        """How bright it shows each standard to be, and its signal at a gain of 1 in a sample that holds `amount`."""
        signal = self.signal(spectra, signals)[0]
        # Where the table says how much of it each standard held, that may vary.
        if self.substance not in (None, -1) and (held := amounts[:, self.substance]).any():
            amount = amount or float(np.median(held[held > 0]))
            signal = signal / np.where(held > 0, held, np.nan)
        elif amount:
            raise UsageError(f"calibration.internal_amount needs a column for {self.name!r} in the standards' amounts")
        typical = self.typical(signal[amounts.any(axis=1)], "standard")
        return signal / typical, typical * (amount or 1.0)

    def typical(self, signals: Floats, what: str) -> float:
        if np.isnan(signals).any():
            raise InputError(
                f"the internal standard ({self.name}) is not found in {np.isnan(signals).sum()} of the {what}s: "
                f"each {what} must hold it. Calibrate on standards that do, or choose another"
            )
        return float(np.median(signals))

    def slope(self, curves: Floats) -> float:
        if self.substance in (None, -1) or np.isnan(curves[self.substance, 0]):
            raise UsageError(
                "calibration.internal_amount needs an internal standard whose references state their amount"
            )
        return float(curves[self.substance, 0])
