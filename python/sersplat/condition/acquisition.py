"""The instrument's settings: scaling spectra to those of the calibrants, or saying why that cannot be done."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data import units
from sersplat.data.library import name_key
from sersplat.data.settings import SPELLINGS, spelled
from sersplat.data.spectra import Bools, Floats, Spectra, join_columns
from sersplat.errors import InputError, UsageError

Metadata = Mapping[str, NDArray[Any]]
Assumed = Mapping[str, str | float]

POWER_UNIT = "laser_power_unit"
GAINS = {"exposure": "s", "laser_power": "mW"}
"""The signal is proportional to these, in these units."""
STEPS = ("accumulations", "filter", "exposure_setting")
"""These change the signal by a factor that is not known: accumulations may be summed or averaged."""
PARTS = ("laser", "objective", "grating", "slit", "pinhole", "detector_gain", "instrument")
"""These count only where both sides state them."""
SETTINGS = (*GAINS, *STEPS, *PARTS)
SAME_LASER = 2.0  # nm; one line is written as 785 and as 784.6


@dataclass(frozen=True)
class Acquisition:
    """How the spectra that calibrate amounts were taken.

    Attributes:
        typical: The value of each setting that they state; all spectra are scaled to it.
        conflict: Why they cannot calibrate absolute amounts, if so.
    """

    typical: dict[str, Any] = field(default_factory=dict)
    conflict: str = ""

    @classmethod
    def of(cls, calibrants: Sequence[Spectra]) -> Acquisition:
        metadata = join_columns([part.metadata for part in calibrants], [len(part) for part in calibrants])
        typical: dict[str, Any] = {}
        for key in (*SETTINGS, POWER_UNIT):
            if key in (*GAINS, "laser"):
                if (numbers := positive(metadata, key)) is not None:
                    typical[key] = float(np.nanmedian(numbers))
            elif (texts := _texts(metadata, key)) is not None:
                typical[key] = next(filter(None, texts))
        conflicts = (
            f"the references differ in their {key}, or only some state it: give them one, or scale them to one"
            for key, _, _ in cls(typical)._differences(metadata, sum(map(len, calibrants)))
        )
        return cls(typical, next(conflicts, ""))

    def assuming(self, assumed: Assumed) -> Acquisition:
        """With the settings that the calibrants do not state filled in."""
        given = _parsed(assumed)
        if "laser_power" in self.typical:
            given.pop(POWER_UNIT, None)
        return replace(self, typical=given | self.typical)

    def scaled(self, spectra: Spectra) -> Spectra:
        """As if taken at the typical exposure and power, which their metadata then states."""
        for key in GAINS:
            values = positive(spectra.metadata, key) if key in self.typical else None
            if values is None:
                continue
            rows = self._proportional(spectra.metadata, key) & ~np.isnan(values) & (values != self.typical[key])
            if rows.any():
                gain = np.where(rows, self.typical[key] / values, 1.0).astype(spectra.intensities.dtype)
                stated = spectra.metadata | {key: np.where(rows, self.typical[key], values)}
                spectra = spectra.replace(intensities=spectra.intensities * gain[:, None], metadata=stated)
        return spectra

    def obstacles(self, spectra: Spectra) -> dict[str, Bools]:
        """Each reason to withhold absolute amounts, with the spectra that it holds for."""
        if self.conflict:
            return {self.conflict: np.ones(len(spectra), dtype=bool)}
        return {reason: rows for _, reason, rows in self._differences(spectra.metadata, len(spectra))}

    def _proportional(self, metadata: Metadata, key: str) -> Any:
        """A power in per cent or as a level is a position of a dial, which the light need not follow."""
        if key != "laser_power":
            return True
        unit = _texts(metadata, POWER_UNIT)
        return self.typical.get(POWER_UNIT, "mw") == "mw" and (unit is None or np.isin(unit, ("", "mw")))

    def _differences(self, metadata: Metadata, count: int) -> list[tuple[str, str, Bools]]:
        found = []
        for key in SETTINGS:
            numeric, usual = key in (*GAINS, "laser"), self.typical.get(key)
            values = positive(metadata, key) if numeric else _texts(metadata, key)
            stated = np.zeros(count, bool) if values is None else ~np.isnan(values) if numeric else values != ""
            if key not in PARTS:
                sides = ("samples", "references") if usual is None else ("references", "samples")
                mend = f"add a column {key}, or give --assume {key}=VALUE"
                reason = f"the {sides[0]} state their {key} and the {sides[1]} do not: {mend}"
                found.append((key, reason, stated if usual is None else ~stated))
            if values is not None and usual is not None:
                found.append((key, self._reason(key), stated & self._differ(metadata, key, values)))
        return [difference for difference in found if difference[2].any()]

    def _differ(self, metadata: Metadata, key: str, values: NDArray[Any]) -> Any:
        usual = self.typical[key]
        if key == "laser":
            return np.abs(values - usual) > SAME_LASER
        if key not in GAINS:
            return values != usual
        unit, other_unit = _texts(metadata, POWER_UNIT), np.zeros(len(values), bool)
        if key == "laser_power" and unit is not None and POWER_UNIT in self.typical:
            other_unit = ~np.isin(unit, ("", self.typical[POWER_UNIT]))
        return other_unit | (np.logical_not(self._proportional(metadata, key)) & ~np.isclose(values, usual))

    def _reason(self, key: str) -> str:
        usual = self.typical[key]
        if key == "laser":
            return f"the references were taken at {usual:g} nm and the samples with another laser"
        if key == "laser_power":
            return (
                "the samples' laser power differs from the references', and not both are in mW: "
                "measure them alike, or state the power at the sample in mW"
            )
        if key == "accumulations":
            return (
                f"the samples' accumulations are not the references' {usual}: if they were summed, multiply "
                "the exposure by them; then delete that column"
            )
        return f"the samples' {key} is not the references' ({usual}): measure both alike, or use an internal standard"


def assume(spectra: Spectra, assumed: Assumed) -> Spectra:
    """With these settings wherever a spectrum does not state its own."""
    metadata, given = dict(spectra.metadata), _parsed(assumed)
    for key, value in given.items():
        # A power's unit goes with its number.
        lead = "laser_power" if key == POWER_UNIT else key
        own = _texts(spectra.metadata, lead)
        lacking = np.ones(len(spectra), bool) if own is None else own == ""
        if isinstance(value, str):
            metadata[key] = np.where(lacking, value, np.asarray(metadata.get(key, ""), dtype=object))
        else:
            numbers = positive(metadata, key)
            metadata[key] = np.where(lacking, value, np.nan if numbers is None else numbers)
    return spectra.replace(metadata=metadata)


def _parsed(assumed: Assumed) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in assumed.items():
        if key not in SETTINGS:
            raise UsageError(f"{key!r} cannot be assumed; the settings are: {', '.join(SETTINGS)}")
        if key not in (*GAINS, "laser"):
            settings[key] = _text(key, value)
            continue
        wanted = GAINS.get(key, "nm")
        found = re.fullmatch(r"\s*(\d+\.?\d*(?:[eE][-+]?\d{1,2})?|\.\d+)\s*(\S*)\s*", str(value))
        dial = key == "laser_power" and found and found[2] in ("%", "level")
        scale = found and (1.0 if dial else units.unit_factor(found[2] or wanted, wanted))
        if not found or not scale or not float(found[1]):
            raise UsageError(f"{key} must be a number above 0 with its unit, such as 2.5{wanted}, not {value!r}")
        settings[key] = float(found[1]) * scale
        if key == "laser_power":
            settings[POWER_UNIT] = found[2] if dial else "mw"
    return settings


def _text(key: str, cell: Any) -> str:
    cell = spelled(key, str(cell)) if key in SPELLINGS else cell
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:g}"
    return re.sub(r"(?<=\d)\.0+$", "", name_key(str(cell)))


def _texts(metadata: Metadata, key: str) -> NDArray[Any] | None:
    """A column as text in one spelling, empty where it is not stated; None if no spectrum states it."""
    if key not in metadata:
        return None
    cells = metadata[key].tolist()
    spellings = {cell: _text(key, cell) for cell in set(cells) if cell == cell}
    texts = np.array([spellings.get(cell, "") for cell in cells], dtype=object)
    return texts if any(spellings.values()) else None


def positive(metadata: Metadata, key: str) -> Floats | None:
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
