"""From the fit's signals to amounts, by what the references or the standards say of theirs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from sersplat.builtin.models.unmix.curves import Amounts, Curve, Curves
from sersplat.builtin.models.unmix.fitter import Fitted, Fitter
from sersplat.builtin.models.unmix.fractions import Fractions
from sersplat.builtin.models.unmix.internal import InternalStandard
from sersplat.plugin import FRACTION, Floats, InputError, Library, Mixtures, Spectra, UsageError

CONSTANT_SUM = 0.02  # the spread of the standards' totals that rounding can account for


@dataclass(frozen=True)
class Calibration:
    """`level` is the internal standard's signal at the scale to which the calibrants were brought."""

    rule: Curves | Fractions
    units: list[str]
    internal: InternalStandard | None
    level: float

    @classmethod
    def fit(cls, fitter: Fitter, standards: Mixtures | None) -> Calibration | None:
        """None where nothing states an amount."""
        library, name = fitter.library, fitter.options.internal_standard
        internal = InternalStandard(name, library) if name else None
        if standards:
            return cls._from_standards(fitter, standards, internal)
        if fitter.options.fractions:
            raise UsageError("unmix.fractions needs known mixtures: give --standards and --amounts")
        amounts, units = _stated_amounts(library)
        if np.isnan(amounts).all():
            if internal:
                raise UsageError("unmix.internal_standard needs amounts: give the references some, or give standards")
            return None
        signals, level = fitter.whole.strengths, 1.0
        if internal and internal.substance is None:
            heights = np.concatenate([internal.band_signal(part)[0] for part in library.parts])
            level = _typical(heights[amounts > 0], internal, "reference")
            signals = signals * level / heights
        table = np.tile(Curve(), (len(units), 1))
        for place in np.unique(library.labels[(amounts > 0) & (library.labels >= 0)]):
            table[place] = Curve.fit(amounts[library.labels == place], signals[library.labels == place])
        if internal and (amount := fitter.options.internal_amount):
            level = amount * _slope(table, internal)
        return cls(Curves(table), units, internal, level)

    @classmethod
    def _from_standards(cls, fitter: Fitter, standards: Mixtures, internal: InternalStandard | None) -> Calibration:
        fitted, amounts, options = fitter.fit(standards.spectra), standards.amounts, fitter.options
        used = np.any(amounts, axis=0)
        found = ((fitted.signal > 2 * fitted.error) & (amounts > 0)).any(axis=0)
        if len(lost := np.flatnonzero(used & ~found)):
            name = standards.substances[lost[0]]
            raise InputError(f"{name!r} is not found in any standard said to hold it: check its amounts and reference")
        totals = amounts.sum(axis=1)
        filled = totals > 0
        closed = (amounts > 0).sum(axis=1).max() > 1 and np.ptp(totals[filled]) <= CONSTANT_SUM * totals.max()
        if options.fractions or (
            options.fractions is None and closed and not internal and standards.unit in ("", "%", FRACTION)
        ):
            total = totals[filled].mean()
            unit = standards.unit or {1.0: FRACTION, 100.0: "%"}.get(float(f"{total:.2g}"), f"parts of {total:g}")
            estimated = bool(np.any(fitter.library.metadata.get("estimated", False)))
            rule = Fractions.fit(amounts[filled], fitted.signal[filled], estimated)
            return cls(rule, [unit if held else "" for held in used], None, 1.0)

        gain: Floats = np.ones(len(amounts))
        level = 1.0
        if internal:
            signal, amount = internal.signal(standards.spectra, fitted)[0], 1.0
            # Where the table says how much of it each standard held, that may vary.
            if internal.substance not in (None, -1) and (held := amounts[:, internal.substance]).any():
                amount = options.internal_amount or float(np.median(held[held > 0]))
                signal = signal / np.where(held > 0, held, np.nan)
            elif options.internal_amount:
                raise UsageError(
                    f"unmix.internal_amount needs a column for {internal.name!r} in the standards' amounts"
                )
            typical = _typical(signal[filled], internal, "standard")
            gain, level = signal / typical, typical * amount
        columns = zip(amounts.T, fitted.signal.T / gain, fitted.error.T / gain, strict=True)
        table = np.array([Curve.fit(*column) for column in columns])
        return cls(Curves(table), [standards.unit if held else "" for held in used], internal, level)

    @property
    def relative(self) -> bool:
        return isinstance(self.rule, Fractions) or self.internal is not None

    def amounts(self, spectra: Spectra, fitted: Fitted) -> Amounts:
        """NaN in a spectrum whose internal standard is not found."""
        signal, error, limit = fitted.signal, fitted.error, fitted.limit
        if self.internal:
            own, relative_error = self.internal.signal(spectra, fitted)
            gain = (own / self.level)[:, None]
            signal, error, limit = signal / gain, np.hypot(error, signal * relative_error[:, None]) / gain, limit / gain
        amounts = self.rule.amounts(np.where(np.isnan(error), np.nan, signal), error, limit, fitted.probability > 0.5)
        # What was not found could have been as much as the detection limit.
        return amounts._replace(
            high=np.where(fitted.probability > 0.5, amounts.high, np.fmax(amounts.high, amounts.limit))
        )

    def to_json(self) -> dict[str, Any]:
        return {"fractions": isinstance(self.rule, Fractions), "units": self.units, "level": self.level}

    @classmethod
    def restore(cls, stored: dict[str, Any], table: Floats, fitter: Fitter) -> Calibration:
        name = None if stored["fractions"] else fitter.options.internal_standard
        internal = InternalStandard(name, fitter.library) if name else None
        return cls((Fractions if stored["fractions"] else Curves)(table), stored["units"], internal, stored["level"])


def _stated_amounts(library: Library) -> tuple[Floats, list[str]]:
    """Each reference's amount, and each substance's unit."""
    column = library.metadata.get("amount", np.full(len(library.labels), np.nan))
    try:
        amounts = np.array([np.nan if cell == "" else cell for cell in column.tolist()], dtype=float)
    except ValueError as error:
        raise InputError(f"the library's `amount` must hold plain numbers, with the unit in `unit` ({error})") from None
    if (amounts < 0).any() or np.isinf(amounts).any():
        raise InputError("the library's `amount` holds a negative or infinite number: correct or empty it")
    amounts[library.labels < 0] = np.nan
    units = [""] * len(library.substances)
    for place, unit, amount in zip(library.labels, library.metadata.get("unit", ()), amounts, strict=False):
        if amount > 0 and isinstance(unit, str) and unit.strip():
            if units[place] not in ("", unit.strip()):
                name = library.substances[place]
                raise InputError(f"the references of {name!r} are in {units[place]} and in {unit}: use one unit")
            units[place] = unit.strip()
    return amounts, units


def _typical(signals: Floats, internal: InternalStandard, what: str) -> float:
    if np.isnan(signals).any():
        raise InputError(
            f"the internal standard ({internal.name}) is not found in {np.isnan(signals).sum()} of the {what}s: "
            f"each {what} must hold it. Calibrate on standards that do, or choose another"
        )
    return float(np.median(signals))


def _slope(table: Floats, internal: InternalStandard) -> float:
    if internal.substance in (None, -1) or np.isnan(table[internal.substance, 0]):
        raise UsageError("unmix.internal_amount needs an internal standard whose references state their amount")
    return float(table[internal.substance, 0])
