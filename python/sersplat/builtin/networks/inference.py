"""Running a trained network over many spectra."""

import copy

import numpy as np
import torch
from numpy.typing import ArrayLike

from sersplat.builtin.networks.layers import Conv, FusedConv
from sersplat.builtin.networks.runtime import limited_threads
from sersplat.plugin import Floats

GPU_BATCH = 256


class Runner:
    """A frozen, faster copy of a network whose `forward` maps tensors of N rows to one or a tuple of N rows.

    Every batch is padded to one size, because torch picks its kernels, and so its rounding, by shape. A row's
    answer therefore does not depend on the other rows. It is float32 on every device, so that devices agree.

    Args:
        batch: Rows in a batch on the CPU; best when one layer's activations fit in a core's cache.
    """

    def __init__(self, network: torch.nn.Module, batch: int = 16) -> None:
        self.network = copy.deepcopy(network).eval().requires_grad_(False)
        self.device = next(network.parameters()).device
        self.batch = batch if self.device.type == "cpu" else GPU_BATCH
        for name, module in list(self.network.named_modules()):
            if isinstance(module, Conv):
                self.network.set_submodule(name, FusedConv(module))

    def __call__(self, *inputs: ArrayLike) -> list[Floats]:
        """An array for each of the network's outputs."""
        arrays = [np.asarray(values) for values in inputs]
        count, answers = len(arrays[0]), []
        with limited_threads(), torch.inference_mode():
            for start in range(0, max(count, 1), self.batch):
                outputs = self.network(*(self._padded(array[start : start + self.batch]) for array in arrays))
                answers.append(outputs if isinstance(outputs, tuple) else (outputs,))
            return [torch.cat(parts)[:count].cpu().numpy() for parts in zip(*answers, strict=True)]

    def _padded(self, rows: Floats) -> torch.Tensor:
        padded = np.zeros((self.batch, *rows.shape[1:]), dtype=np.float32)
        padded[: len(rows)] = rows
        return torch.from_numpy(padded).to(self.device)
