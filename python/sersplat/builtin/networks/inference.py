"""Running a trained network over many spectra."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import ArrayLike

from sersplat import kernels
from sersplat.builtin.networks.runtime import exact_arithmetic, limited_threads
from sersplat.plugin import Floats

GPU_BATCH = 512


class Runner:
    """Runs a network in evaluation mode whose `forward` maps tensors of N rows to one or a tuple of N rows.

    Every batch is padded to one size and runs on one thread, because torch picks its kernels, and so its rounding,
    by shape and by threads. A row's answer therefore depends on neither. All is in full float32, so that devices
    agree.

    Args:
        batch: Rows in a batch on the CPU: enough to outweigh the calls, few enough to stay in the cache.
    """

    def __init__(self, network: torch.nn.Module, batch: int = 256) -> None:
        self.network = network.eval()
        self.device = next(network.parameters()).device
        self.batch = batch if self.device.type == "cpu" else GPU_BATCH

    def __call__(self, *inputs: ArrayLike) -> list[Floats]:
        """An array for each of the network's outputs."""
        arrays = [np.asarray(values) for values in inputs]
        count = len(arrays[0])
        starts = range(0, max(count, 1), self.batch)
        batches = [[array[start : start + self.batch] for array in arrays] for start in starts]
        workers = min(kernels.threads(), len(batches)) if self.device.type == "cpu" else 1
        with limited_threads(1), exact_arithmetic(self.device), ThreadPoolExecutor(workers) as pool:
            answers = list((pool.map if workers > 1 else map)(self._answer, batches))
            return [torch.cat(parts)[:count].cpu().numpy() for parts in zip(*answers, strict=True)]

    def _answer(self, batch: list[Floats]) -> tuple[torch.Tensor, ...]:
        with torch.inference_mode():
            outputs = self.network(*map(self._padded, batch))
        return outputs if isinstance(outputs, tuple) else (outputs,)

    def _padded(self, rows: Floats) -> torch.Tensor:
        padded = np.empty((self.batch, *rows.shape[1:]), dtype=np.float32)
        padded[: len(rows)], padded[len(rows) :] = rows, 0
        return torch.from_numpy(padded).to(self.device)
