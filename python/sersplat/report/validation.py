"""The report of a validation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.data.held_out import HeldOut
from sersplat.data.spectra import Floats
from sersplat.data.validation import Performance, Validation
from sersplat.report import charts, merits, page, wording
from sersplat.report.charts import Chart, axis, label
from sersplat.report.provenance import provenance
from sersplat.report.tally import count_simulated
from sersplat.report.wording import Table, number, plain

MOST_SUBSTANCES = 40
MOST_CROSSED = 10
MOST_POINTS = 1500
MOST_STANDARDS = 300
HEIGHT = 290


def save_validation(validation: Validation, path: Path, inputs: Sequence[Path] = (), command: str = "") -> None:
    page.check_report(path, inputs)
    method, held = validation.method, validation.held_out
    standards = method.recipe.standards if method.recipe else None
    html = page.render(
        "validation.html",
        headline=merits.headline(validation),
        simulated=standards and wording.simulation_notice(count_simulated(standards.spectra), len(standards)),
        quantifier=validation.quantifier,
        cautions=merits.cautions(validation),
        warnings=[text for text in method.notices if "no amounts" not in text and not text.startswith("suspect")],
        summary=merits.summary_table(validation, 1000),
        cross_talk=merits.cross_talk_table(validation, MOST_CROSSED),
        sections=[_section(validation, held, name) for name in list(validation.substances)[:MOST_SUBSTANCES] if held],
        standards=held and _standard_table(validation, held),
        provenance=provenance(inputs, command, method),
    )
    page.write_page(path, inputs, html)


def _section(validation: Validation, held: HeldOut, name: str) -> dict[str, Any]:
    figures = validation.substances[name]
    plots = _Plots(held, figures)
    drawn = [("Cross-validated against true", plots.parity()), ("Errors, and the 95% interval", plots.errors())]
    if curve := plots.curve():
        idle = "response_curve" in held.weights and not held.weights["response_curve"][figures.place]
        drawn.insert(0, ("Response curve (not used)" if idle else "Response curve and residuals", curve))
    return {
        "name": name,
        "figures": figures,
        "charts": drawn,
        "equation": held.equations[figures.place] if held.equations and curve else "",
        "linearity": merits.linearity(figures),
        "levels": merits.level_table(figures),
        "approaches": merits.approach_table(validation, figures),
    }


class _Plots:
    """One substance's standards, sorted by their amount. Of very many, every suspect and an even spread are drawn."""

    def __init__(self, held: HeldOut, figures: Performance) -> None:
        self._held, self._figures, place = held, figures, figures.place
        suspect, rows = np.any(held.suspect, axis=1), np.flatnonzero(np.isfinite(held.predicted[:, place]))
        rows = rows[np.argsort(held.true[rows, place], kind="stable")]
        # A slipped decimal point would squeeze the others into a corner. The summary names it.
        rows = rows[held.true[rows, place] <= 2 * held.true[rows, place][~suspect[rows]].max()]
        self._rows = rows[suspect[rows] | (np.arange(len(rows)) % -(-len(rows) // MOST_POINTS) == 0)]
        self._suspect = suspect[self._rows]
        self._true, self._found = held.true[self._rows, place], held.predicted[self._rows, place]
        self._unit = figures.unit and f" ({figures.unit})"

    def curve(self) -> Chart | None:
        held, place = self._held, self._figures.place
        if held.signal is None or held.curve is None or np.isnan(held.curve[self._rows, place]).all():
            return None
        signal, expected = held.signal[self._rows, place], held.curve[self._rows, place]
        x, y = self._true[~self._suspect], expected[~self._suspect]
        # Under competition the curve depends on the other substances too, so it is no line against this one.
        dashes = {"mode": "markers", "marker": {"symbol": "line-ew-open", "color": charts.INK}}
        smooth = (np.diff(y) >= -1e-9 * np.ptp(y)).all()
        traces = [_line("curve", x, y, charts.INK) | ({} if smooth else dashes), *self._points(signal)]
        traces += self._points(signal - expected, yaxis="y2")
        return self._chart(
            traces, axis("signal", domain=[0.36, 1]), anchor="y2", yaxis2=axis("residual", domain=[0, 0.28], nticks=4)
        )

    def parity(self) -> Chart:
        ends = np.array([0, self._true[~self._suspect].max()])
        traces = [_line("ideal", ends, ends, charts.GREY), *self._points(self._found)]
        return self._chart(traces, axis(f"found{self._unit}"))

    def errors(self) -> Chart:
        amounts, half, _ = self._figures.errors.T
        band = _line("95% interval", np.r_[amounts, amounts[::-1]], np.r_[half, -half[::-1]], "rgba(0,0,0,0)")
        traces = [band | {"fill": "toself", "fillcolor": "#e6e9ed"}, *self._points(self._found - self._true)]
        return self._chart(traces, axis(f"found − true{self._unit}"))

    def _points(self, y: Floats, **more: Any) -> list[Chart]:
        kinds = (~self._suspect, "standard", charts.COLOURS[0], "circle"), (self._suspect, "suspect", charts.ALARM, "x")
        return [
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": self._true[some].tolist(),
                "y": y[some].tolist(),
                "text": [label(self._held.standards[row]) for row in self._rows[some]],
                "marker": {"color": colour, "size": 6, "opacity": 0.7, "symbol": symbol},
                "showlegend": name == "suspect" and not more,
                **more,
            }
            for some, name, colour, symbol in kinds
            if some.any()
        ]

    def _chart(self, traces: list[Chart], yaxis: Chart, anchor: str = "y", **more: Any) -> Chart:
        xaxis = axis(f"true{self._unit}", anchor=anchor)
        return charts.chart(traces, HEIGHT, xaxis=xaxis, yaxis=yaxis, showlegend=bool(self._suspect.any()), **more)


def _line(name: str, x: Floats, y: Floats, colour: str) -> Chart:
    style = {"line": {"color": colour, "width": 1.2}, "showlegend": False, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "name": name, "x": x.tolist(), "y": y.tolist(), **style}


def _standard_table(validation: Validation, held: HeldOut) -> Table:
    shown = dict(list(validation.substances.items())[:MOST_CROSSED])
    suspect = np.any(held.suspect, axis=1)
    rows = [
        [
            plain(held.standards[row]),
            *(_pair(held.true[row, each.place], held.predicted[row, each.place]) for each in shown.values()),
            "suspect" * bool(suspect[row]),
        ]
        for row in np.argsort(~suspect, kind="stable")[:MOST_STANDARDS]
    ]
    header = ["standard", *(f"{plain(name)}: true, found" for name in shown), "remark"]
    more = len(held.standards) - MOST_STANDARDS
    note = f"{more:,} more are not listed: `method.validate().held_out` has all." if more > 0 else ""
    return Table("Standards", header, rows, tuple(header[1:-1]), note)


def _pair(true: float, found: float) -> str:
    return "" if np.isnan(found) else f"{number(true)}, {number(found)}"
