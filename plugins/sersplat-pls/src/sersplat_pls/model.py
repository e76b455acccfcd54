"""The model: one regression on simulated mixtures for presence, and one on standards for amounts."""

from __future__ import annotations

import numpy as np
from pydantic import Field

from sersplat import plugin
from sersplat.plugin import (
    FRACTION,
    Bools,
    Chain,
    Evidence,
    Floats,
    InputError,
    Library,
    Model,
    Spectra,
    State,
    Training,
)
from sersplat_pls.calibration import Calibration
from sersplat_pls.regression import Regression

STEP = 2.0  # cm⁻¹
WINDOW = 11  # points in the derivative
BAND = 20.0  # cm⁻¹
SPARE_COMPONENTS = 12
LEAST_CALLED = 1.5  # times the doubt; the simulator's traces would else pull the cut down into the noise
SUREST = 0.99  # simulated mixtures cannot vouch for more about measured ones


class Pls(Model):
    """Partial least squares, trained on simulated mixtures, and on standards where there are some."""

    class Options(plugin.Options):
        components: int | None = Field(
            None, ge=1, le=500, description="By default 12 more than the substances. With standards, the most to try."
        )
        mixtures: int = Field(2000, ge=100, le=100_000, description="Simulated to train on, and half as many to test.")
        start: float = Field(300, ge=0, le=10_000, description="The lowest shift used, in cm⁻¹.")
        stop: float = Field(1800, ge=0, le=10_000, description="The highest shift used, in cm⁻¹.")

    options: Options
    slow = True

    def preprocessing(self, library: Library) -> Chain:
        return ["despike"]

    def fit(self, training: Training) -> None:
        options, rng = self.options, np.random.default_rng(training.seed)
        taught, held = (training.simulator().simulate(n, rng) for n in (options.mixtures, options.mixtures // 2))
        self.shifts = self._axis(training.view(taught.spectra))
        components = options.components or len(training.substances) + SPARE_COMPONENTS
        # Scaled to norm 1, faint mixtures teach as much as bright ones.
        features, norms = _scaled(self._slopes(training.view(taught.spectra)))
        self.simulated = Regression.fit(np.nan_to_num(features), taught.amounts / norms, components)
        self.link = self._link(training.view(held.spectra), held.amounts > 0)
        standards = training.standards
        self.calibration = standards and Calibration.fit(
            self._slopes(training.view(standards.spectra)), standards.amounts, components
        )
        self.unit = standards.unit if standards else ""

    def predict(self, spectra: Spectra) -> Evidence:
        slopes = self._slopes(spectra)
        odds = self.link[0] * self._strength(slopes) + self.link[1]
        probability = np.clip(0.5 + 0.5 * np.tanh(odds / 2), 1 - SUREST, SUREST)
        if not self.calibration:
            # Errors on simulated mixtures understate those on measured ones, so no honest interval can be given.
            return Evidence(probability)
        amount, margin = self.calibration.predict(slopes)
        return Evidence(
            probability,
            amount=amount,
            amount_low=np.maximum(amount - margin, 0),
            amount_high=amount + margin,
            units=[self.unit] * amount.shape[1],
            relative=self.unit == FRACTION,
            flags={"extrapolated": amount - margin > self.calibration.highest},
        )

    def state(self) -> State:
        tensors = {"shifts": self.shifts, "link": self.link}
        for name, part in {"simulated": self.simulated, "calibration": self.calibration}.items():
            tensors |= {f"{name}.{key}": array for key, array in vars(part).items()} if part else {}
        return State({"unit": self.unit}, tensors)

    def restore(self, state: State) -> None:
        def under(name: str) -> dict[str, Floats]:
            return {key.partition(".")[2]: array for key, array in state.tensors.items() if key.startswith(f"{name}.")}

        self.shifts, self.link, self.unit = state.tensors["shifts"], state.tensors["link"], state.json["unit"]
        self.simulated = Regression(**under("simulated"))
        self.calibration = Calibration(**under("calibration")) if under("calibration") else None

    def _axis(self, spectra: Spectra) -> Floats:
        first, last = spectra.shifts[[0, -1]]
        shifts = np.arange(max(first, self.options.start), min(last, self.options.stop), STEP)
        if len(shifts) < 2 * WINDOW:
            raise InputError(
                f"pls uses {self.options.start:g} to {self.options.stop:g} cm⁻¹, and the references share only "
                f"{first:g} to {last:g} cm⁻¹: set pls.start and pls.stop"
            )
        return shifts

    def _slopes(self, spectra: Spectra) -> Floats:
        """The Savitzky–Golay first derivative, which baselines barely touch. NaN where its window has a gap."""
        windows = np.lib.stride_tricks.sliding_window_view(spectra.on(self.shifts).intensities, WINDOW, axis=1)
        ramp = np.arange(WINDOW) - WINDOW // 2
        return windows @ (ramp / (ramp @ ramp))

    def _strength(self, slopes: Floats) -> Floats:
        """Each estimate over its doubt, compressed so that the plainest cases do not set the logistic's slope."""
        amount, gaps, residual = self.simulated.predict(_scaled(slopes)[0])
        # What the components leave of a measured spectrum is bands rather than noise, and averages out like bands.
        misfit = residual[:, None] * self.simulated.gains / np.sqrt(len(self.shifts) * STEP / BAND)
        return np.arcsinh(np.maximum(amount, 0) / np.hypot(misfit, gaps).clip(1e-300))

    def _link(self, spectra: Spectra, there: Bools) -> Floats:
        """The slope and intercept that turn strength into log odds, learned on unseen mixtures."""
        from sklearn.linear_model import LogisticRegression

        if there.all() or not there.any():
            raise InputError("pls needs mixtures with and without each substance: let the simulator make blanks")
        fitted = LogisticRegression().fit(self._strength(self._slopes(spectra)).reshape(-1, 1), there.ravel())
        slope, intercept = fitted.coef_.item(), fitted.intercept_.item()
        return np.array([slope, min(intercept, -slope * np.arcsinh(LEAST_CALLED))])


def _scaled(slopes: Floats) -> tuple[Floats, Floats]:
    norms = np.sqrt(np.nansum(slopes**2, axis=1, keepdims=True)).clip(1e-100)
    return slopes / norms, norms
