"""Where and how torch runs. Whatever is changed here for our networks is put back for the user's."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from sersplat import kernels
from sersplat.plugin.devices import uses_cuda


def choose_device(name: str) -> torch.device:
    return torch.device("cuda", torch.cuda.current_device()) if uses_cuda(name) else torch.device("cpu")


def on_device(values: ArrayLike, device: torch.device) -> torch.Tensor:
    """A float32 copy."""
    return torch.from_numpy(np.array(values, dtype=np.float32, order="C")).to(device)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Draw torch's random numbers from `seed`. Build networks inside this, even those about to be loaded."""
    on_gpu = device.type == "cuda"
    with torch.random.fork_rng(devices=[device] if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.default_generators[device.index].manual_seed(seed)
        yield


@contextmanager
def limited_threads(most: int | None = None) -> Iterator[None]:
    """Use no more threads than `sersplat.set_threads` allows."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(most or before, kernels.threads()))
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def exact_arithmetic(device: torch.device) -> Iterator[None]:
    """On a GPU, float32 in place of TF32's ten bits, and convolutions that give the same sums on every run."""
    cudnn, matmul = torch.backends.cudnn, torch.backends.cuda.matmul
    wanted: list[tuple[Any, str, Any]] = []
    if device.type == "cuda":
        wanted += [(cudnn, "benchmark", False), (cudnn, "deterministic", True)]
        # torch 2.9 renamed the switch, and refuses to read the old one once a program has set the new.
        convolutions = getattr(cudnn, "conv", None)
        for owner in (convolutions or cudnn, matmul):
            wanted.append((owner, "fp32_precision", "ieee") if convolutions else (owner, "allow_tf32", False))
    with ExitStack() as restore:
        for owner, name, value in wanted:
            restore.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield


def mixed_precision(device: torch.device) -> torch.autocast:
    """Wrap forward passes in this: bfloat16 on a GPU that has it, which needs no loss scaling; else float32."""
    enabled = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
