"""The plugin `calibration`: from signals to amounts, by what the references or the standards say of theirs."""

from __future__ import annotations

import numpy as np
from pydantic import Field

from sersplat import plugin
from sersplat.builtin.quantifiers.calibration.curves import Curve, Curves
from sersplat.builtin.quantifiers.calibration.fractions import Fractions
from sersplat.builtin.quantifiers.calibration.internal import InternalStandard
from sersplat.plugin import (
    FRACTION,
    Amounts,
    Bools,
    Floats,
    InputError,
    Library,
    Mixtures,
    Quantifier,
    Signals,
    Spectra,
    State,
    Training,
    UsageError,
    unit_factor,
    warn,
)

CONSTANT_SUM = 0.02  # the spread of the standards' totals that rounding can account for
QUANTIFIABLE = 10  # standard errors: the usual limit of quantitation


class Calibration(Quantifier):
    """Response curves or fractions from the fitted signals, with an internal standard if one is named."""

    class Options(plugin.Options):
        internal_standard: str | None = Field(
            None,
            coerce_numbers_to_str=True,
            description="A substance, `blank` or a band's shift that scales all amounts.",
        )
        internal_amount: float | None = Field(
            None, gt=0, description="How much of that substance each sample holds. Default: as much as the calibrants."
        )
        fractions: bool | None = Field(
            None, description="Whether amounts sum to a constant. Default: if the standards' do, and they have no unit."
        )

    options: Options
    rule: Curves | Fractions | None
    substances: list[str]
    units: list[str]
    level: float
    """The internal standard's signal at the scale to which the calibrants were brought."""

    @property
    def internal(self) -> InternalStandard | None:
        name = self.options.internal_standard
        return InternalStandard(name, self.substances) if name and not isinstance(self.rule, Fractions) else None

    def fit(self, training: Training) -> None:
        self.substances, self.rule, self.level = training.substances, None, 1.0
        if self.internal and self.internal.substance == -1 and not (training.library.labels < 0).any():
            raise UsageError("calibration.internal_standard is the blank, and the library has none: add a `blank`")
        if training.standards:
            self._fit_standards(training, training.standards)
        elif self.options.fractions:
            raise UsageError("calibration.fractions needs known mixtures: give --standards and --amounts")
        else:
            self._fit_references(training)

    def _fit_references(self, training: Training) -> None:
        library, internal = training.library, self.internal
        amounts, self.units = _stated_amounts(library)
        if np.isnan(amounts).all():
            if internal:
                raise UsageError(
                    "calibration.internal_standard needs amounts: give the references some, or give standards"
                )
            return
        signals = _strengths(training, amounts > 0)
        if internal and internal.substance is None:
            heights = np.concatenate([internal.band_signal(part)[0] for part in training.references.parts])
            self.level = _typical(heights[amounts > 0], internal, "reference")
            signals = signals * self.level / heights
        table = np.tile(Curve(), (len(self.units), 1))
        for place in np.unique(library.labels[(amounts > 0) & (library.labels >= 0)]):
            table[place] = Curve.fit(amounts[library.labels == place], signals[library.labels == place])
        if internal and (amount := self.options.internal_amount):
            self.level = amount * _slope(table, internal)
        self.rule = Curves(table)

    def _fit_standards(self, training: Training, standards: Mixtures) -> None:
        amounts, options, internal = standards.amounts, self.options, self.internal
        if not (fitted := training.measure(standards.spectra)):
            return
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
            estimated = bool(np.any(training.library.metadata.get("estimated", False)))
            self.rule = Fractions.fit(amounts[filled], np.nan_to_num(fitted.signal[filled]), estimated)
            self.units = [unit if held else "" for held in used]
            return

        gain: Floats = np.ones(len(amounts))
        if internal:
            signal, amount = internal.signal(training.view(standards.spectra), fitted)[0], 1.0
            # Where the table says how much of it each standard held, that may vary.
            if internal.substance not in (None, -1) and (held := amounts[:, internal.substance]).any():
                amount = options.internal_amount or float(np.median(held[held > 0]))
                signal = signal / np.where(held > 0, held, np.nan)
            elif options.internal_amount:
                raise UsageError(
                    f"calibration.internal_amount needs a column for {internal.name!r} in the standards' amounts"
                )
            typical = _typical(signal[filled], internal, "standard")
            gain, self.level = signal / typical, typical * amount
        columns = zip(amounts.T, fitted.signal.T / gain, fitted.error.T / gain, strict=True)
        self.rule = Curves(np.array([Curve.fit(*column) for column in columns]))
        self.units = [standards.unit if held else "" for held in used]

    def quantify(self, spectra: Spectra, present: Bools, signals: Signals | None) -> Amounts | None:
        if not self.rule or not signals:
            return None
        signal, error, limit, internal = signals.signal, signals.error, signals.limit, self.internal
        flags = {"below_loq": signal < QUANTIFIABLE * error}
        withheld = np.zeros(len(spectra), bool)
        if internal:
            own, relative_error = internal.signal(spectra, signals)
            gain = (own / self.level)[:, None]
            signal, error, limit = signal / gain, np.hypot(error, signal * relative_error[:, None]) / gain, limit / gain
            if (withheld := np.isnan(own) & ~np.isnan(signals.error).all(axis=1)).any():
                warn(f"amounts are withheld where the internal standard ({internal.name}) is not found")
        found = self.rule.amounts(np.where(np.isnan(error), np.nan, signal), error, limit, present)
        amount, low = (np.where(present | np.isnan(values), values, 0.0) for values in found[:2])
        flags = {name: mask & present & ~np.isnan(amount) for name, mask in (found.flags | flags).items()}
        closed = isinstance(self.rule, Fractions)
        flags["amounts_withheld"] = withheld
        return Amounts(amount, low, found.high, found.limit, self.units, closed or bool(internal), closed, flags)

    def state(self) -> State:
        if not self.rule:
            return State()
        stored = {"substances": self.substances, "units": self.units, "level": self.level}
        return State(stored | {"fractions": isinstance(self.rule, Fractions)}, {"table": self.rule.table})

    def restore(self, state: State) -> None:
        self.rule = None
        if stored := state.json:
            self.rule = (Fractions if stored["fractions"] else Curves)(state.tensors["table"])
            self.substances, self.units, self.level = stored["substances"], stored["units"], stored["level"]


def _strengths(training: Training, wanted: Bools) -> Floats:
    """Each reference as a multiple of its substance's mean, which a lone one is itself."""
    library = training.library
    labels, strengths = library.labels, np.ones(len(library.labels))
    wanted = wanted & (np.bincount(labels + 1)[labels + 1] > 1)
    ends = np.cumsum([len(part) for part in library.parts])
    for part, end in zip(library.parts, ends, strict=True):
        rows = np.flatnonzero(wanted[end - len(part) : end])
        for some in np.array_split(rows, 1 + len(rows) // 256) if len(rows) else ():
            own = labels[end - len(part) + some]
            if signals := training.measure(part[some], own[:, None] == np.arange(len(library.substances))):
                strengths[end - len(part) + some] = signals.signal[np.arange(len(some)), own]
    # The signals are multiples of the mean, so theirs is 1, whatever a fit with all its freedom makes of them.
    return strengths / (np.bincount(labels + 1, strengths) / np.bincount(labels + 1).clip(1))[labels + 1]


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
    for row, (place, unit) in enumerate(zip(library.labels, library.metadata.get("unit", ()), strict=False)):
        if amounts[row] > 0 and isinstance(unit, str) and unit.strip():
            units[place] = units[place] or unit.strip()
            if (factor := unit_factor(unit, units[place])) is None:
                name = library.substances[place]
                raise InputError(f"the references of {name!r} are in {units[place]} and in {unit}: use one unit")
            amounts[row] *= factor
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
        raise UsageError("calibration.internal_amount needs an internal standard whose references state their amount")
    return float(table[internal.substance, 0])
