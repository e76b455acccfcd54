"""Where and how torch runs. Whatever is changed here for our networks is put back for the user's."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numpy.typing import ArrayLike

from sersplat import kernels
from sersplat.plugin import UsageError


def choose_device(name: str) -> torch.device:
    if name not in ("auto", "cpu", "cuda"):
        raise UsageError(f"the device must be auto, cpu or cuda, not {name!r}")
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    if name == "cuda":
        cause = "torch finds no GPU" if torch.version.cuda else "this build of torch has no CUDA support"
        raise UsageError(f"the device cuda was asked for, but {cause}: use --device cpu or --device auto")
    return torch.device("cpu")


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


def mixed_precision(device: torch.device) -> torch.autocast:
    """Wrap forward passes in this: bfloat16 on a GPU that has it, which needs no loss scaling; else float32."""
    enabled = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
