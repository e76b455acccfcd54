"""The `rs_mlp` plugin. torch and SciPy are imported only once it trains or is restored."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from sersplat.builtin.models.rs_mlp.options import RsMlpOptions
from sersplat.builtin.networks.history import training_curves
from sersplat.builtin.simulators.stock import reference_amounts
from sersplat.plugin import FRACTION, Evidence, Explanation, Floats, InputError, Model, Spectra, State, Training

if TYPE_CHECKING:
    from sersplat.builtin.models.rs_mlp.grid import Grid
    from sersplat.builtin.models.rs_mlp.network import Network

MOST_SUBSTANCES = 1000  # each has its own filters and heads to train
LEAST_COVER = 0.25  # of the trained range, below which a spectrum is not judged
FULL_COVER = 0.9  # below which it is flagged and its amounts are withheld


class RsMlp(Model):
    """Match each spectrum to the references' key peaks with the RS-MLP network, trained on simulated mixtures."""

    Options = RsMlpOptions
    options: RsMlpOptions
    slow = True

    grid: Grid
    network: Network
    about: dict[str, Any]
    """`substances`, the `histories` of training, and the intervals' `reach`, which is None without amounts."""

    def fit(self, training: Training) -> None:
        from sersplat.builtin.models.rs_mlp.grid import Grid
        from sersplat.builtin.models.rs_mlp.trainer import Trainer, reach
        from sersplat.builtin.networks.runtime import choose_device

        if len(training.substances) > MOST_SUBSTANCES:
            raise InputError(
                f"rs_mlp learns up to {MOST_SUBSTANCES:,} substances, not {len(training.substances):,}: "
                "use the default model, which needs no training, or a smaller library"
            )
        device = choose_device(self.device)
        example = training.view(training.simulator().simulate(16, np.random.default_rng(training.seed)).spectra)
        self.grid = Grid(example.shifts[~example.mask.all(axis=0)], self.options.points)
        trainer = Trainer(self.options, training, self.grid, device)
        network = trainer.build()
        histories = trainer.train(network)
        width = reach(trainer.simulated_misses(network))
        calibrated = reference_amounts(training.library) is not None
        if (standards := training.standards) is not None:
            histories["rs_mlp on standards"], misses = trainer.tune(network, standards)
            width = max(width, reach(misses if len(misses) else trainer.simulated_misses(network)))
            calibrated |= bool(len(misses) and standards.amounts.any(axis=0).all())
        calibrated &= len(training.substances) > 1
        self.about = {"substances": training.substances, "histories": histories, "reach": width if calibrated else None}
        self._ready(network)

    def state(self) -> State:
        from sersplat.builtin.networks.weights import save_weights

        return State(self.about, {"axis": self.grid.axis, **save_weights(self.network)})

    def restore(self, state: State) -> None:
        from sersplat.builtin.models.rs_mlp.grid import Grid
        from sersplat.builtin.models.rs_mlp.network import Network
        from sersplat.builtin.networks.runtime import choose_device, seeded
        from sersplat.builtin.networks.weights import load_weights

        device = choose_device(self.device)
        self.about, self.grid = state.json, Grid(state.tensors["axis"], self.options.points)
        with seeded(0, device):
            network = Network(self.options, len(self.about["substances"]))
        load_weights(network, state.tensors)
        self._ready(network.to(device).eval())

    def _ready(self, network: Network) -> None:
        from sersplat.builtin.networks.inference import Runner

        self.network, self.runner = network, Runner(network)

    def inputs(self, spectra: Spectra) -> Floats:
        """(N, points): what the network is fed."""
        return self._prepare(spectra)[0]

    def _prepare(self, spectra: Spectra) -> tuple[Floats, Floats]:
        """Also the share of the trained range that each spectrum covers."""
        shifts, (low, high) = self.grid.shifts, spectra.shifts[[0, -1]]
        if np.mean((shifts >= low) & (shifts <= high)) < LEAST_COVER:
            raise InputError(
                f"the spectra run from {low:g} to {high:g} cm⁻¹, but rs_mlp was trained on {shifts[0]:g} to "
                f"{shifts[-1]:g} cm⁻¹: check their axis, or train with the `crop` plugin set to their range"
            )
        values, gaps = self.grid.sample(spectra)
        cover = 1 - gaps.mean(axis=1)
        values[cover < LEAST_COVER], gaps[cover < LEAST_COVER] = 0, False
        novelty = self.network.projection.novelty.cpu().numpy()
        return self.grid.standardise(self.grid.complete(values, gaps, novelty)), cover

    def predict(self, spectra: Spectra) -> Evidence:
        from scipy.special import expit

        from sersplat.builtin.models.rs_mlp.loss import LEAST_ERROR

        inputs, cover = self._prepare(spectra)
        logit, fraction, _, uncertainty = (values.astype(np.float64) for values in self.runner(inputs))
        judged, partial = np.any(inputs, axis=1), cover < FULL_COVER
        probability, flags = expit(logit) * judged[:, None], {"partial_range": partial}
        if self.about["reach"] is None:
            return Evidence(probability, flags=flags)
        fraction[partial | ~judged] = np.nan
        half = self.about["reach"] * (uncertainty + LEAST_ERROR)
        return Evidence(
            probability,
            amount=fraction,
            amount_low=np.maximum(fraction - half, 0),
            amount_high=np.minimum(fraction + half, 1),
            units=[FRACTION] * fraction.shape[1],
            relative=True,
            flags=flags,
        )

    def explain(self, spectra: Spectra) -> list[Explanation]:
        from sersplat.builtin.models.rs_mlp.explain import explain

        return explain(self.network, self.grid, self.about["substances"], self.inputs(spectra), spectra.names)

    def overview(self) -> list[Explanation]:
        from sersplat.builtin.models.rs_mlp.explain import feature_library

        curves = [
            curve for name, history in self.about["histories"].items() for curve in training_curves(name, history)
        ]
        return [*curves, feature_library(self.network, self.grid, self.about["substances"])]
