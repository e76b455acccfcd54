"""Whether a spectrum can be on the scale of the calibrants, whatever its settings say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sersplat.condition.noise import featureless, noise_of
from sersplat.data.spectra import Bools, Floats, Spectra

FAR = 30.0
"""No change of concentration moves both the signal and its noise by this factor."""
STEADY = 2.5
"""A blank whose signal varies by less than this factor among the calibrants is a solvent or a container."""
OFF = 2.5
"""A sample whose blank and whole signal are so many times weaker or stronger was measured on another scale."""
NOISE_FREE = 1e-4
"""Of the span. Computed spectra have no noise to go by, and their heights are often round."""


@dataclass(frozen=True)
class Scale:
    """What the calibrants and blanks show. Each range is (lowest, highest), or empty if it says nothing.

    Attributes:
        normalised: Whether each calibrant was given a scale of its own.
        dark_blanks: Whether some blank is noise alone, so that such a sample may be clean rather than dead.
    """

    span: Sequence[float] = ()
    noise: Sequence[float] = ()
    blank: Sequence[float] = ()
    normalised: bool = False
    dark_blanks: bool = False

    @classmethod
    def of(
        cls,
        calibrants: Sequence[Spectra],
        scaled: Sequence[Spectra],
        blanks: Sequence[Spectra],
        blank_signals: Floats | None,
    ) -> Scale:
        """The calibrants as given and as scaled to one setting, the blanks, and the blank's signal in calibrants."""
        darks = [featureless(part.intensities) for part in blanks]
        dark = any(rows.any() for rows in darks)
        if not calibrants:
            return cls(dark_blanks=dark)
        spans, noises = (np.concatenate(each) for each in zip(*map(_sizes, [*scaled, *blanks]), strict=True))
        noisy = noises > NOISE_FREE * spans
        steady = (
            blank_signals is not None
            and len(blank_signals) >= 3
            and 0 < blank_signals.max() < STEADY * blank_signals.min()
        )
        return cls(
            _range(spans[noisy & ~np.concatenate([np.zeros(sum(map(len, scaled)), bool), *darks])]),
            _range(noises[noisy]),
            _range(blank_signals) if steady and blank_signals is not None else (),
            sum(map(len, calibrants)) > 1 and all(normalised(part).all() for part in calibrants),
            dark,
        )

    def obstacles(self, given: Spectra, scaled: Spectra, blank: Floats | None) -> dict[str, Bools]:
        """Each reason to withhold absolute amounts, with its rows."""
        span, noise = _sizes(given)
        rescaled, alive = _normalised(given, span, noise), span > 0
        found = {}
        if self.normalised:
            found["the standards are normalised and the samples are not: treat both alike"] = ~rescaled
        else:
            found["the samples are normalised: give them as they were measured"] = rescaled
        mend = "check the exposure, power and focus, state them for both, or use an internal standard"
        if self.span:
            span, noise = (span, noise) if scaled.intensities is given.intensities else _sizes(scaled)
            far = (span * FAR < self.span[0]) & (noise * FAR < self.noise[0])
            far |= (span > FAR * self.span[1]) & (noise > FAR * self.noise[1])
            found[f"the samples' signal and noise are not on the references' scale: {mend}"] = far
        if self.span and self.blank and blank is not None:
            off = (blank * OFF < self.blank[0]) & (span * OFF < self.span[0])
            off |= (blank > OFF * self.blank[1]) & (span > OFF * self.span[1])
            found[f"the blank's bands are far weaker or stronger in the samples than in the references: {mend}"] = off
        # One reason a spectrum is enough.
        for reason, rows in found.items():
            found[reason], alive = rows & alive, alive & ~rows
        return {reason: rows for reason, rows in found.items() if rows.any()}


def normalised(spectra: Spectra) -> Bools:
    return _normalised(spectra, *_sizes(spectra))


def _range(values: Floats) -> tuple[float, ...]:
    return (float(values.min()), float(values.max())) if len(values) else ()


def _sizes(spectra: Spectra) -> tuple[Floats, Floats]:
    values = spectra.intensities
    return np.nan_to_num(np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)), noise_of(values)


def _normalised(spectra: Spectra, span: Floats, noise: Floats) -> Bools:
    """Whether the top, span, sum, area, norm or standard deviation is 1, or the top 100, as exactly as a file says."""
    found = np.zeros(len(spectra), bool)
    rows = np.flatnonzero((noise > NOISE_FREE * span) & (span < 250))
    values = spectra.intensities[rows].astype(np.float64)
    top, known = np.fmax.reduce(values, axis=1), ~np.isnan(values)
    values[~known] = 0
    total, power, count = values.sum(axis=1), np.vecdot(values, values), known.sum(axis=1)
    spread = np.where(np.abs(total) < 1e-3 * count, power, 0)
    # Whole counts reach 100 by chance.
    hundred = np.where((values != values.round()).any(axis=1), top / 100, 0)
    area = values @ np.gradient(spectra.shifts)
    sizes = np.array([top, hundred, span[rows], total, area, power, spread / count, spread / (count - 1).clip(1)])
    # Single values are exact; sums gather the rounding of five significant figures.
    found[rows] = (np.abs(sizes - 1) < np.repeat([1e-6, 2e-5], [3, 5])[:, None]).any(axis=0)
    return found
