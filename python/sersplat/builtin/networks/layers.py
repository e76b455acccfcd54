"""The layers that the networks share."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def perceptron(*widths: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.GELU())]
    return nn.Sequential(*layers[:-1])


def zero_weights(layer: nn.Module) -> None:
    """Start a last layer at zero, so that a correction starts as none."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)


def resampled(resample: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """`resample(x)` for a linear map of the last axis of (N, channels, L): interpolation, pooling or padding.

    CUDA adds up the gradients of those in no fixed order, so there the map is applied as a matrix.
    """
    if x.is_cpu or not x.requires_grad:
        return resample(x)
    with torch.autocast(x.device.type, enabled=False):
        return x.float() @ resample(torch.eye(x.shape[2], device=x.device)[None])[0]


class Conv(nn.Module):
    """`relu(batch_norm(convolution(x)) + skip)` on (N, channels, L). An odd kernel keeps L / stride points."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int, stride: int = 1, dilation: int = 1, relu: bool = True
    ) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(inputs, outputs, kernel, stride, dilation * (kernel // 2), dilation, bias=False)
        self.norm = nn.BatchNorm1d(outputs)
        self.relu = relu

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        x = self._learn(x) if self.training else self.norm(self.convolution(x))
        x = x if skip is None else x + skip
        return functional.relu(x) if self.relu else x

    def _learn(self, x: Tensor) -> Tensor:
        """The same with channels last, which is faster but which torch offers only in two dimensions."""
        plain, norm = self.convolution, self.norm
        geometry = (1, plain.stride[0]), (0, int(plain.padding[0])), (1, plain.dilation[0])
        x = functional.conv2d(_channels_last(x), plain.weight.unsqueeze(2), None, *geometry)
        return functional.batch_norm(x, norm.running_mean, norm.running_var, norm.weight, norm.bias, True).squeeze(2)


class Attention(nn.Module):
    """Multi-head attention on (N, tokens, channels) that also gives its weights, (N, heads, queries, keys).

    One row of queries may serve all N. `bias` is (queries, keys).
    """

    def __init__(self, channels: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.out = (nn.Linear(channels, channels) for _ in range(4))

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> tuple[Tensor, ...]:
        queries, keys, values = (
            x.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for x in (self.query(queries), self.key(keys), self.value(values))
        )
        scores = queries * queries.shape[-1] ** -0.5 @ keys.mT
        weights = (scores if bias is None else scores + bias).softmax(dim=-1)
        return self.out((weights @ values).transpose(1, 2).flatten(2)), weights


def _channels_last(x: Tensor) -> Tensor:
    return x.transpose(1, 2).contiguous().unsqueeze(1).permute(0, 3, 1, 2)
