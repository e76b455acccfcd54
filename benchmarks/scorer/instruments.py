"""Simulated instruments, and what people do to their spectra before they save them."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import gaussian_filter1d

from benchmarks.scorer.substances import Bands, log_uniform
from sersplat import kernels
from sersplat.data.spectra import Floats


def smooth_curve(rng: np.random.Generator, shifts: Floats, length: float) -> Floats:
    """A random function of unit variance that changes over `length` cm⁻¹."""
    waves, phases = rng.normal(0, 1 / length, (6, 1)), rng.uniform(0, 2 * np.pi, (6, 1))
    return np.cos((waves * shifts + phases).astype(np.float32)).sum(axis=0) / np.sqrt(3)


class Instrument:
    def __init__(
        self, rng: np.random.Generator, span: tuple[float, float], error: float = 0.0, response: float = 0.0
    ) -> None:
        """`error` is the size of its axis's error in cm⁻¹, and `response` that of its log gain's."""
        step = log_uniform(rng, 0.9, 3) if rng.random() < 0.88 else rng.uniform(3, 9)
        place = np.linspace(0, 1, max(24, int((span[1] - span[0]) / step)))
        self.shifts = span[0] + (span[1] - span[0]) * (place + rng.choice([0, 0.2]) * place * (1 - place))
        self.resolution = max(log_uniform(rng, 2, 15), rng.uniform(0.8, 2.5) * step)
        self.offset = error * rng.normal()
        self.true = self.shifts - self.offset - min(error, 2.5) * 0.5 * smooth_curve(rng, self.shifts, 700)
        self.gain = np.exp(response * smooth_curve(rng, self.shifts, log_uniform(rng, 350, 1200)))
        if rng.random() < 0.35:  # the edge of the filter
            self.gain /= 1 + np.exp(-(self.shifts - span[0] - rng.uniform(-10, 120)) / log_uniform(rng, 4, 40)).clip(
                max=1e6
            )
        if rng.random() < 0.2:  # fringes of the detector
            self.gain *= 1 + log_uniform(rng, 0.002, 0.04) * np.sin(
                self.shifts / rng.uniform(5, 30) + 2 * smooth_curve(rng, self.shifts, 400)
            )
        self.gain *= 1 + log_uniform(rng, 1e-4, 3e-3) * rng.normal(size=len(place))
        self.wing = (
            log_uniform(rng, 0.05, 3)
            * (rng.random() < 0.3)
            * np.exp(-(self.shifts - span[0]) / log_uniform(rng, 15, 150))
        )
        self.shot = rng.uniform(0, 1)
        self.smoothing = rng.uniform(0.5, 2.5) * min(1, 1.5 / step) if rng.random() < 0.25 else 0
        self.baseline = rng.choice(["", "arpls", "airpls", "modpoly"], p=[0.7, 0.12, 0.08, 0.1])
        self.stiffness = log_uniform(rng, 1e4, 1e7) / step**4
        self.clips = self.baseline and rng.random() < 0.35

    def draw(self, bands: Bands, drift: float = 0.0) -> Floats:
        """Between Lorentzian and Gaussian, widened by the resolution with their areas kept."""
        widths = np.hypot(bands.widths, self.resolution)
        seen = np.abs(bands.centres - self.true.mean()) < np.ptp(self.true) / 2 + 3 * widths
        centres, scales, heights = (
            v[seen, None].astype(np.float32)
            for v in (bands.centres + drift, 2 / widths, bands.heights * bands.widths / widths)
        )
        square = np.square((self.true.astype(np.float32) - centres) * scales)
        lorentz = (bands.widths / widths)[seen, None].astype(np.float32) * 0.8
        rounded = 1 / (1 + square * (0.693 + square * (0.22 + 0.087 * square)))
        return (heights * (lorentz / (1 + square) + (1 - lorentz) * rounded)).sum(axis=0)

    def record(self, rng: np.random.Generator, light: Floats, noise: Floats) -> Floats:
        """Rows of `light` as they are saved. `noise` is each row's typical standard deviation."""
        light = (light + self.wing * light.max(axis=1, keepdims=True)) * self.gain
        level = np.abs(light) / (np.abs(light).mean(axis=1, keepdims=True) + 1e-12)
        values = light + noise[:, None] * np.sqrt(1 - self.shot + self.shot * level) * rng.standard_normal(
            light.shape, np.float32
        )
        # Some spikes are too wide or too low for the despiker.
        for row in np.flatnonzero(rng.random(len(values)) < 0.08):
            at = rng.integers(len(self.shifts))
            values[row, at : at + rng.integers(1, 5)] += noise[row] * log_uniform(rng, 4, 60)
        if self.smoothing:
            values = gaussian_filter1d(values, self.smoothing)
        if self.baseline:
            options = {} if self.baseline == "modpoly" else {"lam": self.stiffness, "max_iter": 12}
            values = kernels.run(values, self.shifts, [{"name": self.baseline, **options}])[0]
        return (values.clip(0) if self.clips else values).astype(np.float32)
