"""Ridge regression of amounts on spectra, linear or with a Gaussian kernel, for a whole ladder of penalties at once."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sersplat.builtin.quantifiers.calibration.gain import Gain
from sersplat.builtin.quantifiers.calibration.views import Seen
from sersplat.plugin import Floats

PENALTIES = np.geomspace(1e-5, 1, 8)  # of the standards' mean squared distance from their centre
PILOT = 0.03  # the penalty of the first fit, which shows where a substance's bands matter
REACH = 16.0  # the Gaussian kernel's squared width, in the same measure
MOST_ANCHORS = 256
WINDOW = np.exp(-np.square(np.arange(-8, 9) / 3) / 2)  # over which cells share their relevance, as those of a band do


class RidgeForm(NamedTuple):
    """`width` 0 stands for the model's signals in place of the spectrum.

    Attributes:
        emphasis: Bands count by their noise, and if this is `relevant` also by their weight in a first fit.
        gained: Gain times amount is regressed, and divided by the learnt gain.
        references: They count as standards.
    """

    width: float
    normalised: bool
    emphasis: str
    curved: bool
    gained: bool = False
    references: bool = False

    def __str__(self) -> str:
        if not self.width:
            return "all signals together, for their cross-talk"
        scaled = "normalised bands" if self.normalised else "bands"
        remarks = {
            "the substance's bands first": self.emphasis == "relevant",
            "with a learnt gain": self.gained,
            "references included": self.references,
        }
        return ", ".join([f"{scaled} under {self.width:g} cm⁻¹", *filter(remarks.get, remarks)])

    def features(self, seen: Seen) -> Floats:
        return seen.view(self.width, self.normalised) if self.width else seen.signal

    def fit(self, seen: Seen, targets: Floats, gain: Gain | None = None) -> Ridge:
        features = self.features(seen)
        targets = targets * gain.of(features) if gain else targets
        centre, means = features.mean(axis=0), targets.mean(axis=0)
        features, targets = features - centre, targets - means
        scales = self._emphasis(seen, features, targets)
        scales /= np.sqrt(np.square(scales) @ np.square(features).mean(axis=0))[:, None] + 1e-100
        anchors = features[:: -(-len(features) // MOST_ANCHORS)] if self.curved else features[:0]
        columns = np.split(targets, len(scales), axis=1)
        fits = [self._solved(features * s, anchors * s, y) for s, y in zip(scales, columns, strict=True)]
        slopes, offsets = (np.concatenate(each, axis=-1) for each in zip(*fits, strict=True))
        if not self.curved:
            slopes = slopes * scales.T
        return Ridge(self, centre, scales, anchors, slopes, offsets + means, gain)

    def _emphasis(self, seen: Seen, features: Floats, targets: Floats) -> Floats:
        """A weight for each feature: one row for all targets, or one for each."""
        if not self.width:
            return 1 / (features.std(axis=0)[None] + 1e-100)
        assert seen.grid
        quiet = seen.grid.noise.mean() / seen.grid.noise
        if self.emphasis != "relevant":
            return quiet[None]
        features = features * quiet
        slopes = _ridge(features / (np.linalg.norm(features.std(axis=0)) + 1e-100), targets, np.array([PILOT]))[0]
        powers = np.square(slopes.T)
        return quiet * np.sqrt([np.convolve(row, WINDOW)[len(WINDOW) // 2 :][: len(row)] for row in powers])

    def _solved(self, features: Floats, anchors: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """Slopes (penalties, features or anchors, targets) and offsets (penalties, targets)."""
        if not self.curved:
            return _ridge(features, targets, PENALTIES), np.zeros((len(PENALTIES), targets.shape[1]))
        kernel = _kernel(features, anchors)
        means = kernel.mean(axis=0)
        if len(anchors) == len(features):
            slopes = _ladder(kernel - means - means[:, None] + means.mean(), targets, PENALTIES)
            slopes -= slopes.mean(axis=1, keepdims=True)
        else:  # Nyström's approximation
            values, vectors = np.linalg.eigh(_kernel(anchors, anchors))
            basis = vectors / np.sqrt(values.clip(1e-9))
            slopes = basis @ _ridge((kernel - means) @ basis, targets, PENALTIES)
        return slopes, -means @ slopes


@dataclass(frozen=True)
class Ridge:
    form: RidgeForm
    centre: Floats
    scales: Floats
    anchors: Floats
    slopes: Floats
    offsets: Floats
    gain: Gain | None = None

    def predict(self, seen: Seen) -> Floats:
        """(penalties, N, targets)"""
        features = self.form.features(seen)
        found = self._regressed(features - self.centre)
        return found / self.gain.of(features) if self.gain else found

    def _regressed(self, features: Floats) -> Floats:
        if not self.form.curved:
            return features @ self.slopes + self.offsets[:, None]
        columns = np.split(self.slopes, len(self.scales), axis=-1)
        parts = [_kernel(features * s, self.anchors * s) @ c for s, c in zip(self.scales, columns, strict=True)]
        return np.concatenate(parts, axis=-1) + self.offsets[:, None]

    def weighted(self, weights: Floats) -> Ridge:
        """One prediction: the sum over the penalties at `weights` (penalties, targets)."""
        slopes, offsets = self.slopes * weights[:, None], self.offsets * weights
        return replace(self, slopes=slopes.sum(axis=0, keepdims=True), offsets=offsets.sum(axis=0, keepdims=True))


def _kernel(rows: Floats, anchors: Floats) -> Floats:
    squares = np.vecdot(rows, rows)[:, None] + np.vecdot(anchors, anchors) - 2 * rows @ anchors.T
    return REACH / 2 * np.exp(-squares.clip(0, 100 * REACH) / REACH)


def _ridge(features: Floats, targets: Floats, penalties: Floats) -> Floats:
    """Through whichever of the two Gram matrices is smaller."""
    if len(features) < features.shape[1]:
        return features.T @ _ladder(features @ features.T, targets, penalties)
    return _ladder(features.T @ features, features.T @ targets, penalties)


def _ladder(gram: Floats, right: Floats, penalties: Floats) -> Floats:
    """(gram + penalty · I)⁻¹ right, for each penalty."""
    if len(penalties) == 1:
        return np.linalg.solve(gram + penalties * np.eye(len(gram)), right)[None]
    values, vectors = np.linalg.eigh(gram)
    return vectors @ (vectors.T @ right / (values.clip(0) + penalties[:, None])[..., None])
