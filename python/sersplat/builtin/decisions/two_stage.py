"""The decision of the two-stage paper, for any library and any size of set."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from sersplat._core.two_stage import decide
from sersplat.builtin.decisions.prototypes import STRIDE, aligned, band_passed, even_axis, misfit_weights
from sersplat.builtin.fingerprint import fingerprint_range, paper_preprocessing
from sersplat.plugin import (
    Calls,
    Chain,
    Decision,
    Evidence,
    Floats,
    Library,
    Options,
    Spectra,
    State,
    Training,
    UsageError,
)
from sersplat.references.rows import bridged, unit

SURE = 1e-15  # keeps the log odds of probabilities 0 and 1 finite
FORCED = 0.01  # log odds of a call that the limits force: barely over even


class TwoStageOptions(Options):
    smallest: int = Field(0, ge=0, description="Fewest substances in an answer. The paper's is 2.")
    largest: int | None = Field(None, ge=1, description="Most substances in an answer; no limit by default.")
    proposed: int = Field(10, ge=0, description="Most substances that stage one proposes. The paper's is 2.")
    gain: float = Field(0.008, gt=0, lt=1, description="Least relative fall in error that a substance must bring.")
    ratio: float = Field(0.05, gt=0, lt=1, description="Least part of the fitted weights that it must have.")
    crowding: float = Field(
        0.5, ge=0, le=1, description="With K > 3 substances, `gain` grows and `sway` falls as (K / 3) to this power."
    )
    explained: float = Field(
        0.25, ge=0, lt=1, description="Least part of the signal, beyond the blank's, that an answer must explain."
    )
    trust: float = Field(0.2, ge=0, le=100, description="How much the model's log odds count in stage two.")
    sway: float = Field(1, ge=0, le=100, description="Most that stage two may move a calibrated model's log odds.")
    revise: bool = Field(True, description="Let stage two drop and swap substances. The paper's only adds.")
    view: Literal["additive", "paper"] = Field(
        "additive", description="Fit band-passed, aligned spectra with a blank, or those of the paper's preprocessing."
    )
    start: float = Field(400, description="Lowest shift fitted, in cm⁻¹, if that suits the library.")
    stop: float = Field(1800, description="Highest shift fitted, likewise.")

    @model_validator(mode="after")
    def _ascending(self) -> Self:
        if self.start >= self.stop:
            raise ValueError("`start` must lie below `stop`")
        if self.largest is not None and self.smallest > self.largest:
            raise ValueError("`smallest` must not exceed `largest`")
        return self


PAPER = TwoStageOptions(
    view="paper",
    smallest=2,
    proposed=2,
    gain=0.04,
    ratio=0.08,
    crowding=0,
    explained=0,
    trust=0,
    revise=False,
)
"""The paper's rules, but with no limit on the size of a set."""


class TwoStage(Decision):
    """Take the likeliest set by the model's evidence, then refine it by fitting the references (the two-stage paper).

    A substance's probability is above one half exactly when it is called.
    """

    Options = TwoStageOptions
    options: TwoStageOptions
    model = "evidence_net"

    shifts: Floats
    prototypes: Floats
    """A row for each substance, then one for the blank if that is fitted."""

    def preprocessing(self, library: Library) -> Chain:
        options, count = self.options, len(library.substances)
        # Checked here because this runs before the model is trained, and `fit` after.
        if options.smallest > count:
            raise UsageError(f"two_stage.smallest = {options.smallest}, but the library holds only {count}: lower it")
        if options.view == "additive":
            return ()
        return paper_preprocessing(*fingerprint_range(library, options.start, options.stop))

    def fit(self, training: Training) -> None:
        options, references = self.options, training.references
        if options.view == "paper":
            self.shifts = references.spectra.shifts
            self.prototypes = bridged(references.means, self.shifts)
            return
        self.shifts = even_axis(*fingerprint_range(references, options.start, options.stop))
        # Filtered before they are averaged, or a point masked in one replicate would leave a step in the mean.
        filtered = band_passed(references.spectra, self.shifts)[:, ::STRIDE]
        labels = [*range(len(references.substances)), *([-1] if len(references.blanks) else [])]
        means = [np.ma.masked_invalid(filtered[references.labels == label]).mean(axis=0) for label in labels]
        self.prototypes = unit(np.array([mean.filled(0) for mean in means]))

    def state(self) -> State:
        return State(tensors={"shifts": self.shifts, "prototypes": self.prototypes})

    def restore(self, state: State) -> None:
        self.shifts, self.prototypes = state.tensors["shifts"], state.tensors["prototypes"]

    def decide(self, evidence: Evidence, spectra: Spectra) -> Calls:
        options, count = self.options, evidence.probability.shape[1]
        if options.view == "paper":
            values = spectra.on(self.shifts).intensities
            weights: Floats = (~np.isnan(values)).astype(np.float64)
        else:
            values = aligned(band_passed(spectra, self.shifts), self.prototypes)
            weights = misfit_weights(values, self.prototypes)
        values = np.nan_to_num(values)
        probability = np.clip(np.nan_to_num(evidence.probability.astype(np.float64), nan=0.5), SURE, 1 - SURE)
        arrays = (self.prototypes, values, weights, np.log(probability / (1 - probability)))
        # The more references there are, the more the best of them gains by chance.
        crowded = max(1, count / 3) ** options.crowding
        rules = dict(options) | {
            "largest": min(options.largest or count, count),
            "proposed": min(options.proposed, count),
            "gain": options.gain * crowded,
        }
        prototypes, samples, weights, model_odds = (np.ascontiguousarray(array, np.float64) for array in arrays)
        odds = decide(prototypes, samples, weights, model_odds, rules)
        if evidence.calibrated:
            sway = options.sway / crowded
            odds = _within(model_odds + (odds - model_odds).clip(-sway, sway), options)
        # `smallest` forces no call on a spectrum of which nothing was measured.
        probability = values.any(axis=1, keepdims=True) / (1 + np.exp(-odds))
        return Calls(probability > 0.5, probability)


def _within(odds: Floats, options: TwoStageOptions) -> Floats:
    """With only the likeliest called, and enough of them, where the size of a set is limited."""
    ranks = (-odds).argsort(axis=1, kind="stable").argsort(axis=1)
    odds = np.where(ranks < options.smallest, odds.clip(FORCED), odds)
    return np.where(ranks < (options.largest or odds.shape[1]), odds, odds.clip(max=-FORCED))
