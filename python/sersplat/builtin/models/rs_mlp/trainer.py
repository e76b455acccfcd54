"""Training on the simulator's mixtures."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import torch

from sersplat.builtin.models.rs_mlp.examples import on_grid, simulated, with_foreign
from sersplat.builtin.models.rs_mlp.grid import Grid
from sersplat.builtin.models.rs_mlp.loss import losses
from sersplat.builtin.models.rs_mlp.network import Network
from sersplat.builtin.models.rs_mlp.options import RsMlpOptions
from sersplat.builtin.models.rs_mlp.peaks import key_peaks
from sersplat.builtin.networks.history import History
from sersplat.builtin.networks.inference import Runner
from sersplat.builtin.networks.loop import cosine, descend, train
from sersplat.builtin.networks.runtime import mixed_precision, on_device, seeded
from sersplat.plugin import Spectra, Training

POOL = 4096  # mixtures drawn at a time
KEPT_POOLS = 4
POOLS, FILTERS = 1, 2  # streams of random numbers

Batch = tuple[torch.Tensor, torch.Tensor]
"""Spectra and their fractions."""
Batches = Callable[[int, np.random.Generator], Batch]


class Trainer:
    def __init__(self, options: RsMlpOptions, training: Training, grid: Grid, device: torch.device) -> None:
        self.options, self.training, self.grid, self.device = options, training, grid, device
        # Short runs need no more mixtures than they will see.
        self.size = options.mixtures or min(POOL, max(options.steps * options.batch, 2 * options.points))
        self.pool = lru_cache(KEPT_POOLS)(self._pool)

    def build(self) -> Network:
        """An untrained network that knows the library's peaks and filters."""
        training, grid = self.training, self.grid
        with seeded(training.seed, self.device):
            network = Network(self.options, len(training.substances))
        library = training.references
        references = grid.sample(Spectra(library.means, library.spectra.shifts))[0]
        if len(library.blanks):
            references -= grid.sample(library.blanks)[0].mean(axis=0)
        network.peaks.copy_(torch.from_numpy(key_peaks(references, self.options.peaks)))
        values, amounts = simulated(training, grid, self.size, self._random(POOLS, 0))
        strange, truth = with_foreign(values, amounts, grid, 0.5, self._random(FILTERS, 0))
        references = grid.standardise(references).astype(np.float64)
        network.projection.fit(
            references, grid.baselines, (grid.standardise(values), amounts > 0), (strange, truth > 0)
        )
        signals = (grid.level(values) @ network.projection.filters[0].numpy().T * (amounts > 0)).sum(axis=0)
        known = (signals > 0) & amounts.any(axis=0)
        if known.any():
            response = np.log(amounts.sum(axis=0)[known] / signals[known])
            network.log_response.data[torch.from_numpy(known)] = torch.from_numpy(response - response.mean()).float()
        return network.to(self.device)

    def train(self, network: Network) -> dict[str, History]:
        options, histories = self.options, {}
        if options.projection and options.head_start:
            name, steps = "rs_mlp heads", options.head_start * options.steps
            histories[name] = self._run(name, network, self._reused, steps, options.learning_rate, match=False)
        rate = options.learning_rate / (2 if histories else 1)
        return histories | {"rs_mlp": self._run("rs_mlp", network, self._fresh, options.steps, rate)}

    def _run(
        self, name: str, network: Network, batches: Batches, steps: int, rate: float, match: bool = True
    ) -> History:
        others = [parameter for parameter in network.parameters() if parameter is not network.log_response]
        optimiser = torch.optim.AdamW(others, rate, betas=(0.9, 0.98), fused=True)
        optimiser.add_param_group({"params": [network.log_response], "lr": rate / 10, "weight_decay": 0.0})

        def step(number: int, rng: np.random.Generator) -> dict[str, torch.Tensor]:
            x, truth = batches(number, rng)
            with mixed_precision(self.device):
                answer = network.run(x, match)[0]
            terms = losses(answer, truth, self.options)
            descend(optimiser, torch.stack(list(terms.values())).sum(), clip=0.2)
            return terms

        seed, scratch, score = self.training.seed, self.training.scratch, self._score(network) if match else None
        optimisers, schedule = {"all": optimiser}, cosine(0.005, 0.05)
        return train(
            name, network, optimisers, step, steps=steps, seed=seed, scratch=scratch, schedule=schedule, score=score
        )

    def _score(self, network: Network) -> Callable[[], float] | None:
        """The share of the measured validation spectra that are called exactly right, if there are any."""
        if self.training.validation is None:
            return None
        values, amounts = on_grid(self.training.validation, self.training, self.grid)
        spectra = self.grid.standardise(values)
        return lambda: float(((Runner(network)(spectra)[0] > 0) == (amounts > 0)).all(axis=1).mean())

    def _fresh(self, number: int, rng: np.random.Generator) -> Batch:
        """Mixtures that no earlier step of this run has seen, unless the set is fixed."""
        if self.options.mixtures:
            return self._reused(number, rng)
        which, place = divmod(number, self.size // self.options.batch)
        spectra, truth = (part.split(self.options.batch)[place] for part in self.pool(which))
        return spectra, truth

    def _reused(self, _: int, rng: np.random.Generator) -> Batch:
        """Mixtures from the first few pools, for steps that cost less than simulating would."""
        spectra, truth = self.pool(0 if self.options.mixtures else int(rng.integers(KEPT_POOLS)))
        rows = torch.from_numpy(rng.integers(self.size, size=self.options.batch))
        return spectra[rows], truth[rows]

    def _pool(self, number: int) -> tuple[torch.Tensor, torch.Tensor]:
        rng = self._random(POOLS, number)
        values, amounts = simulated(self.training, self.grid, self.size, rng)
        spectra, truth = with_foreign(values, amounts, self.grid, self.options.foreign, rng)
        return on_device(spectra, self.device), on_device(truth, self.device)

    def _random(self, stream: int, number: int) -> np.random.Generator:
        return np.random.default_rng([self.training.seed, stream, number, 1])
