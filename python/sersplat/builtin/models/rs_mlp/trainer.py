"""Training, fine-tuning on measured standards, and the calibration of intervals."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import lru_cache

import numpy as np
import torch

from sersplat.builtin.models.rs_mlp.examples import fractions, on_grid, simulated, with_foreign
from sersplat.builtin.models.rs_mlp.grid import Grid
from sersplat.builtin.models.rs_mlp.loss import LEAST_ERROR, PRESENT, losses
from sersplat.builtin.models.rs_mlp.network import Network
from sersplat.builtin.models.rs_mlp.options import RsMlpOptions
from sersplat.builtin.models.rs_mlp.peaks import key_peaks
from sersplat.builtin.networks.history import History
from sersplat.builtin.networks.inference import Runner
from sersplat.builtin.networks.loop import cosine, descend, train
from sersplat.builtin.networks.runtime import mixed_precision, on_device, seeded
from sersplat.plugin import Floats, Mixtures, Spectra, Training

POOL = 4096  # mixtures drawn at a time
HELD_OUT = 2160  # as many as the paper validates on
FOLDS = 3
COVERAGE = 0.95
POOLS, FILTERS, CALIBRATION = 1, 2, 3  # streams of random numbers

Batches = Callable[[int, np.random.Generator], tuple[torch.Tensor, torch.Tensor, torch.Tensor]]


class Trainer:
    def __init__(self, options: RsMlpOptions, training: Training, grid: Grid, device: torch.device) -> None:
        self.options, self.training, self.grid, self.device = options, training, grid, device
        # Short runs need no more mixtures than they will see.
        self.size = options.mixtures or min(POOL, max(options.steps * options.batch, 2 * options.points))
        self.pool = lru_cache(maxsize=1)(self._pool)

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

    def train(self, network: Network) -> History:
        return self._run("rs_mlp", network, self._simulated, self.options.steps, self.options.learning_rate, 0.1)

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
        misses = [np.zeros(0)]
        for fold in range(min(FOLDS, blends.max() + 1) if quantified and blends.any() else 0):
            trial, held = copy.deepcopy(network), blends % FOLDS == fold
            self._tune(f"rs_mlp fold {fold + 1}", trial, spectra[~held], truth[~held], quantified)
            misses.append(_misses(trial, spectra[held], truth[held]))
        return self._tune("rs_mlp on standards", network, spectra, truth, quantified), np.concatenate(misses)

    def _tune(self, name: str, network: Network, spectra: Floats, truth: Floats, quantified: bool) -> History:
        measured = on_device(spectra, self.device), on_device(truth, self.device)
        half = self.options.batch // 2

        def batches(number: int, rng: np.random.Generator) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
            # Simulated mixtures go on teaching presence, since standards seldom show every substance absent.
            x, y, weights = self._simulated(0, rng, shuffled=True)
            rows = torch.from_numpy(rng.integers(len(spectra), size=half))
            weights = torch.cat([weights[:half] * quantified, weights[half:] * (not quantified)])
            return torch.cat([measured[0][rows], x[half:]]), torch.cat([measured[1][rows], y[half:]]), weights

        return self._run(name, network, batches, self.options.tuning_steps, self.options.learning_rate / 10, 100)

    def _run(self, name: str, network: Network, batches: Batches, steps: int, rate: float, haste: float) -> History:
        """`haste` is the factor on the rate for the substances' responses, which standards may move far."""
        others = [parameter for parameter in network.parameters() if parameter is not network.log_response]
        groups = [{"params": others}, {"params": [network.log_response], "lr": rate * haste, "weight_decay": 0.0}]
        optimiser = torch.optim.AdamW(groups, rate, betas=(0.9, 0.98), fused=True)

        def step(number: int, rng: np.random.Generator) -> dict[str, torch.Tensor]:
            x, truth, quantified = batches(number, rng)
            with mixed_precision(self.device):
                answer = network(x)
            terms = losses(answer, truth, quantified, self.options.likelihood)
            descend(optimiser, torch.stack(list(terms.values())).sum(), clip=0.2)
            return terms

        seed, scratch, score = self.training.seed, self.training.scratch, self._score(network)
        settings = {"steps": steps, "seed": seed, "scratch": scratch, "schedule": cosine(0.005, 0.05), "score": score}
        return train(name, network, {"all": optimiser}, step, **settings)

    def _score(self, network: Network) -> Callable[[], float] | None:
        """The share of the measured validation spectra that are called exactly right, if there are any."""
        if self.training.validation is None:
            return None
        values, amounts = on_grid(self.training.validation, self.training, self.grid)
        spectra = self.grid.standardise(values)
        return lambda: float(((Runner(network)(spectra)[0] > 0) == (amounts > 0)).all(axis=1).mean())

    def _simulated(
        self, number: int, rng: np.random.Generator, shuffled: bool = False
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        batch, fixed = self.options.batch, bool(self.options.mixtures)
        which, place = divmod(number, max(self.size // batch, 1))
        spectra, truth = self.pool(0 if fixed else which)
        rows = rng.integers(self.size, size=batch) if fixed or shuffled else np.arange(batch) + place * batch
        index = torch.from_numpy(rows)
        return spectra[index], truth[index], truth.new_ones(batch, 1)

    def _pool(self, number: int) -> tuple[torch.Tensor, torch.Tensor]:
        rng = self._random(POOLS, number)
        values, amounts = simulated(self.training, self.grid, self.size, rng)
        spectra, truth = with_foreign(values, amounts, self.grid, self.options.foreign, rng)
        return on_device(spectra, self.device), on_device(truth, self.device)

    def _random(self, stream: int, number: int) -> np.random.Generator:
        return np.random.default_rng([self.training.seed, stream, number, 1])


def quantifies(standards: Mixtures) -> bool:
    """False where the table holds only 1 and 0 for present and absent."""
    return not np.isin(standards.amounts, (0, 1)).all()


def reach(misses: Floats) -> float:
    """How many uncertainties cover 95 % of errors; the split-conformal quantile."""
    if not len(misses):
        return 0.0
    return float(np.quantile(misses, min(1, COVERAGE * (1 + 1 / len(misses))), method="higher"))


def _misses(network: Network, spectra: Floats, truth: Floats) -> Floats:
    _, fraction, _, uncertainty = Runner(network, 64)(spectra)
    return (np.abs(fraction - truth) / (uncertainty + LEAST_ERROR))[truth > PRESENT]
