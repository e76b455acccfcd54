"""The `wgan_gp` plugin. torch is imported only once it trains or is restored."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from sersplat.builtin.networks.history import training_curves
from sersplat.builtin.simulators.linear import checked_amounts, labelled
from sersplat.builtin.simulators.wgan_gp.base import Base
from sersplat.builtin.simulators.wgan_gp.options import WganOptions
from sersplat.plugin import Explanation, Floats, Mixtures, Simulator, State, Training, UsageError
from sersplat.references.rows import bridged

if TYPE_CHECKING:
    from sersplat.builtin.simulators.wgan_gp.networks import Generator

LEFT_OUT = 0.25  # chance that a substance is left out of a composition taken from the standards


class WganGp(Simulator):
    """Learn another simulator's mixtures, or measured standards, and generate more at any composition."""

    Options = WganOptions
    options: WganOptions
    slow = True

    network: Generator
    about: dict[str, Any]
    arrays: dict[str, Floats]
    """The `shifts`, the `amounts` learnt from, and the fields of the `Base`, or else the spectra's `scale`."""

    def fit(self, training: Training) -> None:
        from sersplat.builtin.simulators.wgan_gp.trainer import train_generator

        examples = self._examples(training)
        known = ~examples.spectra.mask.all(axis=0)
        shifts = examples.spectra.shifts[known]
        spectra = bridged(examples.spectra.intensities[:, known].astype(np.float64), shifts)
        self.arrays = {"shifts": shifts, "amounts": examples.amounts}
        amounts = self._conditions(examples.amounts)
        if self.options.base:
            base, targets = Base.fit(spectra, shifts, amounts)
            self.arrays |= vars(base)
        else:
            self.arrays["scale"] = np.array([np.abs(spectra).max()])
            targets = spectra / self.arrays["scale"]
        generator = self._build(training.seed)
        history = train_generator(generator, targets, amounts, self.options, training)
        self.about = {"substances": examples.substances, "unit": examples.unit, "history": history}
        self._ready(generator)

    def _examples(self, training: Training) -> Mixtures:
        if self.options.source == "simulator":
            return training.simulator().simulate(self.options.mixtures, np.random.default_rng([training.seed, 0, 0, 2]))
        if training.standards is None:
            raise UsageError('wgan_gp.source is "standards", but none were given: add --standards and --amounts')
        amounts = training.standards.amounts
        if np.linalg.matrix_rank(amounts) < amounts.shape[1]:
            raise UsageError(
                "the standards do not vary each substance of the library apart from the others, so wgan_gp cannot "
                'learn from them: measure more blends, or set wgan_gp.source to "simulator"'
            )
        return training.standards

    def state(self) -> State:
        from sersplat.builtin.networks.weights import save_weights

        return State(self.about, self.arrays | save_weights(self.network))

    def restore(self, state: State) -> None:
        from sersplat.builtin.networks.weights import load_weights

        self.about = state.json
        self.arrays = {name: values for name, values in state.tensors.items() if not name.startswith("network.")}
        generator = self._build(0)
        load_weights(generator, state.tensors)
        self._ready(generator.eval())

    def _build(self, seed: int) -> Generator:
        from sersplat.builtin.networks.runtime import choose_device, seeded
        from sersplat.builtin.simulators.wgan_gp.networks import Generator

        device = choose_device(self.device)
        with seeded(seed, device):
            return Generator(self.arrays["amounts"].shape[1], self.options.channels, self.options.base).to(device)

    def _ready(self, generator: Generator) -> None:
        from sersplat.builtin.networks.inference import Runner

        self.network, self.runner = generator, Runner(generator)

    def overview(self) -> list[Explanation]:
        return training_curves("wgan_gp", self.about["history"])

    def simulate(self, count: int, rng: np.random.Generator, amounts: Floats | None = None) -> Mixtures:
        from sersplat.builtin.simulators.wgan_gp.networks import LATENT

        substances, shifts = self.about["substances"], self.arrays["shifts"]
        amounts = self._draw(count, rng) if amounts is None else checked_amounts(amounts, count, substances)
        asked = self._conditions(amounts)
        latent, white = (rng.standard_normal((count, size), dtype=np.float32) for size in (LATENT, len(shifts)))
        (made,) = self.runner(asked, latent, white)
        if self.options.base:
            made = Base(*(self.arrays[name] for name in Base.__dataclass_fields__)).compose(asked, made, rng)
        else:
            made = made * self.arrays["scale"]
        return labelled(made.astype(np.float32), shifts, substances, amounts, self.about["unit"])

    def _conditions(self, amounts: Floats) -> Floats:
        most = self.arrays["amounts"].max(axis=0)
        return amounts / np.where(most > 0, most, 1)

    def _draw(self, count: int, rng: np.random.Generator) -> Floats:
        """The compositions learnt from, and as many again between two that hold the same substances."""
        known = self.arrays["amounts"]
        sets = np.unique(known > 0, axis=0, return_inverse=True)[1].ravel()
        order, first = np.argsort(sets, kind="stable"), rng.integers(len(known), size=count)
        start, stop = (np.searchsorted(sets[order], sets[first] + beyond) for beyond in (0, 1))
        second = order[rng.integers(start, stop)]
        amounts = known[first] + np.maximum(rng.uniform(-1, 1, (count, 1)), 0) * (known[second] - known[first])
        if self.options.source == "standards":  # which seldom lack anything: a model must also see absence
            amounts *= rng.random(amounts.shape) >= LEFT_OUT
        return amounts
