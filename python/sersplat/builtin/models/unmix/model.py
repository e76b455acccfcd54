"""The plugin `unmix`. docs/model.md gives its statistics."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.builtin.models.unmix.calibration import Calibration
from sersplat.builtin.models.unmix.crosstalk import Crosstalk
from sersplat.builtin.models.unmix.decompose import decompose
from sersplat.builtin.models.unmix.fitter import Fitted, Fitter
from sersplat.builtin.models.unmix.matrix import matrix_of
from sersplat.builtin.models.unmix.options import UnmixOptions
from sersplat.plugin import Bools, Chain, Evidence, Fit, Floats, Library, Model, Spectra, State, Training, warn


class Unmix(Model):
    """Fit the references to each spectrum: probabilities, amounts and unknowns, with no training."""

    Options = UnmixOptions
    options: UnmixOptions
    fitter: Fitter
    calibration: Calibration | None
    crosstalk: Crosstalk | None

    def preprocessing(self, library: Library) -> Chain:
        return ["despike"]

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
        self.calibration = Calibration.fit(self.fitter, standards)
        self.crosstalk = Crosstalk.fit(self.fitter, standards or validation)

    def state(self) -> State:
        """The references as they were seen, and not what is derived from them for each range."""
        library = self.fitter.library
        tensors: dict[str, Floats] = {}
        for place, part in enumerate(library.parts):
            tensors |= {f"intensities{place}": part.intensities, f"shifts{place}": part.shifts}
        stored: dict[str, Any] = {"substances": library.substances, "names": [part.names for part in library.parts]}
        if self.calibration:
            stored["calibration"], tensors["calibration"] = self.calibration.to_json(), self.calibration.rule.table
        return State(stored, tensors | (vars(self.crosstalk) if self.crosstalk else {}))

    def restore(self, state: State) -> None:
        stored, tensors = state.json, state.tensors
        parts = (
            Spectra(tensors[f"intensities{i}"], tensors[f"shifts{i}"], names) for i, names in enumerate(stored["names"])
        )
        self.fitter = Fitter(Library(*parts).ordered(stored["substances"]), self.options)
        calibration = stored.get("calibration")
        self.calibration = calibration and Calibration.restore(calibration, tensors["calibration"], self.fitter)
        self.crosstalk = Crosstalk(tensors["scatter"], tensors["leverage"]) if "scatter" in tensors else None

    def predict(self, spectra: Spectra) -> Evidence:
        fitted = self.fitter.fit(spectra)
        if self.crosstalk:
            fitted = self.crosstalk.applied(fitted)
        unknown = fitted.foreign > self.options.unknown
        notes = self._notes(fitted, unknown)
        flags = {"unknown": unknown, "ambiguous": notes["confused_with"] != ""}
        flags |= {"no_signal": ~fitted.has_signal, "out_of_range": ~fitted.searched}
        figures: dict[str, Any] = {}
        if calibration := self.calibration:
            amounts = calibration.amounts(spectra, fitted)
            flags["extrapolated"] = amounts.extrapolated
            if calibration.internal:
                flags["amounts_withheld"] = np.isnan(amounts.amount).all(axis=1) & fitted.has_signal
                if flags["amounts_withheld"].any():
                    warn(f"amounts are withheld where the internal standard ({calibration.internal.name}) is not found")
            figures = dict(zip(("amount", "amount_low", "amount_high", "amount_limit"), amounts, strict=False))
            figures |= {"units": calibration.units, "relative": calibration.relative}
        return Evidence(
            fitted.probability,
            fitted.share,
            detection_limit=fitted.share_limit,
            unexplained=fitted.unexplained,
            flags=flags,
            notes=notes,
            **figures,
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
