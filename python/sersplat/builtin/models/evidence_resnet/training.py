"""What the network learns from, and how its checkpoint is chosen."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
import torch

from sersplat.builtin.decisions.two_stage import PAPER, TwoStage
from sersplat.builtin.models.evidence_resnet.network import Network
from sersplat.builtin.networks.history import History
from sersplat.builtin.networks.loop import cosine, descend, train
from sersplat.builtin.networks.runtime import mixed_precision, on_device
from sersplat.builtin.simulators.linear import Linear
from sersplat.plugin import Evidence, Floats, Mixtures, Spectra, Training

STEPS_PER_POOL = 50
USES = 3  # how often a simulated spectrum is seen, on average; simulating costs about as much as learning
VALIDATION_MIXTURES = 350
AUGMENTATION = {"pure": 0.9, "blank": 0.1, "noise": 0.01, "noise_spread": 5, "drift": 3}


def fit(network: Network, training: Training, inputs: Callable[[Spectra], Floats]) -> History:
    """Train in place. `inputs` turns preprocessed spectra into what the network is fed."""
    options, device = network.options, network.classes.device
    if not options.steps:
        return {}

    def examples(mixtures: Mixtures) -> tuple[torch.Tensor, torch.Tensor]:
        present = mixtures.over(training.substances).amounts > 0
        return on_device(inputs(training.view(mixtures.spectra)), device), on_device(present, device)

    steps_done = 0
    size = STEPS_PER_POOL * options.batch // USES
    mixed = round(options.mixtures * size)
    pure = _augmented(training) if options.augment else _measured(training)

    @lru_cache(maxsize=1)
    def pool(number: int) -> list[torch.Tensor]:
        rng = np.random.default_rng([training.seed, 1, number])
        parts = [examples(pure(size - mixed, rng))] if mixed < size else []
        parts += [examples(training.simulator().simulate(mixed, rng))] if mixed else []
        return [torch.cat(column) for column in zip(*parts, strict=True)]

    def step(number: int, _: np.random.Generator) -> dict[str, torch.Tensor]:
        nonlocal steps_done
        steps_done = number + 1
        spectra, present = pool(number // STEPS_PER_POOL)
        rows = torch.randint(len(spectra), (options.batch,), device=device)
        with mixed_precision(device):
            losses = network.losses(spectra[rows], present[rows])
        descend(optimiser, losses["total"])
        return losses

    rng = np.random.default_rng([training.seed, 2])
    validation = training.validation or training.simulator().simulate(VALIDATION_MIXTURES, rng)
    held_out, seen, truth = examples(validation)[0], training.view(validation.spectra), validation.amounts > 0
    sizes, decision = truth.sum(axis=1), TwoStage(PAPER)
    decision.fit(training)

    def score() -> float:
        """0 for a checkpoint that may not be chosen. If none may, the last one stands."""
        if steps_done < options.settling:
            return 0.0
        embeddings = torch.cat([network(batch)[1] for batch in held_out.split(options.batch)])
        named = truth[np.arange(len(truth)), network.classify(embeddings).argmax(dim=1).cpu().numpy()][sizes == 1]
        if len(named) and named.mean() < options.pure_accuracy:
            return 0.0
        calls = decision.decide(Evidence(network.evidence(embeddings).sigmoid().cpu().numpy()), seen)
        return float(named.sum() + (calls.present == truth)[sizes > 1].all(axis=1).sum()) / len(truth)

    rate = options.learning_rate
    optimiser = torch.optim.AdamW(network.parameters(), rate, weight_decay=options.weight_decay, fused=True)
    return train(
        "evidence_resnet",
        network,
        {"network": optimiser},
        step,
        steps=options.steps,
        seed=training.seed,
        scratch=training.scratch,
        schedule=cosine(options.final_rate / rate),
        score=score,
        every=STEPS_PER_POOL,
    )


def _augmented(training: Training) -> Callable[[int, np.random.Generator], Mixtures]:
    simulator = Linear(Linear.Options(**AUGMENTATION))
    simulator.fit(training)
    return simulator.simulate


def _measured(training: Training) -> Callable[[int, np.random.Generator], Mixtures]:
    library = training.library

    def draw(count: int, rng: np.random.Generator) -> Mixtures:
        rows = rng.permutation(np.flatnonzero(library.labels >= 0))
        rows = np.resize(rows, count)
        present = library.labels[rows, None] == np.arange(len(library.substances))
        return Mixtures(library.spectra[rows], library.substances, present.astype(np.float64))

    return draw
