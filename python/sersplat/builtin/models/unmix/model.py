"""The plugin `unmix`. docs/model.md gives its statistics."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.builtin.models.unmix.crosstalk import Crosstalk
from sersplat.builtin.models.unmix.decompose import decompose
from sersplat.builtin.models.unmix.fitter import Fitted, Fitter
from sersplat.builtin.models.unmix.matrix import matrix_of
from sersplat.builtin.models.unmix.options import UnmixOptions
from sersplat.plugin import Bools, Evidence, Fit, Floats, Library, Model, Signals, Spectra, State, Training, warn


class Unmix(Model):
    """Fit the references to each spectrum: probabilities, signals and unknowns, with no training."""

    Options = UnmixOptions
    options: UnmixOptions
    fitter: Fitter
    crosstalk: Crosstalk | None

    def fit(self, training: Training) -> None:
        library = training.references
        standards, validation = (
            known and replace(known, spectra=training.view(known.spectra))
            for known in (training.standards, training.validation)
        )
        self.fitter = Fitter(library, self.options)
        if standards and (matrix := matrix_of(standards, self.fitter)):
            self.fitter = Fitter(Library(*library.parts, matrix).ordered(library.substances), self.options)
        if flat := [name for name, size in zip(library.substances, self.fitter.whole.sizes, strict=False) if not size]:
            warn(f"{', '.join(flat[:5])}: the references have no bands beyond the blank's, so these cannot be found")
        self.crosstalk = Crosstalk.fit(self.fitter, standards or validation)

    def state(self) -> State:
        """The references as they were seen, and not what is derived from them for each range."""
        library = self.fitter.library
        tensors: dict[str, Floats] = {}
        for place, part in enumerate(library.parts):
            tensors |= {f"intensities{place}": part.intensities, f"shifts{place}": part.shifts}
        stored: dict[str, Any] = {"substances": library.substances, "names": [part.names for part in library.parts]}
        return State(stored, tensors | (vars(self.crosstalk) if self.crosstalk else {}))

    def restore(self, state: State) -> None:
        stored, tensors = state.json, state.tensors
        parts = (
            Spectra(tensors[f"intensities{i}"], tensors[f"shifts{i}"], names) for i, names in enumerate(stored["names"])
        )
        self.fitter = Fitter(Library(*parts).ordered(stored["substances"]), self.options)
        self.crosstalk = Crosstalk(tensors["scatter"], tensors["leverage"]) if "scatter" in tensors else None

    def predict(self, spectra: Spectra) -> Evidence:
        fitted = self.fitter.fit(spectra)
        if self.crosstalk:
            fitted = self.crosstalk.applied(fitted)
        unknown = fitted.foreign > self.options.unknown
        notes = self._notes(fitted, unknown)
        flags = {"unknown": unknown, "ambiguous": notes["confused_with"] != ""}
        flags |= {"no_signal": ~fitted.has_signal, "out_of_range": ~fitted.searched}
        return Evidence(fitted.probability, flags=flags, notes=notes)

    def measure(self, spectra: Spectra, evidence: Evidence, present: Bools) -> Signals:
        # An estimated reference holds some of the others, so all take part in its fit.
        fitted = self.fitter.fit(spectra, None if self.crosstalk else present)
        if self.crosstalk:
            fitted = self.crosstalk.applied(fitted)
        blank = fitted.blank if self.fitter.whole.sizes[-1] else None
        return Signals(
            present,
            fitted.signal,
            fitted.error,
            fitted.limit,
            blank,
            fitted.share,
            fitted.share_limit,
            fitted.unexplained,
        )

    def decompose(self, spectra: Spectra, present: Bools) -> list[Fit]:
        return [decompose(self.fitter, spectra[row], called) for row, called in enumerate(present)]

    def _notes(self, fitted: Fitted, unknown: Bools) -> dict[str, NDArray[Any]]:
        names = self.fitter.library.substances
        bands, rivals = np.full((2, len(unknown)), "", dtype=object)
        for row in np.flatnonzero(unknown).tolist():
            bands[row] = ";".join(f"{shift:.0f}" for shift in fitted.bands.get(row, ()))
        for row, pairs in fitted.rivals.items():
            rivals[row] = "; ".join(sorted(" or ".join(sorted(names[k] for k in pair)) for pair in pairs))
        return {"leftover_bands": bands, "confused_with": rivals}
