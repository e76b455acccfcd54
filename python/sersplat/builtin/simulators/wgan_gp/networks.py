"""The generator and its critic."""

from __future__ import annotations

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from sersplat.builtin.networks.layers import Attention, Conv, perceptron, resampled, zero_weights

LATENT = 32
UPSAMPLINGS = 5
SEED_POINTS = 16  # doubled five times, 512
CRITIC_POINTS = 8


class Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first, self.second = Conv(channels, channels, 3), Conv(channels, channels, 3)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x), x)


class Generator(nn.Module):
    """(N, K) amounts, (N, LATENT) random numbers and (N, L) white noise to (N, L) outputs.

    With `refines`, the output is the white noise, at a level that the network sets, plus the network's own curve.
    """

    def __init__(self, substances: int, channels: int, refines: bool) -> None:
        super().__init__()
        self.refines = refines
        self.expand = nn.ConvTranspose1d(LATENT + substances, channels, SEED_POINTS)
        self.blocks = nn.Sequential(*(Residual(channels) for _ in range(3)))
        self.attention = Attention(channels, 1)
        widths = [max(channels >> stage, 4) for stage in range(UPSAMPLINGS + 1)]
        self.widths = widths[1:]
        self.stages = nn.ModuleList(Conv(before, after, 5) for before, after in pairwise(widths))
        self.smooth = nn.Conv1d(widths[-1], 1, 7)
        self.level = perceptron(LATENT + substances, channels, 1)
        self.centre = nn.BatchNorm1d(SEED_POINTS << UPSAMPLINGS, affine=False)
        self.strength = nn.Parameter(torch.zeros(()))
        zero_weights(self.level[-1])

    def forward(self, amounts: Tensor, latent: Tensor, white: Tensor) -> Tensor:
        code = torch.cat([amounts, latent], dim=1)
        x = self.blocks(self.expand(code[..., None])).mT
        x = (x + self.attention(x, x, x)[0]).mT
        for stage, width in zip(self.stages, self.widths, strict=True):
            x = functional.interpolate(x, scale_factor=2)
            x = stage(x, x[:, :width])
        curve = self.smooth(resampled(nn.ReplicationPad1d(3), x))[:, 0].float()
        if self.refines:  # the base's mean is a least-squares fit, which a critic's noisy advice could only spoil
            curve = 0.2 * self.strength * self.centre(curve)
        curve = resampled(nn.Upsample(white.shape[1], mode="linear", align_corners=True), curve[:, None])[:, 0]
        return curve + white * self.level(code).float().exp() if self.refines else curve


class Critic(nn.Module):
    """A score for each spectrum given its amounts.

    It has neither batch normalisation, which ties rows together, nor a sigmoid: both defeat the gradient penalty.
    """

    def __init__(self, substances: int, channels: int) -> None:
        super().__init__()
        widths = [1, *(max(channels >> stage, 4) for stage in (2, 1, 1, 0))]
        self.stages = nn.Sequential()
        for (before, after), stride in zip(pairwise(widths), (4, 2, 2, 2), strict=True):
            self.stages.extend([nn.Conv1d(before, after, 2 * stride + 1, stride, stride), nn.LeakyReLU(0.2)])
        self.block = nn.Sequential(nn.Conv1d(widths[-1], widths[-1], 3, padding=1), nn.LeakyReLU(0.2))
        self.dropout = nn.Dropout(0.1)
        features = widths[-1] * CRITIC_POINTS
        self.score = nn.Linear(features, 1)
        self.condition = nn.Linear(substances, features, bias=False)
        zero_weights(self.condition)

    def forward(self, spectra: Tensor, amounts: Tensor) -> Tensor:
        x = self.stages(spectra[:, None])
        x = self.dropout(resampled(nn.AdaptiveAvgPool1d(CRITIC_POINTS), x + self.block(x)).flatten(1))
        return self.score(x)[:, 0] + (self.condition(amounts) * x).sum(dim=1)
