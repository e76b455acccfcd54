"""The matcher as the models use it: spectra in, log odds out."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from sersplat.builtin.networks.history import History
from sersplat.builtin.networks.inference import Runner
from sersplat.builtin.networks.matching.catalogue import Catalogue, Replicates, forms
from sersplat.builtin.networks.matching.features import FOUND, Describer
from sersplat.builtin.networks.matching.grid import band_passed, grid_for, on_grid
from sersplat.builtin.networks.matching.network import Judge, Network
from sersplat.builtin.networks.matching.options import NO_CANDIDATE, MatcherOptions
from sersplat.builtin.networks.matching.training import CHUNK, Trainer
from sersplat.builtin.networks.runtime import seeded
from sersplat.builtin.networks.weights import load_weights, save_weights
from sersplat.plugin import Explanation, Floats, Spectra, Training
from sersplat.references.rows import unit

PREFIX = "matcher."
EXPLAINED_SUBSTANCES = 3
NOTHING = -30.0  # log odds in a spectrum without bands

Hints = Callable[[Spectra], Floats]
"""(N, K, H): what another network makes of each substance."""


class Matcher:
    """`arrays` are the fields of a `Catalogue`, the `grid`, and the `owners`: the substance of each reference."""

    def __init__(self, arrays: dict[str, Any], hints: Hints | None, device: torch.device, seed: int = 0) -> None:
        self.arrays, self.hints = arrays, hints
        self.grid, self.owners = arrays["grid"], arrays["owners"]
        with seeded(seed, device):
            judge = Judge(self.inputs(Spectra(np.zeros((1, len(self.grid))), self.grid))[2].shape[2])
        self.network = Network(Describer(Catalogue(*(arrays[name] for name in Catalogue._fields))), judge).to(device)
        self.runner = Runner(self.network, CHUNK)

    @classmethod
    def trained(
        cls, name: str, training: Training, options: MatcherOptions, device: torch.device, hints: Hints | None = None
    ) -> tuple[Matcher, History]:
        grid = grid_for(training.references)
        replicates, owners = forms(Replicates.of(training.references, grid), training, grid)
        arrays = replicates.catalogue(np.arange(len(owners)))._asdict() | {"grid": grid, "owners": owners}
        matcher = cls(arrays, hints, device, training.seed)
        return matcher, Trainer(matcher.network, replicates, grid, matcher.inputs, training).train(name, options)

    @classmethod
    def restored(cls, tensors: dict[str, Any], device: torch.device, hints: Hints | None = None) -> Matcher:
        matcher = cls({name: tensors[PREFIX + name] for name in (*Catalogue._fields, "grid", "owners")}, hints, device)
        load_weights(matcher.network.judge, tensors, f"{PREFIX}judge.")
        return matcher

    def tensors(self) -> dict[str, Any]:
        arrays = {PREFIX + name: values for name, values in self.arrays.items()}
        return arrays | save_weights(self.network.judge, f"{PREFIX}judge.")

    def inputs(self, spectra: Spectra) -> tuple[Floats, Floats, Floats]:
        values, known = on_grid(spectra, self.grid)
        passed = band_passed(values) * known
        flat = np.abs(passed).max(axis=1, keepdims=True) <= 1e-6 * np.abs(values).max(axis=1, keepdims=True)
        hints = self.hints(spectra)[:, self.owners] if self.hints else np.zeros((len(values), len(self.owners), 0))
        return unit(passed * ~flat), known, hints

    def odds(self, spectra: Spectra) -> Floats:
        """(N, K) log odds. A substance has those of its likeliest form."""
        inputs = self.inputs(spectra)
        candidates, found, _ = self.runner(*inputs)
        odds = np.full((len(spectra), self.owners.max() + 1), NO_CANDIDATE)
        np.maximum.at(odds, (np.arange(len(odds))[:, None], self.owners[candidates]), found)
        return np.where(inputs[0].any(axis=1, keepdims=True), odds, NOTHING)

    def explain(self, spectra: Spectra, substances: list[str]) -> list[Explanation]:
        """How much of each key band is there, for the likeliest substances."""
        describer, found = self.network.describer, []
        places, heights = describer.bands.cpu().numpy(), describer.narrow.references.cpu().numpy()
        for name, candidates, odds, bands in zip(spectra.names, *self.runner(*self.inputs(spectra)), strict=True):
            series: dict[str, tuple[Floats, Floats]] = {}
            for place in np.argsort(-odds, kind="stable")[:EXPLAINED_SUBSTANCES]:
                reference = candidates[place]
                own = heights[reference, places[reference]]
                real = own > 0.05 * own[0]
                sticks = self.grid[places[reference]][real], np.sinh(bands[place, real, FOUND]).clip(0)
                series.setdefault(substances[self.owners[reference]], sticks)
            found.append(Explanation("Key bands", "sticks", "Raman shift (cm⁻¹)", "found / expected", series, name))
        return found
