"""Where networks run."""

from importlib.util import find_spec

from sersplat.errors import UsageError

DEVICES = ("auto", "cpu", "cuda")


def uses_cuda(device: str) -> bool:
    """Whether a plugin's `device` means the GPU here. Only `cpu` is answered without importing torch."""
    if device not in DEVICES:
        raise UsageError(f"device must be one of {', '.join(DEVICES)}, not {device!r}")
    if device == "cpu":
        return False
    if not find_spec("torch"):
        lack = "only the networks use it, and torch is not installed"
    else:
        import torch

        if torch.cuda.is_available():
            return True
        lack = "torch finds no CUDA device: use --device cpu or auto"
    if device == "cuda":
        raise UsageError(f"CUDA was asked for, but {lack}")
    return False


def check_device(device: str) -> None:
    """`auto` cannot fail, and most methods never need torch."""
    if device != "auto":
        uses_cuda(device)
