"""Training the judge on scenes made from the library."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from sersplat import kernels
from sersplat.builtin.networks.history import History
from sersplat.builtin.networks.loop import cosine, descend, train
from sersplat.builtin.networks.matching.catalogue import Replicates
from sersplat.builtin.networks.matching.features import CANDIDATES, Describer
from sersplat.builtin.networks.matching.network import Network
from sersplat.builtin.networks.matching.options import MatcherOptions
from sersplat.builtin.networks.matching.scenes import scenes
from sersplat.builtin.networks.runtime import exact_arithmetic, limited_threads, on_device
from sersplat.plugin import Bools, Floats, Mixtures, Spectra, Training, progress

ROUND = 512  # scenes made from one draw of the library
CHUNK = 64  # spectra described at once on a CPU, which keeps them in its cache
LISTED, MOST_LISTED = 0.9, 250  # of a large library in one round; the rest are foreign to it
SCENES, SIMULATED = 1, 2  # streams of random numbers

Examples = tuple[Tensor, ...]
"""The features of fits and of bands, and 1 for each candidate that is present."""


@dataclass(frozen=True)
class Trainer:
    """`inputs` gives what the describer is fed: spectra, where they are known, and hints for every reference."""

    network: Network
    replicates: Replicates
    grid: Floats
    inputs: Callable[[Spectra], tuple[Floats, Floats, Floats]]
    training: Training

    @property
    def device(self) -> torch.device:
        return self.network.describer.cover.device

    def train(self, name: str, options: MatcherOptions) -> History:
        judge, training = self.network.judge, self.training
        if not options.steps:
            return {}
        optimiser = torch.optim.AdamW(judge.parameters(), options.learning_rate, weight_decay=0.05, fused=True)

        def loss(fits: Tensor, bands: Tensor, present: Tensor) -> Tensor:
            return functional.binary_cross_entropy_with_logits(judge(fits, bands), present)

        def step(_: int, rng: np.random.Generator) -> dict[str, Tensor]:
            rows = torch.from_numpy(rng.integers(options.scenes, size=options.batch))
            descend(optimiser, presence := loss(*(part[rows] for part in pool)))
            return {"presence": presence}

        # One thread is as fast for so small a network, and gives the same weights on any number of cores.
        with limited_threads(1), exact_arithmetic(self.device):
            pool = self._pool(options)
            held_out = training.validation and self._known(training.validation)
            return train(
                name,
                judge,
                {"judge": optimiser},
                step,
                steps=options.steps,
                seed=training.seed,
                scratch=training.scratch,
                schedule=cosine(0.002, 0.05),
                score=(lambda: float((-loss(*held_out)).exp())) if held_out else None,
            )

    def _pool(self, options: MatcherOptions) -> Examples:
        simulated, parts = round(options.mixtures * options.scenes), []
        with progress("Simulating scenes", options.scenes) as advance, ThreadPoolExecutor(kernels.threads()) as pool:
            # A few rounds at a time, so that an interrupt need not wait for them all.
            rounds = _rounds(options.scenes - simulated)
            for start in range(0, len(rounds), kernels.threads()):
                for part in pool.map(self._scenes, rounds[start : start + kernels.threads()]):
                    parts.append(part)
                    advance(len(part[0]))
            for number, count in _rounds(simulated):
                rng = np.random.default_rng([self.training.seed, SIMULATED, number])
                parts.append(self._known(self.training.simulator().simulate(count, rng)))
                advance(count)
        return tuple(map(torch.cat, zip(*parts, strict=True)))

    def _scenes(self, job: tuple[int, int]) -> Examples:
        rng = np.random.default_rng([self.training.seed, SCENES, job[0]])
        listed = np.arange(self.replicates.labels.max() + 1)
        if len(listed) > 2 * CANDIDATES:
            listed = np.sort(rng.permutation(listed)[: min(round(LISTED * len(listed)), MOST_LISTED)])
        references, sources = self.replicates.halves(rng)
        catalogue = references.catalogue(listed)
        values, known, present = scenes(sources, catalogue, listed, job[1], rng)
        spectra = Spectra(np.where(known, values, np.nan), self.grid)
        return self._described(Describer(catalogue).to(self.device), spectra, present, listed)

    def _known(self, mixtures: Mixtures) -> Examples:
        describer, held = self.network.describer, mixtures.over(self.training.substances).amounts > 0
        present = np.pad(held, ((0, 0), (0, len(describer.cover) - held.shape[1])))
        return self._described(describer, self.training.view(mixtures.spectra), present, np.arange(present.shape[1]))

    def _described(self, describer: Describer, spectra: Spectra, present: Bools, listed: NDArray[np.intp]) -> Examples:
        values, known, hints = self.inputs(spectra)
        size = CHUNK if self.device.type == "cpu" else ROUND
        arrays = (on_device(each, self.device).split(size) for each in (values, known, hints[:, listed]))
        candidates, fits, bands = map(torch.cat, zip(*map(describer, *arrays), strict=True))
        return fits, bands, on_device(present, self.device).gather(1, candidates)


def _rounds(count: int) -> list[tuple[int, int]]:
    return list(enumerate(np.diff([*range(0, count, ROUND), count]).tolist()))
