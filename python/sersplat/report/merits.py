"""A validation as tables, for the terminal and the report."""

import math

from sersplat.data.validation import Effect, Performance, Validation
from sersplat.report.wording import Table, counted, listed, number, plain

APPROACHES = {
    "response_curve": "response curve",
    "linear_regression": "linear regression",
    "kernel_regression": "kernel regression",
    "competition": "surface competition",
}


def headline(validation: Validation) -> str:
    usable = sum(bool(figures.working_range) for figures in validation.substances.values())
    total = counted(len(validation.method.substances), "substance")
    if not (validation.substances and validation.held_out):
        return "No amounts could be validated"
    standards = counted(len(validation.held_out.standards), "standard")
    return f"Cross-validated on {standards}: {usable:,} of {total} can be quantified"


def cautions(validation: Validation) -> list[str]:
    """What to know before signing, gravest first."""
    said = [f"Suspect, and given no weight: {plain(suspect)}." for suspect in validation.suspects]
    for name, figures in validation.substances.items():
        name = plain(name)
        if not figures.usable:
            said.append(f"{name} gets no amounts: its calibration does no better than the standards' mean.")
        elif figures.r2 <= 0:
            said.append(f"{name} is only roughly estimated: its amounts scatter more than its standards differ.")
        elif not figures.working_range:
            said.append(f"{name} has no working range: its limit of quantitation lies above the top standard.")
    if names := [plain(name) for name in validation.unvalidated]:
        why = "give standards, or references with amounts, at three or more levels"
        if validation.quantifier and validation.quantifier != validation.method.plan.quantifier.choice.name:
            why = f"{plain(validation.quantifier)} gives amounts of its own, which only check samples can judge"
        said.append(f"Not validated: {listed(names, 8)} ({why}).")
    return said


def summary_table(validation: Validation, most: int) -> Table:
    rows = [
        [
            plain(name),
            plain(figures.unit),
            "–".join(map(number, figures.working_range)) if figures.working_range else "none",
            number(figures.rmse, 2),
            _fixed(figures.r2, 3),
            _effect(figures.bias),
            number(figures.repeatability, 2),
            number(figures.detection_limit, 2),
            number(figures.quantitation_limit, 2),
            _leader(validation, figures) if figures.usable else "no amounts",
        ]
        for name, figures in list(validation.substances.items())[:most]
    ]
    header = ["substance", "unit", "working range", "RMSECV", "R²", "bias", "repeatability", "LOD", "LOQ", "mainly by"]
    more = len(validation.substances) - most
    return Table("", header, rows, tuple(header[2:-1]), f"{more:,} more are not listed." if more > 0 else "")


def level_table(figures: Performance) -> Table:
    rows = [
        [
            number(level.lowest) + (f"–{number(level.highest)}" if level.highest > level.lowest else ""),
            f"{level.standards:,}",
            number(level.true),
            number(level.found if level.true or abs(level.found) > 0.01 * figures.rmse else 0),
            f"{level.recovery:.1%}" if level.true else "",
            number(level.deviation, 2),
            f"{level.deviation / level.true:.1%}" if level.true and level.standards > 1 else "",
        ]
        for level in figures.levels
    ]
    header = ["level", "n", "true", "found", "recovery", "SD", "RSD"]
    return Table("Recovery and precision by level", header, rows, tuple(header))


def approach_table(validation: Validation, figures: Performance) -> Table:
    held, place = validation.held_out, figures.place
    assert held
    rows = [
        [
            plain(APPROACHES.get(name, name)) + (f": {plain(form)}" if form else ""),
            number(error, 2),
            f"{weights[place]:.0%}",
        ]
        for name, weights in held.weights.items()
        for form in [held.forms[name][place] if name in held.forms else ""]
        if not math.isnan(error := held.errors[name][place] if name in held.errors else figures.rmse)
    ]
    rows += [["the blend of these", number(figures.rmse, 2), ""]] * (len(rows) > 1)
    rows += [["answering the standards' mean", number(figures.spread, 2), ""]] * bool(figures.spread)
    return Table("What was tried, and what is used", ["approach", "RMSECV", "weight"], rows, ("RMSECV", "weight"))


def linearity(figures: Performance) -> str:
    if math.isnan(figures.slope.value):
        return ""
    slope = f"{figures.slope.value:.3f} ± {figures.slope.margin:.3f}"
    return f"Found against true: slope {slope}, intercept {_effect(figures.intercept)}."


def cross_talk_table(validation: Validation, most: int) -> Table:
    shown = {name: figures for name, figures in list(validation.substances.items())[:most] if figures.usable}
    rows = [
        [plain(name), *(_talk(figures.cross_talk.get(other)) for other in shown)] for name, figures in shown.items()
    ]
    header = ["error in", *(f"from {plain(name)}" for name in shown)]
    note = (
        "The error that one unit of another substance adds, in per cent of a unit, with its 95% confidence interval. "
        "A star marks an interval that excludes zero; one in twenty does so by chance."
    )
    return Table("Cross-talk", header, rows if any(any(row[1:]) for row in rows) else [], tuple(header[1:]), note)


def _leader(validation: Validation, figures: Performance) -> str:
    weights = validation.held_out.weights if validation.held_out else {}
    name = max(weights, key=lambda name: weights[name][figures.place], default=validation.quantifier)
    return plain(APPROACHES.get(name, name))


def _effect(effect: Effect) -> str:
    if math.isnan(effect.value):
        return ""
    if 1e-4 <= effect.margin < 1e5:
        decimals = max(1 - math.floor(math.log10(effect.margin)), 0)
        return f"{effect.value:+z.{decimals}f} ± {effect.margin:.{decimals}f}"
    return f"{effect.value:+.2g} ± {effect.margin:.2g}"


def _talk(effect: Effect | None) -> str:
    if not effect or math.isnan(effect.value):
        return ""
    return f"{'* ' * effect.significant}{effect.value:+z.1%} ± {effect.margin:.1%}"


def _fixed(value: float, decimals: int) -> str:
    return "" if math.isnan(value) else f"{value:.{decimals}f}"
