"""The scorer in torch, layer for layer as core_rs/kernels/src/unmix/scorer.rs runs it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.scorer.examples import Examples
from sersplat._core.unmix import LAYERS
from sersplat.data.spectra import Floats

OF_SAMPLES = ("sample", "leftovers", "foreign", "plain")
OF_CANDIDATES = ("candidates", "bands", "size")
FAINT = 0.02
"""Foreign bands smaller than this count as none."""
VISIBLE, WEAK = (2.0, 4.5), 3.0
"""In standard errors: where a substance shows in a plain sample and in any other, and what noise can give."""
FALSE_CALL = 0.75
"""The weight of a false call. The simulation has more look-alikes than most laboratories meet."""
HIDDEN = 0.4
"""Bands of this norm, against the noise's, are four standard errors high."""
Z, ERROR, NOISE = 2, 4, 4
"""The places among the features of a candidate's ln(1 + z) and log error, and of the log norm of a sample's noise."""
Batch = dict[str, Tensor]


class Network(nn.Module):
    """Features are standardised on their way in, which `weights` folds into the layers."""

    def __init__(self, examples: Examples) -> None:
        super().__init__()
        self.layers = nn.ModuleDict({name: nn.Linear(inputs, outputs) for name, inputs, outputs in LAYERS})
        self.means = {name: torch.zeros(inputs) for name, inputs, _ in LAYERS}
        self.scales = {name: torch.ones(inputs) for name, inputs, _ in LAYERS}
        first = self.layers["sample"].out_features
        places = (
            ("band", "bands", 0),
            ("leftover", "leftovers", 0),
            ("sample", "sample", 0),
            ("candidate", "candidates", first),
        )
        for name, key, start in places:
            values = torch.from_numpy(examples[key][:100_000]).float().flatten(end_dim=-2)
            own = slice(start, start + values.shape[1])
            self.means[name][own], self.scales[name][own] = values.mean(0), 1 / (values.std(0) + 0.05)

    def layer(self, name: str, *inputs: Tensor) -> Tensor:
        weight = self.layers[name].weight * self.scales[name]
        bias = self.layers[name].bias - weight @ self.means[name]
        return functional.linear(torch.cat(inputs, -1) if len(inputs) > 1 else inputs[0], weight, bias)

    def pooled(self, name: str, bands: Tensor) -> tuple[Tensor, Tensor]:
        seen = self.layer(f"{name}_again", self.layer(name, bands).relu()).relu() * bands[..., :1]
        return 0.25 * seen.sum(1), seen.max(1).values

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The logs of each candidate's probability and of each sample's foreign part."""
        owner, candidates = batch["owner"], batch["candidates"]
        sample = self.layer("sample", batch["sample"], *self.pooled("leftover", batch["leftovers"])).relu()
        seen = self.layer("candidate", sample[owner], candidates, *self.pooled("band", batch["bands"])).relu()
        context = seen.new_zeros(len(sample), seen.shape[1]).index_add(0, owner, seen * candidates[:, :1])
        odds = self.layer("present", self.layer("in_context", seen, context[owner]).relu())
        log_chance = functional.logsigmoid(odds[:, 0]) + functional.logsigmoid(candidates[:, -1])
        return log_chance, self.layer("foreign", self.layer("whole", sample, context).relu())[:, 0]

    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """For a sample: of the calls, and of the foreign part, whose median is learnt."""
        log_chance, foreign = self(batch)
        size, candidates = batch["size"], batch["candidates"]
        plain = batch["plain"][batch["owner"]]
        # A trace that no spectrum of this quality could show teaches only how full the simulated samples are.
        visible = (size / candidates[:, ERROR].exp() / torch.where(plain > 0, *VISIBLE)).clamp(max=1) ** 2
        # Where nothing but noise can have made a weak signal, the posterior has allowed for it already.
        chance_alone = plain * (candidates[:, Z] < np.log1p(WEAK))
        weight = torch.where(size > 0, visible, FALSE_CALL * (1 - 0.9 * chance_alone))
        calls = -(weight * torch.where(size > 0, log_chance, (1e-6 - log_chance.expm1()).log())).sum()
        # What the noise hides is not to be guessed at.
        shown = batch["foreign"] / (1 + (HIDDEN * batch["sample"][:, NOISE].exp() / batch["foreign"]) ** 2)
        return calls / len(foreign), functional.smooth_l1_loss(foreign, shown.clamp(FAINT, 1).log(), beta=0.3)

    def weights(self) -> dict[str, Floats]:
        tables = {}
        for name, layer in self.layers.items():
            weight = layer.weight * self.scales[name]
            tables[name] = torch.vstack([weight.T, layer.bias - weight @ self.means[name]]).detach().numpy()
        return tables


def batches(examples: Examples, order: np.ndarray, size: int) -> Iterator[Batch]:
    firsts = np.cumsum(examples["counts"]) - examples["counts"]
    for some in np.array_split(order, max(1, len(order) // size)):
        counts = examples["counts"][some]
        owner = np.repeat(np.arange(len(some)), counts)
        rows = np.arange(len(owner)) + (firsts[some] - np.cumsum(counts) + counts)[owner]
        batch = {key: examples[key][some] for key in OF_SAMPLES} | {key: examples[key][rows] for key in OF_CANDIDATES}
        yield {key: torch.from_numpy(value).float() for key, value in batch.items()} | {
            "owner": torch.from_numpy(owner)
        }


def trained(examples: Examples, epochs: int, seed: int = 0, size: int = 256) -> Network:
    torch.manual_seed(seed)
    rng, network, count = np.random.default_rng(seed), Network(examples), len(examples["counts"])
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=epochs * (count // size), pct_start=0.1)
    for _ in range(epochs):
        for batch in batches(examples, rng.permutation(count), size):
            optimizer.zero_grad()
            calls, foreign = network.loss(batch)
            (calls + foreign).backward()
            optimizer.step()
            schedule.step()
    return network
