"""The `rs_mlp` plugin. torch and SciPy are imported only once it trains or is restored."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from sersplat.builtin.models.rs_mlp.options import RsMlpOptions
from sersplat.builtin.networks.history import training_curves
from sersplat.builtin.networks.matching.options import MatcherOptions
from sersplat.builtin.quantifiers.rs_mlp.quantifier import teachable
from sersplat.builtin.simulators.stock import reference_amounts
from sersplat.plugin import (
    FRACTION,
    Bools,
    Evidence,
    Explanation,
    Floats,
    InputError,
    Mixtures,
    Model,
    Spectra,
    State,
    Training,
)

if TYPE_CHECKING:
    from sersplat.builtin.models.rs_mlp.grid import Grid
    from sersplat.builtin.models.rs_mlp.network import Network
    from sersplat.builtin.networks.matching.matcher import Matcher

MOST_SUBSTANCES = 1000  # each has its own filters and heads to train
LEAST_COVER = 0.25  # of the trained range, below which a spectrum is not judged
FULL_COVER = 0.9  # below which it is flagged and its amounts are withheld
SCENES_PER_STEP = 7
SIMULATED = 0.5  # share of the matcher's training spectra that come from the simulator
HELD_OUT = 2160  # as many as the paper validates on
COVERAGE, LONGEST_REACH = 0.95, 1e4


class RsMlp(Model):
    """Match each spectrum to the references' key peaks with the RS-MLP network, trained on simulated mixtures."""

    Options = RsMlpOptions
    options: RsMlpOptions
    slow = True

    grid: Grid
    network: Network
    matcher: Matcher | None
    about: dict[str, Any]
    """`substances`, the `histories` of training, and the intervals' `reach`, which is None without amounts."""

    def fit(self, training: Training) -> None:
        from sersplat.builtin.models.rs_mlp.grid import Grid
        from sersplat.builtin.models.rs_mlp.trainer import Trainer
        from sersplat.builtin.networks.matching.grid import grid_for
        from sersplat.builtin.networks.matching.matcher import Matcher
        from sersplat.builtin.networks.runtime import choose_device

        if len(training.substances) > MOST_SUBSTANCES:
            raise InputError(
                f"rs_mlp learns up to {MOST_SUBSTANCES:,} substances, not {len(training.substances):,}: "
                "use the default model, which needs no training, or a smaller library"
            )
        options, device, rng = self.options, choose_device(self.device), np.random.default_rng(training.seed)
        example = training.view(training.simulator().simulate(16, rng).spectra)
        axis = example.shifts[~example.mask.all(axis=0)]
        if options.scenes:  # which span only the matcher's range
            start, stop = grid_for(training.references)[[0, -1]]
            axis = axis[(axis >= start) & (axis <= stop)]
        self.grid = Grid(axis, options.points)
        trainer = Trainer(options, training, self.grid, device)
        network = trainer.build()
        histories = trainer.train(network)
        self._ready(network)
        if options.scenes:
            matching = MatcherOptions.model_construct(
                scenes=options.scenes, steps=-(-options.scenes // SCENES_PER_STEP), mixtures=SIMULATED
            )
            self.matcher, history = Matcher.trained("rs_mlp matcher", training, matching, device, self._hints)
            histories["rs_mlp matcher"] = history
        self.about = {"substances": training.substances, "histories": histories, "reach": None}
        if _in_fractions(training):
            self.about["reach"] = self._reach(training, min(HELD_OUT, trainer.size), rng)

    def _reach(self, training: Training, count: int, rng: np.random.Generator) -> float:
        """How many uncertainties cover 95 % of the errors on fresh mixtures: the split-conformal quantile."""
        from sersplat.builtin.models.rs_mlp.examples import fractions

        fresh = training.simulator().simulate(count, rng)
        truth = fractions(fresh.over(training.substances).amounts)
        _, fraction, uncertainty, _ = self._answer(training.view(fresh.spectra))
        misses = (np.abs(fraction - truth) / uncertainty)[truth > 0]
        misses = np.append(misses[~np.isnan(misses)], LONGEST_REACH)
        return float(np.quantile(misses, COVERAGE, method="higher"))

    def quantifier(self, standards: Mixtures) -> str | None:
        return "rs_mlp_amounts" if teachable(standards) else None

    def state(self) -> State:
        from sersplat.builtin.networks.weights import save_weights

        matcher = self.matcher.tensors() if self.matcher else {}
        return State(self.about, {"axis": self.grid.axis, **save_weights(self.network), **matcher})

    def restore(self, state: State) -> None:
        from sersplat.builtin.models.rs_mlp.grid import Grid
        from sersplat.builtin.models.rs_mlp.network import Network
        from sersplat.builtin.networks.matching.matcher import Matcher
        from sersplat.builtin.networks.runtime import choose_device, seeded
        from sersplat.builtin.networks.weights import load_weights

        device = choose_device(self.device)
        self.about, self.grid = state.json, Grid(state.tensors["axis"], self.options.points)
        with seeded(0, device):
            network = Network(self.options, len(self.about["substances"]))
        load_weights(network, state.tensors)
        self._ready(network.to(device).eval())
        if self.options.scenes:
            self.matcher = Matcher.restored(state.tensors, device, self._hints)

    def _ready(self, network: Network) -> None:
        from sersplat.builtin.models.rs_mlp.network import Hinter
        from sersplat.builtin.networks.inference import Runner

        self.network, self.runner, self.hinter, self.matcher = network, Runner(network), Runner(Hinter(network)), None

    def _hints(self, spectra: Spectra) -> Floats:
        return self.hinter(self.inputs(spectra))[0]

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

    def _answer(self, spectra: Spectra) -> tuple[Floats, Floats, Floats, Bools]:
        """Probabilities, fractions and their uncertainties, and which spectra lack too much of the range for those."""
        from scipy.special import expit

        from sersplat.builtin.models.rs_mlp.loss import LEAST_ERROR

        inputs, cover = self._prepare(spectra)
        matched = [expit(self.matcher.odds(spectra))] if self.matcher else []
        logit, fraction, _, uncertainty = (values.astype(np.float64) for values in self.runner(inputs, *matched))
        judged, partial = np.any(inputs, axis=1), cover < FULL_COVER
        fraction[partial | ~judged] = np.nan
        probability = matched[0] if matched else expit(logit)
        return probability * judged[:, None], fraction, uncertainty + LEAST_ERROR, partial

    def predict(self, spectra: Spectra) -> Evidence:
        probability, fraction, uncertainty, partial = self._answer(spectra)
        flags = {"partial_range": partial}
        if self.about["reach"] is None:
            return Evidence(probability, flags=flags, calibrated=bool(self.matcher))
        half = self.about["reach"] * uncertainty
        return Evidence(
            probability,
            amount=fraction,
            amount_low=np.maximum(fraction - half, 0),
            amount_high=np.minimum(fraction + half, 1),
            units=[FRACTION] * fraction.shape[1],
            relative=True,
            flags=flags,
            calibrated=bool(self.matcher),
        )

    def explain(self, spectra: Spectra) -> list[Explanation]:
        from sersplat.builtin.models.rs_mlp.explain import explain

        probability, fraction, _, _ = self._answer(spectra)
        found = np.where(probability > 0.5, np.nan_to_num(fraction, nan=1), np.nan)
        return explain(self.network, self.grid, self.about["substances"], self.inputs(spectra), spectra.names, found)

    def overview(self) -> list[Explanation]:
        from sersplat.builtin.models.rs_mlp.explain import feature_library

        curves = [
            curve for name, history in self.about["histories"].items() for curve in training_curves(name, history)
        ]
        return [*curves, feature_library(self.network, self.grid, self.about["substances"])]


def _in_fractions(training: Training) -> bool:
    """Amounts in any other unit, and those that standards calibrate, are a quantifier's business."""
    stated = reference_amounts(training.library)
    return bool(stated and stated[1] in ("", FRACTION) and len(training.substances) > 1 and not training.standards)
