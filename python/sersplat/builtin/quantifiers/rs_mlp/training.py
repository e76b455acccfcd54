"""For each bank: a head for each fold that never sees it, and one on all the standards. Pretrained, then tuned."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import torch

from sersplat.builtin.networks.history import History
from sersplat.builtin.networks.inference import Runner
from sersplat.builtin.networks.loop import cosine, descend, train
from sersplat.builtin.networks.runtime import on_device, seeded
from sersplat.builtin.quantifiers.rs_mlp.filters import BANKS, contexts
from sersplat.builtin.quantifiers.rs_mlp.network import Heads
from sersplat.builtin.quantifiers.rs_mlp.options import AmountOptions
from sersplat.builtin.quantifiers.rs_mlp.simulator import Readings
from sersplat.plugin import Floats, Training, folds_of, recipes_of

SIMULATED, BATCH = 2048, 48
RATE, TUNING_RATE = 0.01, 0.003
TUNING_RECIPES = 20  # with so many, a step of tuning weighs the standards and the simulator alike
SHARPEST = 4  # a bank's weight falls with at most this power of its squared error


@dataclass(frozen=True)
class Lessons:
    """Band-passed `spectra` of `amounts` (N, K) up to about 1, and the `references`, unless some are estimated.

    `borrowed` are more spectra and their amounts, from a simulator that may have seen every standard.
    """

    spectra: Floats
    amounts: Floats
    references: Floats | None
    closed: bool
    borrowed: tuple[Floats, Floats] | None = None


class Trained(NamedTuple):
    """`filters` (banks, readings, L) feed the heads. `answers` (N, 2 × banks, K) are those for held-out standards."""

    filters: Floats
    heads: Heads
    answers: Floats
    histories: dict[str, History]


def trained(lessons: Lessons, options: AmountOptions, training: Training, device: torch.device) -> Trained:
    spectra, amounts, references = lessons.spectra, lessons.amounts, lessons.references
    banks = [bank for bank in BANKS if references is not None or bank.source != "references"]
    references, folds = spectra[:0] if references is None else references, folds_of(amounts)
    seen = folds != np.arange(folds.max() + 2)[:, None]  # the last row leaves nothing out
    filters = np.array([[bank.fit(spectra[rows], amounts[rows], references) for rows in seen] for bank in banks])
    if lessons.closed:  # the parts of a whole do not depend on the background
        filters = filters[:, :, :-1]
    else:
        shared = contexts(spectra)
        filters = np.concatenate([filters, np.broadcast_to(shared, (*filters.shape[:2], *shared.shape))], axis=2)
    # Filters read the standards that they were fitted to too well, so the heads learn from held-out readings.
    readings = np.array([np.einsum("nl,nkl->nk", spectra, each[folds]) for each in filters])

    rng = np.random.default_rng([training.seed, 3])
    simulators = [Readings.fit(read[rows], amounts[rows], lessons.closed) for read, rows in product(readings, seen)]
    scales = np.array([simulator.scale for simulator in simulators]).reshape(len(banks), len(seen), -1)
    final = filters[:, -1] / scales[:, -1, :, None]
    drawn = [simulator.simulate(SIMULATED, rng) for simulator in simulators]
    simulated, made_of = (np.stack(each, axis=1) for each in zip(*drawn, strict=True))
    last = np.s_[len(seen) - 1 :: len(seen)]
    if lessons.borrowed:
        more, held = lessons.borrowed
        simulated[: len(more), last], made_of[: len(more), last] = np.einsum("nl,bkl->nbk", more, final), held[:, None]
    measured = (readings.transpose(1, 0, 2)[:, :, None] / scales).reshape(len(spectra), len(simulators), -1)

    with seeded(training.seed, device):
        heads = Heads(len(simulators), amounts.shape[1], final.shape[1]).to(device)
    made, known = (on_device(simulated, device), on_device(made_of, device)), on_device(measured, device)
    truth, allowed = on_device(amounts[:, None], device), on_device(np.tile(seen, (len(banks), 1)).T, device)
    recipes = recipes_of(amounts).max() + 1

    def run(name: str, steps: int, rate: float, share: float) -> History:
        optimiser = torch.optim.AdamW(heads.parameters(), rate, fused=True)

        def step(_: int, rng: np.random.Generator) -> dict[str, torch.Tensor]:
            rows = torch.from_numpy(rng.integers(SIMULATED, size=BATCH))
            terms = {"simulated": (1 - share) * _loss(heads(made[0][rows])[1], made[1][rows]).mean()}
            if share:
                rows = torch.from_numpy(rng.integers(len(truth), size=BATCH))
                terms["standards"] = share * (_loss(heads(known[rows])[1], truth[rows]) * allowed[rows]).mean()
            descend(optimiser, torch.stack(list(terms.values())).sum())
            return terms

        seed, scratch, schedule = training.seed, training.scratch, cosine(0.02, 0.05)
        return train(name, heads, {"all": optimiser}, step, steps=steps, seed=seed, scratch=scratch, schedule=schedule)

    share = recipes / (recipes + TUNING_RECIPES) if options.steps else 1.0
    histories = {
        "rs_mlp_amounts": run("rs_mlp_amounts", options.steps, RATE, 0),
        "rs_mlp_amounts on standards": run("rs_mlp_amounts on standards", options.tuning_steps, TUNING_RATE, share),
    }
    answers = np.hstack(Runner(heads)(measured)).reshape(len(spectra), 2 * len(banks), len(seen), -1).astype(np.float64)
    with seeded(0, device):
        kept = Heads(len(banks), amounts.shape[1], final.shape[1]).to(device)
    kept.load_state_dict({name: values[last] for name, values in heads.state_dict().items()})
    return Trained(final, kept, answers[np.arange(len(spectra)), :, folds], histories)


def _loss(found: torch.Tensor, truth: torch.Tensor) -> torch.Tensor:
    """Squared error up to a third of the top standard, so that one wrong standard cannot lead."""
    return torch.nn.functional.huber_loss(found, truth.expand_as(found), reduction="none", delta=0.3).mean(dim=2)


def weights_of(answers: Floats, amounts: Floats) -> Floats:
    """(banks, K) by each bank's errors: for that substance where there are many recipes, else for all of them."""
    recipes = recipes_of(amounts).max() + 1
    errors = np.log(np.mean((answers.clip(0) - amounts[:, None]) ** 2, axis=0) + 1e-12)
    own = recipes / (recipes + TUNING_RECIPES)
    errors = own * errors + (1 - own) * errors.mean(axis=1, keepdims=True)
    weights = np.exp(-SHARPEST * (errors - errors.min(axis=0)))
    return weights / weights.sum(axis=0)
