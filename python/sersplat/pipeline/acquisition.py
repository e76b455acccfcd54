"""Exposure, laser power and laser line: bringing spectra to the scale of the references."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.spectra import Bools, Floats, Spectra, join_columns
from sersplat.errors import InputError

GAINS = ("exposure", "laser_power")
SAME_LASER = 2.0  # nm; one line is written as 785 and as 784.6


@dataclass(frozen=True)
class Acquisition:
    """How the spectra that calibrate amounts were taken.

    Attributes:
        typical: The value of each setting that they state; all spectra are scaled to it.
        varied: The settings whose value differs between them.
        conflict: Why they cannot calibrate absolute amounts, if so.
    """

    typical: dict[str, float] = field(default_factory=dict)
    varied: list[str] = field(default_factory=list)
    conflict: str = ""

    @classmethod
    def of(cls, calibrants: Sequence[Spectra]) -> Acquisition:
        metadata = join_columns([part.metadata for part in calibrants], [len(part) for part in calibrants])
        typical, varied, conflict = {}, [], ""
        for key in (*GAINS, "laser"):
            values = positive(metadata, key)
            if values is None:
                continue
            typical[key] = float(np.nanmedian(values))
            spread = np.nanmax(values) - np.nanmin(values)
            if key == "laser" and spread > SAME_LASER:
                conflict = "the references were taken with different laser lines"
            elif key != "laser" and spread > 0:
                varied.append(key)
                if np.isnan(values).any():
                    conflict = f"the references differ in {key} and some do not state it: fill in that column"
        return cls(typical, varied, conflict)

    def scaled(self, spectra: Spectra) -> Spectra:
        """As if taken at the typical settings, which their metadata then states."""
        for key in GAINS:
            values = positive(spectra.metadata, key) if key in self.typical else None
            if values is not None and (values != self.typical[key]).any():
                gain = np.nan_to_num(self.typical[key] / values, nan=1.0).astype(spectra.intensities.dtype)
                stated = {key: np.where(np.isnan(values), np.nan, self.typical[key])}
                scaled = spectra.intensities * gain[:, None]
                spectra = spectra.replace(intensities=scaled, metadata=spectra.metadata | stated)
        return spectra

    def obstacles(self, spectra: Spectra) -> dict[str, Bools]:
        """Each reason to withhold absolute amounts, with the spectra that it holds for."""
        everyone = np.ones(len(spectra), dtype=bool)
        found = {self.conflict: everyone} if self.conflict else {}
        for key in GAINS:
            values = positive(spectra.metadata, key)
            stated = ~everyone if values is None else ~np.isnan(values)
            if key not in self.typical:
                found[f"the samples state their {key} and the references do not: give those a column {key}"] = stated
            elif key in self.varied:
                found[f"the references differ in {key} and the samples state none: give those a column {key}"] = ~stated
        if "laser" in self.typical and (laser := positive(spectra.metadata, "laser")) is not None:
            reason = f"the references were taken at {self.typical['laser']:g} nm and the samples with another laser"
            found[reason] = np.abs(laser - self.typical["laser"]) > SAME_LASER
        return {reason: rows for reason, rows in found.items() if rows.any()}


def positive(metadata: Mapping[str, NDArray[Any]], key: str) -> Floats | None:
    """A metadata column as positive numbers, NaN where empty; None if no spectrum has one."""
    if key not in metadata:
        return None
    column = metadata[key]
    try:
        values = (
            np.where(column == "", np.nan, column).astype(float) if column.dtype == object else column.astype(float)
        )
    except ValueError as error:
        raise InputError(f"the column {key!r} must hold plain numbers, without units ({error})") from None
    if (values <= 0).any() or np.isinf(values).any():
        raise InputError(f"the column {key!r} must hold numbers above 0: correct or empty the others")
    return None if np.isnan(values).all() else values
