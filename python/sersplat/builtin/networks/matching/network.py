"""From the features of a spectrum's candidates to the log odds of each."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sersplat.builtin.networks.layers import perceptron, zero_weights
from sersplat.builtin.networks.matching.features import BAND_FEATURES, FIT_FEATURES, Describer, Features

BAND_WIDTH, WIDTH = 16, 64


class Judge(nn.Module):
    """Reads each candidate's bands, then its fits, then its rivals. Untrained, it gives even odds."""

    def __init__(self, hints: int) -> None:
        super().__init__()
        self.band = perceptron(BAND_FEATURES, BAND_WIDTH, BAND_WIDTH)
        self.own = perceptron(FIT_FEATURES + hints + 2 * BAND_WIDTH, WIDTH, WIDTH)
        self.rivals = perceptron(3 * WIDTH, WIDTH, WIDTH)
        self.evidence = nn.Linear(WIDTH, 1)
        zero_weights(self.evidence)

    def forward(self, fits: Tensor, bands: Tensor) -> Tensor:
        """The log odds (N, M)."""
        read, weights = self.band(bands), bands[..., :1].softmax(dim=2)
        own = self.own(torch.cat([fits, (read * weights).sum(dim=2), read.amax(dim=2)], dim=2))
        company = [each.expand_as(own) for each in (own.amax(dim=1, keepdim=True), own.mean(dim=1, keepdim=True))]
        return 3 * self.evidence(functional.gelu(own + self.rivals(torch.cat([own, *company], dim=2))))[..., 0]


class Network(nn.Module):
    """Spectra to their candidates (N, M), the log odds of those, and the features of their key bands."""

    def __init__(self, describer: Describer, judge: Judge) -> None:
        super().__init__()
        self.describer, self.judge = describer, judge

    def forward(self, spectra: Tensor, known: Tensor, hints: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        found: Features = self.describer(spectra, known, hints)
        return found.candidates, self.judge(found.fits, found.bands), found.bands
