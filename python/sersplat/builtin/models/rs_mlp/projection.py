"""Matched filters: a linear first answer for the network to correct. This part is not in the paper."""

from __future__ import annotations

import numpy as np
import torch
from scipy.linalg import cho_factor, cho_solve
from torch import Tensor, nn
from torch.nn import functional

from sersplat.builtin.models.rs_mlp.peaks import INTENSITY, POSITION
from sersplat.plugin import Bools, Floats

LOADING = 8  # times the noise variance; directions weaker than that are chance, not structure
FLOOR = 1e-4  # of a standardised spectrum, so that noise-free spectra divide by something


class Projection(nn.Module):
    """Each substance's filter passes its reference and as little as possible of the mixtures that lack it.

    There are two banks: a sharp one for spectra like the simulator's, and a wary one that also expects foreign
    bands. `novelty` keeps the part of a spectrum that no simulated mixture explains.
    """

    filters: Tensor
    novelty: Tensor

    def __init__(self, substances: int, points: int) -> None:
        super().__init__()
        self.register_buffer("filters", torch.zeros(2, substances, points))
        self.register_buffer("novelty", torch.zeros(points, points))

    def fit(self, references: Floats, baselines: Floats, *sets: tuple[Floats, Bools]) -> None:
        """From standardised references, and the (spectra, present) of each bank."""
        level = np.eye(baselines.shape[1]) - baselines.T @ baselines
        for bank, (spectra, present) in enumerate(sets):
            spectra = spectra.astype(np.float64)
            total = spectra.T @ spectra
            if bank == 0:
                rank = min(spectra.shape)
                noise = np.median(np.linalg.eigvalsh(total / len(spectra))[-rank:])
                loading = (LOADING * noise + FLOOR**2) * np.eye(len(total))
                kept = np.linalg.solve(total / len(spectra) + loading, loading)
                self.novelty.copy_(torch.from_numpy(level @ kept @ level))
            # The references count as spectra too, so that a substance which is seldom drawn is still rejected.
            total += references.T @ references
            for place, (reference, holds) in enumerate(zip(references, present.T, strict=True)):
                others = total - spectra[holds].T @ spectra[holds] - np.outer(reference, reference)
                weights = cho_solve(cho_factor(others / max((~holds).sum(), 1) + loading), reference)
                self.filters[bank, place] = torch.from_numpy(weights / max(weights @ reference, 1e-30))

    def forward(self, x: Tensor, peaks: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Both banks' signals (2, N, K), their noise (N, K), the novelty (N, points) and features (N, K, F)."""
        signals = x @ self.filters.mT
        novel = x @ self.novelty
        noise = novel.diff(dim=1).abs().mean(dim=1, keepdim=True) * 0.886 + FLOOR  # √π / 2 gives σ of white noise
        bands = functional.avg_pool1d(novel[:, None], 5, 1, 2)[:, 0] * 5**0.5
        misfit = bands.square().mean(dim=1, keepdim=True).sqrt() + FLOOR
        gains = self.filters.norm(dim=2) + FLOOR**2
        local = (bands.square() @ self.filters[1].square().T).sqrt() + FLOOR * gains[1]
        error = noise * gains[0]
        shares = signals / (signals.relu().sum(dim=2, keepdim=True) + FLOOR)
        # What is missing or left over at each key peak, against what the fitted signal puts there.
        expected = (signals[1].abs() + local)[..., None] * (peaks[..., INTENSITY] + 0.05)
        at_peaks = bands[:, peaks[..., POSITION].long()] / expected
        scores = [signals[0] / error, signals[1] / local, (signals[0] - signals[1]) / local, *(signals / 0.02)]
        sizes = [local / gains[1] / misfit, (misfit / noise).expand_as(error), error / 0.01, local / 0.02]
        features = [*(score.asinh() / 2 for score in scores), *(size.log() / 2 for size in sizes), *shares]
        return signals, error, novel / noise, torch.cat([torch.stack(features, dim=2), at_peaks.asinh() / 2], dim=2)

    def kinship(self) -> Tensor:
        """(K, K) correlations of the noise in the sharp filters, with zeros on the diagonal."""
        directions = functional.normalize(self.filters[0], dim=1)
        return (directions @ directions.T).fill_diagonal_(0)

    @staticmethod
    def features(peaks: int) -> int:
        return 11 + peaks
