"""Training, fine-tuning on measured standards, and the calibration of intervals."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import torch

from sersplat.builtin.models.rs_mlp.examples import fractions, on_grid, simulated, with_foreign
from sersplat.builtin.models.rs_mlp.grid import Grid
from sersplat.builtin.models.rs_mlp.loss import LEAST_ERROR, losses
from sersplat.builtin.models.rs_mlp.network import Network
from sersplat.builtin.models.rs_mlp.options import RsMlpOptions
from sersplat.builtin.models.rs_mlp.peaks import key_peaks
from sersplat.builtin.networks.history import History
from sersplat.builtin.networks.inference import Runner
from sersplat.builtin.networks.loop import cosine, descend, train
from sersplat.builtin.networks.runtime import mixed_precision, on_device, seeded
from sersplat.plugin import Floats, Mixtures, Spectra, Training

POOL = 4096  # mixtures drawn at a time
KEPT_POOLS = 4
HELD_OUT = 2160  # as many as the paper validates on
FOLDS = 3
COVERAGE = 0.95
POOLS, FILTERS, CALIBRATION = 1, 2, 3  # streams of random numbers

Batch = tuple[torch.Tensor, torch.Tensor, torch.Tensor]
"""Spectra, their fractions, and 1 for each whose fractions count."""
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

    def simulated_misses(self, network: Network) -> Floats:
        """Errors over uncertainties on fresh mixtures."""
        rng = self._random(CALIBRATION, 0)
        values, amounts = simulated(self.training, self.grid, min(HELD_OUT, self.size), rng)
        return _misses(network, self.grid.standardise(values), fractions(amounts))

    def tune(self, network: Network, standards: Mixtures) -> tuple[History, Floats]:
        """Fine-tune on the standards. Also returns their errors over uncertainties, each blend held out in turn."""
        values, amounts = on_grid(standards, self.training, self.grid)
        spectra, truth = self.grid.standardise(values), fractions(amounts)
        quantified = quantifies(standards)
        blends = np.unique(truth.round(6), axis=0, return_inverse=True)[1].ravel()
        misses: list[Floats] = [np.zeros(0)]
        for fold in range(min(FOLDS, blends.max() + 1) if quantified else 0):
            trial, held = copy.deepcopy(network), blends % FOLDS == fold
            self._tune(f"rs_mlp fold {fold + 1}", trial, spectra[~held], truth[~held], quantified)
            misses.append(_misses(trial, spectra[held], truth[held]))
        return self._tune("rs_mlp on standards", network, spectra, truth, quantified), np.concatenate(misses)

    def _tune(self, name: str, network: Network, spectra: Floats, truth: Floats, quantified: bool) -> History:
        measured = on_device(spectra, self.device), on_device(truth, self.device)
        half = self.options.batch // 2

        def batches(number: int, rng: np.random.Generator) -> Batch:
            # Simulated mixtures go on teaching presence, since standards seldom show every substance absent.
            x, y, weights = self._reused(number, rng)
            rows = torch.from_numpy(rng.integers(len(spectra), size=half))
            weights = torch.cat([weights[:half] * quantified, weights[half:] * (not quantified)])
            return torch.cat([measured[0][rows], x[half:]]), torch.cat([measured[1][rows], y[half:]]), weights

        return self._run(name, network, batches, self.options.tuning_steps, self.options.learning_rate / 10, 100)

    def _run(
        self,
        name: str,
        network: Network,
        batches: Batches,
        steps: int,
        rate: float,
        haste: float = 0.1,
        match: bool = True,
    ) -> History:
        """`haste` is the factor on the rate for the substances' responses, which standards may move far."""
        others = [parameter for parameter in network.parameters() if parameter is not network.log_response]
        optimiser = torch.optim.AdamW(others, rate, betas=(0.9, 0.98), fused=True)
        optimiser.add_param_group({"params": [network.log_response], "lr": rate * haste, "weight_decay": 0.0})

        def step(number: int, rng: np.random.Generator) -> dict[str, torch.Tensor]:
            x, truth, quantified = batches(number, rng)
            with mixed_precision(self.device):
                answer = network.run(x, match)[0]
            terms = losses(answer, truth, quantified, self.options)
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
        return spectra, truth, truth.new_ones(len(truth), 1)

    def _reused(self, _: int, rng: np.random.Generator) -> Batch:
        """Mixtures from the first few pools, for steps that cost less than simulating would."""
        spectra, truth = self.pool(0 if self.options.mixtures else int(rng.integers(KEPT_POOLS)))
        rows = torch.from_numpy(rng.integers(self.size, size=self.options.batch))
        return spectra[rows], truth[rows], truth.new_ones(len(rows), 1)

    def _pool(self, number: int) -> tuple[torch.Tensor, torch.Tensor]:
        rng = self._random(POOLS, number)
        values, amounts = simulated(self.training, self.grid, self.size, rng)
        spectra, truth = with_foreign(values, amounts, self.grid, self.options.foreign, rng)
        return on_device(spectra, self.device), on_device(truth, self.device)

    def _random(self, stream: int, number: int) -> np.random.Generator:
        return np.random.default_rng([self.training.seed, stream, number, 1])


def quantifies(standards: Mixtures) -> bool:
    """Whether they calibrate fractions: two mixed blends or more, and not just 1 and 0 for present and absent."""
    mixed = standards.amounts[np.count_nonzero(standards.amounts, axis=1) > 1]
    return len(np.unique(fractions(mixed).round(6), axis=0)) > 1 and not np.isin(mixed, (0, 1)).all()


def reach(misses: Floats) -> float:
    """How many uncertainties cover 95 % of errors; the split-conformal quantile."""
    if not len(misses):
        return 1 / LEAST_ERROR  # anything from 0 to 1
    return float(np.quantile(misses, min(1, COVERAGE * (1 + 1 / len(misses))), method="higher"))


def _misses(network: Network, spectra: Floats, truth: Floats) -> Floats:
    _, fraction, _, uncertainty = Runner(network)(spectra)
    return (np.abs(fraction - truth) / (uncertainty + LEAST_ERROR))[truth > 0]
