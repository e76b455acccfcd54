"""Layers for inference only: batch norm folded in and, on the CPU, the work done by the Rust core."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

from sersplat._core.networks import attend, convolve, dense
from sersplat.builtin.networks.layers import Attention, Conv


def fuse(module: nn.Module) -> nn.Module:
    """`module`, which must be frozen and in evaluation mode, with its layers replaced."""
    if isinstance(module, Conv):
        return FusedConv(fuse_conv_bn_eval(module.convolution, module.norm), module.relu)
    if isinstance(module, nn.Conv1d) and module.groups == 1 and not isinstance(module.padding, str):
        return FusedConv(module, relu=False)
    on_cpu = all(parameter.is_cpu for parameter in module.parameters())
    if isinstance(module, nn.Linear) and module.bias is not None and on_cpu:
        return FusedLinear(module)
    for name, child in module.named_children():
        setattr(module, name, fuse(child))
    return FusedAttention(module) if isinstance(module, Attention) and on_cpu else module


class FusedConv(nn.Module):
    def __init__(self, plain: nn.Conv1d, relu: bool) -> None:
        super().__init__()
        self.plain, self.relu = plain, relu
        bias = torch.zeros(plain.out_channels) if plain.bias is None else plain.bias
        self.arrays = _array(plain.weight.cpu()), _array(bias.cpu())

    def forward(self, x: Tensor, skip: Tensor | None = None) -> Tensor:
        plain, padding = self.plain, int(self.plain.padding[0])
        if not x.is_cpu:
            x = plain(x) if skip is None else plain(x).add_(skip)
            return x.relu_() if self.relu else x
        if plain.padding_mode != "zeros":
            x, padding = functional.pad(x, (padding, padding), plain.padding_mode), 0
        geometry = plain.stride[0], padding, plain.dilation[0]
        return torch.from_numpy(convolve(_array(x), _array(skip), *self.arrays, geometry, self.relu))


class FusedLinear(nn.Module):
    def __init__(self, plain: nn.Linear) -> None:
        super().__init__()
        self.arrays = _array(plain.weight), _array(plain.bias)

    def forward(self, x: Tensor) -> Tensor:
        return torch.from_numpy(dense(_array(x).reshape(-1, x.shape[-1]), *self.arrays).reshape(*x.shape[:-1], -1))


class FusedAttention(nn.Module):
    """The weights never leave the cache, so an empty tensor stands for them."""

    def __init__(self, plain: Attention) -> None:
        super().__init__()
        self.plain = plain

    def forward(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None = None) -> tuple[Tensor, ...]:
        plain = self.plain
        queries, keys, values = plain.query(queries).expand(len(keys), -1, -1), plain.key(keys), plain.value(values)
        attended = attend(_array(queries), _array(keys), _array(values), _array(bias), plain.heads)
        return plain.out(torch.from_numpy(attended)), torch.empty(0)


def _array(tensor: Tensor | None) -> Any:
    return None if tensor is None else tensor.detach().contiguous().numpy()
