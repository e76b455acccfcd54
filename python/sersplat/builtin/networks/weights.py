"""Weights to and from the tensors of a `State`, which belong to no device."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from sersplat.plugin import InputError


def save_weights(network: torch.nn.Module, prefix: str = "network.") -> dict[str, NDArray[Any]]:
    return {prefix + name: np.array(value.cpu().numpy(), order="C") for name, value in network.state_dict().items()}


def load_weights(network: torch.nn.Module, tensors: Mapping[str, NDArray[Any]], prefix: str = "network.") -> None:
    try:
        network.load_state_dict(with_prefix(tensors, prefix))
    except RuntimeError as error:
        raise InputError("the saved weights do not fit the network's options: train the method again") from error


def with_prefix(tensors: Mapping[str, NDArray[Any]], prefix: str) -> dict[str, torch.Tensor]:
    return {
        name.removeprefix(prefix): torch.tensor(value) for name, value in tensors.items() if name.startswith(prefix)
    }
