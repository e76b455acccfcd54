"""The report of an evaluation."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sersplat.data.result import Result
from sersplat.evaluation import Evaluation
from sersplat.report import charts, page, scores, wording
from sersplat.report.charts import Chart, axis, label, named_axis
from sersplat.report.provenance import provenance
from sersplat.report.tally import count_simulated

MOST_ROWS = 200
MOST_CLASSES = 30
MOST_PLOTS = 12
MOST_POINTS = 1000


def save_evaluation(evaluation: Evaluation, result: Result, path: Path, inputs: Sequence[Path], command: str) -> None:
    units = dict(zip(result.substances, result.units, strict=True))
    scored = evaluation.amounts
    plotted = [name for name in scores.commonest(evaluation) if name in scored][:MOST_PLOTS]
    html = page.render(
        "evaluation.html",
        headline=scores.headline(evaluation),
        simulated=wording.simulation_notice(count_simulated(result), len(result)),
        confusion=confusion_chart(evaluation),
        by_substance=scores.substance_table(evaluation, MOST_ROWS),
        by_class=scores.class_table(evaluation, MOST_ROWS),
        wrong=scores.wrong_sample_table(evaluation, MOST_ROWS),
        amounts=scores.amount_table(evaluation, MOST_ROWS),
        amount_headline=scores.amount_headline(evaluation),
        verdicts=scores.verdict_table(evaluation, MOST_ROWS),
        amount_charts=[
            (name, amount_chart(evaluation, name, evaluation.unit or units.get(name, ""))) for name in plotted
        ],
        thinned=MOST_POINTS if len(result) > MOST_POINTS else 0,
        calibration=scores.calibration(evaluation),
        reliability=reliability_chart(evaluation),
        provenance=provenance(inputs, command),
    )
    page.write_page(path, inputs, html)


def confusion_chart(evaluation: Evaluation) -> Chart:
    """Shaded by the share of each true class. The rarest classes are pooled."""
    sizes = Counter[str]()
    for pair, count in evaluation.confusion.items():
        for name in pair:
            sizes[name] += count
    names = sorted(dict(sizes.most_common(MOST_CLASSES)), key=lambda name: (name.count(" + "), name != "nothing", name))
    places = {name: place for place, name in enumerate(names)}
    names += ["(other classes)"] * (len(sizes) > MOST_CLASSES)
    counts = np.zeros((len(names), len(names)), dtype=int)
    for (true, called), count in evaluation.confusion.items():
        counts[places.get(true, -1), places.get(called, -1)] += count
    occurring = np.flatnonzero(counts.any(axis=1))
    true_names, counts = [names[place] for place in occurring], counts[occurring]
    trace = {
        "type": "heatmap",
        "z": (counts / counts.sum(axis=1, keepdims=True)).tolist(),
        "text": [[str(count or "") for count in row] for row in counts.tolist()],
        "texttemplate": "%{text}",
        "hovertemplate": "%{z:.0%} of the true class<extra></extra>",
    } | {"zmin": 0, "zmax": 1, "colorscale": charts.BLUES, "showscale": False, "xgap": 2, "ygap": 2}
    return charts.chart(
        [trace],
        220 + 30 * len(true_names),
        xaxis=named_axis("called", names, tickangle=-35),
        yaxis=named_axis("truly", true_names, autorange="reversed"),
    )


def amount_chart(evaluation: Evaluation, substance: str, unit: str) -> Chart:
    place = evaluation.substances.index(substance)
    rows = np.flatnonzero(np.isfinite(evaluation.amount[:, place]))
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, MOST_POINTS).round().astype(int))]
    true, amount, low, high = (
        values[rows, place]
        for values in (evaluation.true_amount, evaluation.amount, evaluation.amount_low, evaluation.amount_high)
    )
    top = float(np.nanmax([true, amount]))
    traces = [_diagonal(top)]
    outside = (true < low) | (true > high)
    for name, some, colour in (("in its interval", ~outside, charts.COLOURS[0]), ("outside", outside, charts.ALARM)):
        bars = {"array": (high - amount)[some].tolist(), "arrayminus": (amount - low)[some].tolist()}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": true[some].tolist(),
                "y": amount[some].tolist(),
                "text": [label(evaluation.samples[row]) for row in rows[some]],
                "marker": {"color": colour, "size": 6, "opacity": 0.75},
                "error_y": bars | {"color": "rgba(120,130,145,0.35)", "thickness": 1, "width": 0},
            }
        )
    unit = unit and f" ({wording.plain(unit)})"
    # Set by the points, so that one wide interval does not flatten them.
    limits = [-0.05 * top, 1.15 * top]
    return charts.chart(
        traces, 320, xaxis=axis(f"true{unit}", range=limits), yaxis=axis(f"predicted{unit}", range=limits)
    )


def reliability_chart(evaluation: Evaluation) -> Chart:
    said, seen, count = evaluation.reliability()
    trace = {
        "type": "scatter",
        "mode": "lines+markers+text",
        "x": said.tolist(),
        "y": seen.tolist(),
        "text": [f"{calls:,.0f}" for calls in count],
        "textposition": "top center",
        "cliponaxis": False,
        "line": {"color": charts.COLOURS[0]},
        "hovertemplate": "%{text} calls at %{x:.2f}: %{y:.0%} were there<extra></extra>",
    }
    limits = [-0.03, 1.05]
    xaxis, yaxis = axis("probability given", range=limits), axis("share that was there", range=limits)
    return charts.chart([_diagonal(1), trace], 380, xaxis=xaxis, yaxis=yaxis, showlegend=False)


def _diagonal(top: float) -> Chart:
    style = {"color": charts.GREY, "width": 1, "dash": "dash"}
    ends = {"x": [0, top], "y": [0, top]}
    return {"type": "scatter", "mode": "lines", **ends, "line": style, "showlegend": False, "hoverinfo": "skip"}
