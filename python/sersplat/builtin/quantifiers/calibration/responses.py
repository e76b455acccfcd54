"""Response curves from standards: signal = offset + slope · amount / (1 + bends · amounts), solved for the amounts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sersplat.builtin.quantifiers.calibration.curves import REPEATABILITY
from sersplat.builtin.quantifiers.calibration.fractions import balanced
from sersplat.builtin.quantifiers.calibration.views import WIDTHS, Seen
from sersplat.plugin import Floats

BENDS = np.r_[0, np.geomspace(0.03, 30, 40)]  # the top standard, in half-saturations
SHAPES = {
    "proportional": "a line through zero",
    "line": "a line with an intercept",
    "saturating": "a saturating curve",
    "competing": "Langmuir competition for one surface",
}
DIVISORS = {"": "", "blank": ", relative to the blank", "sum": ", relative to all substances"}


class ResponseForm(NamedTuple):
    """`own` takes signals from pure spectra estimated in this very fit, in place of the model's.

    A `power` under 1 compresses the signals: uneven sampling of a powder overstates its large fractions.
    """

    shape: str
    divisor: str
    own: bool
    power: float = 1.0

    def __str__(self) -> str:
        shape = SHAPES[self.shape] if self.power == 1 else f"a power law of exponent {1 / self.power:.2g}"
        return shape + DIVISORS[self.divisor] + (", on estimated pure spectra" if self.own else "")

    def fit(self, seen: Seen, amounts: Floats) -> Response:
        count = amounts.shape[1]
        filters = _filters(seen.view(WIDTHS[0], False), amounts) if self.own else np.zeros((0, count))
        top, zeros = amounts.max(axis=0) + 1e-100, np.zeros(count)
        curve = Response(self, filters, zeros + 1, np.array(0.0), zeros, zeros + 1, zeros, top, zeros + 1)
        if self.divisor == "sum":
            curve = replace(curve, parts=1 / balanced(amounts, curve.undivided(seen).clip(0)))
        divisor = curve.divisor(seen)
        curve = replace(curve, least=np.array(divisor.min() / 5 if self.divisor == "blank" else 0))
        signal = curve.undivided(seen) / divisor
        # Each signal repeats within its own noise and a few per cent. Parts of a whole scatter as counts do.
        scale = np.abs(signal).sum(axis=0) / (amounts.sum(axis=0) + 1e-100)
        noise = np.nan_to_num(np.median(seen.error / divisor, axis=0)) * (not self.own)
        squares = (amounts + 0.1 * top) * top / 2 if self.divisor == "sum" else amounts**2 + (0.1 * top) ** 2
        weights = 1 / (noise**2 + np.square(REPEATABILITY * scale) * squares + 1e-100)
        bends = self._bends(amounts / top, signal, weights) / top
        offsets, slopes, _ = self._line(amounts / (1 + self.cover(bends * amounts)), signal, weights)
        return replace(curve, offsets=offsets, slopes=np.where(slopes > 0, slopes, np.inf), bends=bends)

    def cover(self, covers: Floats) -> Floats:
        return covers.sum(axis=-1, keepdims=True) if self.shape == "competing" else covers

    def _line(self, x: Floats, signal: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Offsets, slopes and weighted residuals, for each substance and any leading axes of `x`."""

        def mean(values: Floats) -> Floats:
            return (values * weights).sum(axis=-2, keepdims=True) / weights.sum(axis=0)

        free = self.shape != "proportional"
        centred = x - free * mean(x)
        slopes = mean(centred * signal) / (mean(centred**2) + 1e-12 * mean(x**2) + 1e-100)
        offsets = free * mean(signal - slopes * x)
        return offsets[..., 0, :], slopes[..., 0, :], (signal - offsets - slopes * x) * np.sqrt(weights)

    def _bends(self, levels: Floats, signal: Floats, weights: Floats) -> Floats:
        if self.shape == "saturating":
            misfits = np.square(self._line(levels / (1 + BENDS[:, None, None] * levels), signal, weights)[2])
            # With too few levels every bend fits, and the first is none.
            return BENDS[(misfits.sum(axis=1) + 1e-3 * BENDS[:, None]).argmin(axis=0)]
        if self.shape == "competing":
            from scipy.optimize import least_squares

            def misfit(bends: Floats) -> Floats:
                residuals = self._line(levels / (1 + self.cover(bends * levels)), signal, weights)[2]
                return np.r_[residuals.ravel(), 0.03 * bends]

            return least_squares(misfit, np.full(levels.shape[1], 0.3), bounds=(0, BENDS[-1]), ftol=1e-4, max_nfev=20).x
        return np.zeros(levels.shape[1])


@dataclass(frozen=True)
class Response:
    """`parts` weighs the signals in their sum, `least` is the smallest divisor allowed, and `top` the top standard."""

    form: ResponseForm
    filters: Floats
    parts: Floats
    least: Floats
    offsets: Floats
    slopes: Floats
    bends: Floats
    top: Floats
    weights: Floats

    def undivided(self, seen: Seen) -> Floats:
        signal = seen.view(WIDTHS[0], False) @ self.filters if self.form.own else seen.signal
        return np.sign(signal) * np.abs(signal) ** self.form.power

    def divisor(self, seen: Seen) -> Floats:
        if self.form.divisor == "sum":
            return np.nan_to_num(self.undivided(seen)).clip(0) @ self.parts[:, None] + 1e-100
        return seen.blank[:, None].clip(self.least) if self.form.divisor else np.ones((len(seen), 1))

    def expected(self, amounts: Floats) -> Floats:
        return self.offsets + self.slopes * amounts / (1 + self.form.cover(self.bends * amounts))

    def predict(self, seen: Seen) -> Floats:
        """(1, N, K). On the plateau the amounts stop at a few times the top standard."""
        linear = (self.undivided(seen) / self.divisor(seen) - self.offsets) / self.slopes
        free = 1 - self.form.cover(self.bends * np.nan_to_num(linear).clip(0))
        return (self.weights * linear / np.maximum(free, 1 / (1 + 2 * self.form.cover(self.bends * self.top))))[None]

    def weighted(self, weights: Floats) -> Response:
        return replace(self, weights=weights[0])


def _filters(bands: Floats, amounts: Floats) -> Floats:
    """(cells, K): classical least squares, with a constant background where the amounts leave room for one."""
    design = amounts / (amounts.max(axis=0) + 1e-100)
    padded = np.column_stack([design, np.ones(len(design))])
    if np.linalg.matrix_rank(padded, rtol=0.01) == padded.shape[1]:
        design = padded
    return np.linalg.pinv(np.linalg.pinv(design) @ bands, rtol=1e-8)[:, : amounts.shape[1]]
