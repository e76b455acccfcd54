"""The plugin `calibration`: from signals to amounts, by what the references or the standards say of theirs."""

from __future__ import annotations

from typing import Any

import numpy as np
from pydantic import Field

from sersplat import plugin
from sersplat.builtin.quantifiers.calibration.curves import Curve, Curves, Estimates
from sersplat.builtin.quantifiers.calibration.forms import APPROACHES, Approach
from sersplat.builtin.quantifiers.calibration.fractions import Fractions
from sersplat.builtin.quantifiers.calibration.internal import InternalStandard
from sersplat.builtin.quantifiers.calibration.learnt import Learnt, testable
from sersplat.builtin.quantifiers.calibration.problem import Problem
from sersplat.builtin.quantifiers.calibration.references import (
    as_standards,
    displaced_blank,
    stated_amounts,
    strengths_of,
)
from sersplat.builtin.quantifiers.calibration.rigid import Rigid
from sersplat.builtin.quantifiers.calibration.series import fitted_series
from sersplat.builtin.quantifiers.calibration.storing import packed, unpacked
from sersplat.builtin.quantifiers.calibration.suspects import swapped
from sersplat.builtin.quantifiers.calibration.views import Grid, Seen
from sersplat.plugin import (
    FRACTION,
    Amounts,
    Bools,
    Floats,
    HeldOut,
    InputError,
    Mixtures,
    Quantifier,
    Signals,
    Spectra,
    State,
    Training,
    UsageError,
    warn,
)

CONSTANT_SUM = 0.01  # the departure of a standard's total that rounding can account for
MOST_NAMED = 5
QUANTIFIABLE = 10  # standard errors: the usual limit of quantitation
ORDINARY = 0.1  # the unexplained share that misfit alone leaves
TAKEN_UP = 0.6  # of the foreign share; measured on sugars and anions, with each left out of the library in turn


class Calibration(Quantifier):
    """Response curves, regression and competition, blended for each substance by cross-validation."""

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
        approaches: tuple[Approach, ...] = Field(
            APPROACHES, min_length=1, description="Those that are tried on the standards. Default: all four."
        )

    options: Options
    rule: Curves | Fractions | None
    """What serves where nothing could be cross-validated."""
    learnt: Learnt | None
    rigid: Rigid | None
    findings: HeldOut | None
    mixed: bool
    """Whether any standard held two substances."""
    substances: list[str]
    units: list[str]
    displaced: Floats | None
    level: float
    """The internal standard's signal at the scale to which the calibrants were brought."""

    @property
    def internal(self) -> InternalStandard | None:
        name = self.options.internal_standard
        if not name or isinstance(self.rule, Fractions):
            return None
        return InternalStandard(name, self.substances, self.displaced)

    def fit(self, training: Training) -> None:
        self.substances, self.rule, self.level = training.substances, None, 1.0
        self.learnt, self.rigid, self.findings, self.mixed = None, None, None, False
        self.displaced = None
        if self.internal and self.internal.substance == -1:
            if not (training.library.labels < 0).any():
                raise UsageError("calibration.internal_standard is the blank, and the library has none: add a `blank`")
            self.displaced = displaced_blank(training)
        if training.standards:
            self._fit_standards(training, training.standards)
        elif self.options.fractions:
            raise UsageError("calibration.fractions needs known mixtures: give --standards and --amounts")
        else:
            self._fit_references(training)

    def _fit_references(self, training: Training) -> None:
        library, internal = training.library, self.internal
        amounts, self.units = stated_amounts(library)
        if np.isnan(amounts).all():
            if internal:
                raise UsageError(
                    "calibration.internal_standard needs amounts: give the references some, or give standards"
                )
            return
        signals = strengths_of(training, amounts > 0)
        if internal and internal.substance is None:
            heights = np.concatenate([internal.band_signal(part)[0] for part in training.references.parts])
            self.level = internal.typical(heights[amounts > 0], "reference")
            signals = signals * self.level / heights
        self.rule, self.findings = fitted_series(library, amounts, signals, self.units)
        self.rigid = Rigid.of(training.references, ~np.isnan(self.rule.table[:, 0]))
        if self.findings:
            _warn_of(self.findings, self.substances)
        if internal and (amount := self.options.internal_amount):
            self.level = amount * internal.slope(self.rule.table)

    def _fit_standards(self, training: Training, standards: Mixtures) -> None:
        amounts, options = standards.amounts, self.options
        spectra = training.view(standards.spectra)
        fitted = training.measure(standards.spectra) or _no_signals(np.ones(amounts.shape, bool))
        used, totals = np.any(amounts, axis=0), amounts.sum(axis=1)
        filled, unit, total = totals > 0, standards.unit, 0.0
        if not used.any():
            raise InputError("every amount of the standards is 0: give some that hold the substances")
        self.mixed = bool((amounts > 0).sum(axis=1).max() > 1)
        usual = float(np.median(totals[filled]))
        # One mistyped amount does not stop the others from being parts of a whole.
        closed = self.mixed and np.quantile(np.abs(totals[filled] / usual - 1), 0.8) <= CONSTANT_SUM
        if options.fractions or (
            options.fractions is None and closed and not self.internal and unit in ("", "%", FRACTION)
        ):
            total = float(f"{usual:.3g}")
            unit = unit or {1.0: FRACTION, 100.0: "%"}.get(float(f"{total:.2g}"), f"parts of {total:g}")
        self.units = [unit if held else "" for held in used]
        gain: Floats = np.ones(len(amounts))
        if internal := None if total else self.internal:
            gain, self.level = internal.gains(spectra, fitted, amounts, options.internal_amount)

        grid = Grid.of(spectra)
        seen, whole = _seen(grid, spectra, fitted, gain, used)
        estimated = bool(np.any(training.library.metadata.get("estimated", False)))
        # Sorted, so that the standards' order changes nothing.
        rows = np.lexsort([seen.cells.sum(axis=1), *amounts.T[::-1]])
        rows = rows[(whole & (filled | (not total)))[rows]]
        # An internal standard has put the standards on a scale that the references do not share.
        references = (
            as_standards(training.references, grid, used, unit, total) if grid and not (estimated or internal) else None
        )
        problem = Problem(seen, amounts[:, used], total, estimated, options.approaches, references)[rows]
        if pair := swapped(problem):
            one, other = (self.substances[place] for place in np.flatnonzero(used)[list(pair)])
            raise InputError(
                f"in the standards, the signal of {one!r} follows the amounts given for {other!r}, and the other way "
                "round: swap those two columns, or the names of their references"
            )
        sound = filled.copy() if total else np.ones(len(amounts), bool)
        if testable(problem).any():
            names = [spectra.names[row] for row in rows]
            self.learnt, found = Learnt.fit(problem, fitted.present[rows][:, used], names, unit)
            self.findings = found.placed(np.argsort(rows), used)
            sound[rows] = ~found.suspect.any(axis=1)
            _warn_of(self.findings, self.substances)

        signal, error = (values[sound] / gain[sound, None] for values in (fitted.signal, fitted.error))
        tested = ~np.isnan(self.findings.predicted).all(axis=0) if self.findings else np.zeros(len(used), bool)
        lost = used & ~tested & ~((signal > 2 * error) & (amounts[sound] > 0)).any(axis=0)
        for place in np.flatnonzero(lost & ~np.isnan(signal).all(axis=0)):
            name = self.substances[place]
            warn(f"{name} gets no amounts: it is not found in any standard said to hold it. Check its reference")
        if total:
            self.rule = Fractions.fit(amounts[sound], np.nan_to_num(signal), estimated)
        else:
            columns = zip((amounts[sound] * ~lost).T, signal.T, error.T, strict=True)
            self.rule = Curves(np.array([Curve.fit(*column) for column in columns]))

    def quantify(self, spectra: Spectra, present: Bools, signals: Signals | None) -> Amounts | None:
        if not self.rule or not (signals or self.learnt):
            return None
        signals, internal = signals or _no_signals(present), self.internal
        gain: Floats = np.ones(len(spectra))
        error, withheld = np.hypot(signals.error, _interference(signals)), np.zeros(len(spectra), bool)
        weak = signals.signal < QUANTIFIABLE * signals.error
        if internal:
            own, relative_error = internal.signal(spectra, signals)
            gain, error = own / self.level, np.hypot(error, signals.signal * relative_error[:, None])
            if (withheld := np.isnan(own) & ~np.isnan(signals.error).all(axis=1)).any():
                warn(f"amounts are withheld where the internal standard ({internal.name}) is not found")
        signal = self.rigid.signal(spectra, signals) if self.rigid else signals.signal
        signal = np.where(np.isnan(error), np.nan, signal)
        signal, error, limit = (values / gain[:, None] for values in (signal, error, signals.limit))
        found = self.rule.amounts(signal, error, limit, present)
        amount, low = (np.where(present | np.isnan(values), values, 0.0) for values in found[:2])
        found = Estimates(amount, low, found.high, found.limit, found.flags | {"below_loq": weak})
        if self.learnt and self.findings:
            used = np.any(self.findings.true, axis=0)
            learnt = self.learnt.amounts(*_seen(self.learnt.grid, spectra, signals, gain, used), present[:, used])
            found = self._preferring(learnt, found, present)

        counted = ~np.isnan(found.amount)
        given = counted & (present | (found.low > 0))
        flags = {name: mask & given if mask.ndim > 1 else mask for name, mask in found.flags.items()}
        flags |= {"competition": found.flags.get("competition", False) & counted, "inferred": given & ~present}
        flags["amounts_withheld"] = withheld
        closed = isinstance(self.rule, Fractions)
        return Amounts(*found[:4], self.units, closed or bool(internal), closed, flags)

    def _preferring(self, learnt: Estimates, plain: Estimates, present: Bools) -> Estimates:
        """The cross-validated amounts, wherever the standards could test them."""
        assert self.findings
        used = np.any(self.findings.true, axis=0)
        tested = np.tile(~np.isnan(self.findings.predicted).all(axis=0), (len(present), 1))
        if not self.mixed:
            # Standards of one substance each show nothing of what another does to it.
            tested &= (present.sum(axis=1, keepdims=True) == present) | self.findings.refused

        def chosen(own: Any, other: Any) -> Any:
            values = np.array(np.broadcast_to(other, present.shape))
            values[:, used] = np.where(tested[:, used], own, values[:, used])
            return values

        flags = {name: mask for name, mask in learnt.flags.items() if mask.ndim == 1}
        flags |= {name: chosen(learnt.flags.get(name, False), mask) for name, mask in plain.flags.items()}
        amount, low, high, limit = map(chosen, learnt[:4], plain[:4])
        return Estimates(amount, low, high, limit, flags)

    def held_out(self) -> HeldOut | None:
        return self.findings

    def state(self) -> State:
        if not self.rule:
            return State()
        tensors = {"table": self.rule.table}
        stored = {"substances": self.substances, "units": self.units, "level": self.level, "mixed": self.mixed}
        stored |= {name: packed(vars(self)[name], tensors) for name in ("learnt", "findings", "rigid", "displaced")}
        return State(stored | {"fractions": isinstance(self.rule, Fractions)}, tensors)

    def restore(self, state: State) -> None:
        self.rule = self.learnt = self.rigid = self.displaced = self.findings = None
        if stored := state.json:
            self.rule = (Fractions if stored["fractions"] else Curves)(state.tensors["table"])
            self.substances, self.units, self.level = stored["substances"], stored["units"], stored["level"]
            self.mixed = stored["mixed"]
            records = [stored["learnt"], stored["findings"], stored.get("rigid"), stored.get("displaced")]
            self.learnt, self.findings, self.rigid, self.displaced = unpacked(records, state.tensors)


def _no_signals(present: Bools) -> Signals:
    """For a method in which no stage fits the spectra."""
    return Signals(present, *np.full((3, *present.shape), np.nan))


def _interference(signals: Signals) -> Floats | float:
    """The standard error that foreign bands add to a signal, of which a fit takes up some unseen."""
    if signals.unexplained is None or signals.share is None:
        return 0.0
    foreign = np.sqrt((np.square(signals.unexplained[:, None]) - ORDINARY**2).clip(0))
    return np.nan_to_num(TAKEN_UP * foreign * signals.signal * signals.present / np.sqrt(signals.share.clip(0.01)))


def _seen(grid: Grid | None, spectra: Spectra, signals: Signals, gain: Floats, used: Bools) -> tuple[Seen, Bools]:
    """At the internal standard's scale, and which spectra cover the grid."""
    cells, whole = grid.binned(spectra) if grid else (np.zeros((len(spectra), 0)), np.ones(len(spectra), bool))
    blank = np.zeros(len(spectra)) if signals.blank is None else np.nan_to_num(signals.blank) / gain
    signal, error = (values[:, used] / gain[:, None] for values in (signals.signal, signals.error))
    seen = Seen(grid, np.nan_to_num(cells / gain[:, None]), np.where(np.isnan(error), np.nan, signal), error, blank)
    return seen, whole & ~np.isnan(gain)


def _warn_of(findings: HeldOut, substances: list[str]) -> None:
    for place in np.flatnonzero(findings.refused):
        warn(f"{substances[place]} gets no amounts: its calibration does no better than the standards' mean")
    if len(suspects := findings.suspects(substances)):
        more = f"; and {len(suspects) - MOST_NAMED} more" if len(suspects) > MOST_NAMED else ""
        warn(f"suspect standards are given no weight. Check them: {'; '.join(suspects[:MOST_NAMED])}{more}")
