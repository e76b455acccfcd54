"""Many small perceptrons side by side, each turning one bank's readings into amounts."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH = 24


class Heads(nn.Module):
    """From the readings (N, M, R) of M heads to amounts (N, M, K): the readings at their word, and corrected."""

    def __init__(self, heads: int, substances: int, readings: int) -> None:
        """With no readings beyond the substances', the amounts are parts of a whole."""
        super().__init__()
        self.closed = readings == substances
        inputs = substances if self.closed else substances + readings + 1
        self.layers = nn.ParameterList(
            torch.randn(heads, before + 1, after) / before**0.5 for before, after in pairwise([inputs, WIDTH, WIDTH])
        )
        self.last = nn.Parameter(torch.zeros(heads, inputs + WIDTH + 1, substances))

    def forward(self, readings: Tensor) -> tuple[Tensor, Tensor]:
        readings = readings.transpose(0, 1)
        first = readings[..., : self.last.shape[2]]
        if self.closed:
            first = first / (first.relu().sum(dim=2, keepdim=True) + 1e-9)
            inputs = (first * first.shape[2] - 1).clamp(-10, 10)
        else:
            size = first.norm(dim=2, keepdim=True) + 0.1
            inputs = torch.cat(
                [2 * first - 1, 3 * first / size - 1, 2 * size.log(), readings[..., first.shape[2] :]], dim=2
            )
        hidden = inputs
        for layer in self.layers:
            hidden = functional.gelu(_affine(hidden, layer))
        correction = _affine(torch.cat([inputs, hidden], dim=2), self.last)
        corrected = first + correction / (first.shape[2] if self.closed else 2)
        return first.transpose(0, 1), corrected.transpose(0, 1)


def _affine(values: Tensor, layer: Tensor) -> Tensor:
    return torch.baddbmm(layer[:, -1:], values, layer[:, :-1])
