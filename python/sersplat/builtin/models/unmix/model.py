"""The plugin `unmix`. docs/model.md gives its statistics."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.builtin.models.unmix.crosstalk import Crosstalk
from sersplat.builtin.models.unmix.decompose import decompose
from sersplat.builtin.models.unmix.fitter import Fitted, Fitter
from sersplat.builtin.models.unmix.matrix import matrix_of
from sersplat.builtin.models.unmix.options import UnmixOptions
from sersplat.plugin import Bools, Evidence, Fit, Floats, Library, Model, Signals, Spectra, State, Training, warn


@dataclass(frozen=True)
class FittedEvidence(Evidence):
    """Carries its fit to `measure`, which then fits again only where another set was called."""

    fitted: Fitted | None = None


class Unmix(Model):
    """Fit the references to each spectrum: probabilities, signals and unknowns, with no training."""

    Options = UnmixOptions
    options: UnmixOptions
    fitter: Fitter
    crosstalk: Crosstalk | None

    def fit(self, training: Training) -> None:
        library = _with(training.references, *training.alternatives.map(training.view).parts)
        standards, validation = (
            known and replace(known, spectra=training.view(known.spectra))
            for known in (training.standards, training.validation)
        )
        self.fitter = Fitter(library, self.options)
        if standards and (matrix := matrix_of(standards, self.fitter)):
            self.fitter = Fitter(_with(library, matrix), self.options)
        if flat := [library.substances[k] for k in np.flatnonzero(self.fitter.prepared.sizes[self.fitter.main] == 0)]:
            warn(f"{', '.join(flat[:5])}: the references have no bands beyond the blank's, so these cannot be found")
        self.crosstalk = Crosstalk.fit(self.fitter, standards or validation)

    def state(self) -> State:
        """The references as they were seen, and not what is derived from them."""
        library = self.fitter.library
        tensors: dict[str, Floats] = {}
        for place, part in enumerate(library.parts):
            tensors |= {f"intensities{place}": part.intensities, f"shifts{place}": part.shifts}
            if "form" in part.metadata:
                tensors[f"form{place}"] = part.metadata["form"]
        stored: dict[str, Any] = {"substances": library.substances, "names": [part.names for part in library.parts]}
        return State(stored, tensors | (vars(self.crosstalk) if self.crosstalk else {}))

    def restore(self, state: State) -> None:
        stored, tensors = state.json, state.tensors
        parts = (
            Spectra(
                tensors[f"intensities{i}"],
                tensors[f"shifts{i}"],
                names,
                {"form": tensors[f"form{i}"]} if f"form{i}" in tensors else {},
            )
            for i, names in enumerate(stored["names"])
        )
        self.fitter = Fitter(Library(*parts).ordered(stored["substances"]), self.options)
        self.crosstalk = Crosstalk(tensors["scatter"], tensors["leverage"]) if "scatter" in tensors else None

    def predict(self, spectra: Spectra) -> Evidence:
        fitted = self.fitter.fit(spectra)
        if self.crosstalk:
            fitted = self.crosstalk.applied(fitted)
        names, rivals = self.fitter.library.substances, np.full(len(spectra), "", dtype=object)
        for row, pairs in fitted.rivals.items():
            rivals[row] = "; ".join(sorted(" or ".join(sorted(names[k] for k in pair)) for pair in pairs))
        flags = {"unknown": fitted.unknown, "ambiguous": rivals != "", "crowded": fitted.crowded}
        flags |= {"no_signal": ~fitted.has_signal, "out_of_range": ~fitted.searched}
        return FittedEvidence(
            fitted.probability,
            flags=flags,
            notes={"leftover_bands": _bands(fitted), "confused_with": rivals},
            fitted=fitted,
        )

    def measure(self, spectra: Spectra, evidence: Evidence, present: Bools) -> Signals:
        fitted = evidence.fitted if isinstance(evidence, FittedEvidence) else None
        fitted = fitted or self.fitter.fit(spectra, present)
        if len(rows := np.flatnonzero((fitted.present != present).any(axis=1))):
            again = self.fitter.fit(spectra[rows], present[rows])
            fitted = _replaced(fitted, rows, self.crosstalk.applied(again) if self.crosstalk else again)
        names, resembles = np.array(self.fitter.library.substances), np.full(len(spectra), "", dtype=object)
        for row in np.flatnonzero(fitted.resembled.any(axis=1)):
            alike = np.flatnonzero(fitted.resembled[row])
            resembles[row] = "; ".join(names[alike[np.argsort(-fitted.share[row, alike])]])
        notes = {"leftover_bands": _bands(fitted), "resembles": resembles}
        return Signals(
            present,
            fitted.signal,
            fitted.error,
            fitted.limit,
            fitted.blank if self.fitter.has_blank else None,
            fitted.share,
            fitted.share_limit,
            fitted.unexplained,
            {"unknown": fitted.unknown},
            notes
            | {
                "shift": fitted.shift.astype(float).round(1) + 0.0,
                "broadening": fitted.broadening.astype(float).round() + 0.0,
            },
        )

    def decompose(self, spectra: Spectra, present: Bools) -> list[Fit]:
        return [decompose(self.fitter, spectra[row], called) for row, called in enumerate(present)]


def _with(library: Library, *more: Spectra) -> Library:
    return Library(*library.parts, *more).ordered(library.substances) if more else library


def _bands(fitted: Fitted) -> NDArray[Any]:
    bands = np.full(len(fitted.unknown), "", dtype=object)
    for row, shifts in fitted.bands.items():
        bands[row] = ";".join(f"{shift:.0f}" for shift in shifts)
    return bands


def _replaced(fitted: Fitted, rows: NDArray[np.intp], again: Fitted) -> Fitted:
    changes: dict[str, Any] = {}
    for name in (field.name for field in fields(fitted)):
        whole, some = getattr(fitted, name), getattr(again, name)
        changes[name] = whole.copy()
        if isinstance(whole, dict):
            changes[name] |= {int(rows[row]): value for row, value in some.items()}
        else:
            changes[name][rows] = some
    return Fitted(**changes)
