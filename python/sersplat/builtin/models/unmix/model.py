"""The default model."""

import numpy as np

from sersplat import kernels
from sersplat.plugin import Bools, Chain, Evidence, Fit, Floats, Library, Model, Spectra, State, Training


class Unmix(Model):
    """Fit the references to each spectrum."""

    def preprocessing(self, library: Library) -> Chain:
        return ["despike"]

    def fit(self, training: Training) -> None:
        references = training.references
        tensors = {"shifts": references.spectra.shifts, "means": references.means}
        self.restore(State({"substances": training.substances}, tensors))

    def state(self) -> State:
        return self._state

    def restore(self, state: State) -> None:
        self._state = state
        self.means = Spectra(state.tensors["means"], state.tensors["shifts"])
        self.shifts = np.arange(max(self.means.shifts[0], 300), min(self.means.shifts[-1], 1800), 1.5)

    def _weights(self, spectra: Spectra) -> tuple[Floats, Floats, Floats]:
        def slope(some: Spectra) -> Floats:
            sums = np.nancumsum(np.diff(some.on(self.shifts).intensities.astype(float)), axis=1).cumsum(axis=1)
            return sums[:, 12:] - 2 * sums[:, 6:-6] + sums[:, :-12]

        references, samples = slope(self.means), slope(spectra)
        weights, residuals = kernels.nnls(references, samples)
        total = np.linalg.norm(samples, axis=1) + 1e-300
        return weights, weights * np.linalg.norm(references, axis=1) / total[:, None], (residuals / total) ** 2

    def predict(self, spectra: Spectra) -> Evidence:
        _, share, unexplained = self._weights(spectra)
        probability = share**4 / (share**4 + 0.1**4)
        return Evidence(probability, share, unexplained=unexplained, flags={"unknown": unexplained > 0.6})

    def decompose(self, spectra: Spectra, present: Bools) -> list[Fit]:
        names, means, fits = self._state.json["substances"], self.means.on(self.shifts).intensities, []
        measured = spectra.on(self.shifts).intensities
        for name, values, weights, there in zip(
            spectra.names, measured, self._weights(spectra)[0], present, strict=True
        ):
            components = {names[k]: weights[k] * means[k] for k in np.flatnonzero(there)}
            rest = np.nan_to_num(values - sum(components.values()))
            background = np.polynomial.Polynomial.fit(self.shifts, rest, 6)(self.shifts)
            bands = {key: [float(self.shifts[np.nanargmax(part)])] for key, part in components.items()}
            fits.append(Fit(name, self.shifts, values, background, components, bands))
        return fits
