"""The training loop: seeded, watched, scored and resumable."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import torch

from sersplat.builtin.networks.checkpoint import Run
from sersplat.builtin.networks.history import History
from sersplat.builtin.networks.runtime import exact_arithmetic, limited_threads, seeded
from sersplat.builtin.networks.weights import load_weights, save_weights
from sersplat.plugin import UsageError, progress

Step = Callable[[int, np.random.Generator], Mapping[str, torch.Tensor]]
"""Given the step's number and random numbers, update the weights and return the losses by name."""


def cosine(floor: float, warm_up: float = 0.0) -> Callable[[float], float]:
    """The learning rate's factor by the fraction of the run done: a ramp over `warm_up`, then down to `floor`."""

    def factor(done: float) -> float:
        ramp = min(1.0, 0.1 + 0.9 * done / warm_up) if warm_up else 1.0
        return ramp * (floor + (1 - floor) * (1 + math.cos(math.pi * done)) / 2)

    return factor


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor, clip: float | None = None) -> None:
    """One update of the optimiser's own parameters; no other gradient is computed."""
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    optimiser.zero_grad()
    loss.backward(inputs=parameters)
    # Fused optimisers on CUDA refuse a gradient whose strides are not its parameter's, even along an axis of one.
    for parameter in parameters:
        if parameter.grad is not None and parameter.grad.stride() != parameter.stride():
            parameter.grad = torch.empty_like(parameter).copy_(parameter.grad)
    if clip is not None:
        torch.nn.utils.clip_grad_norm_(parameters, clip)
    optimiser.step()


def train(
    name: str,
    network: torch.nn.Module,
    optimisers: Mapping[str, torch.optim.Optimizer],
    step: Step,
    *,
    steps: int,
    seed: int,
    scratch: Path | None = None,
    schedule: Callable[[float], float] = lambda _: 1.0,
    score: Callable[[], float] | None = None,
    every: int = 50,
) -> History:
    """Run `step` so many times, and leave `network` in evaluation mode.

    Each step's random numbers, torch's too, depend only on `seed` and the step's number. So a resumed run equals
    an uninterrupted one, provided that `step` carries nothing over outside `network` and `optimisers`.

    Args:
        name: Labels the progress bar and the checkpoint in `scratch`.
        network: Everything that learns; an `nn.ModuleDict` for a generator and its critic.
        score: Rates the network on held-out data, higher being better. The best checkpoint's weights are kept.
        every: Steps between checkpoints, which are also the points of the history.
    """
    device = next(network.parameters()).device
    run, path = Run(network, optimisers), scratch and scratch / f"{name}.safetensors"
    rates = [group["lr"] for optimiser in optimisers.values() for group in optimiser.param_groups]
    if path:
        run.resume(path)
    groups = [group for optimiser in optimisers.values() for group in optimiser.param_groups]
    with limited_threads(), exact_arithmetic(device), progress(f"Training {name}", steps) as advance:
        advance(run.steps_done)
        for start in range(run.steps_done, steps, every):
            stop, losses = min(start + every, steps), []
            network.train()
            for number in range(start, stop):
                for group, rate in zip(groups, rates, strict=True):
                    group["lr"] = rate * schedule(number / steps)
                rng = np.random.default_rng([seed, number])
                with seeded(int(rng.integers(2**63)), device), torch.enable_grad():
                    losses.append({key: loss.detach() for key, loss in step(number, rng).items()})
                advance(1)
            # Losses stay on the device until now, so that the steps never wait for a GPU.
            means = {key: torch.stack([each[key] for each in losses]).float().mean().item() for key in losses[0]}
            if not all(map(math.isfinite, means.values())):
                raise UsageError(f"the training of {name} diverged by step {stop}: lower its learning rate")
            _record(run, {"step": stop, **means}, score)
            if path:
                run.save(path)
    if run.best:
        load_weights(network, run.best, "best.")
    network.eval()
    return run.history


def _record(run: Run, figures: dict[str, float], score: Callable[[], float] | None) -> None:
    if score:
        run.network.eval()
        with torch.no_grad():
            figures["validation"] = float(score())
        if figures["validation"] >= max(run.history.get("validation", [-math.inf])):
            run.best = save_weights(run.network, "best.")
    for key, value in figures.items():
        run.history.setdefault(key, []).append(value)
