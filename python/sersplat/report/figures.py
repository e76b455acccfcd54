"""What `.plot()` gives."""

import numpy as np
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from sersplat.data.discovery import Discovery
from sersplat.data.explanation import Explanation, Fit
from sersplat.data.result import Result
from sersplat.data.spectra import Spectra
from sersplat.report import charts, images, learnt
from sersplat.report.charts import Chart, label
from sersplat.report.discovery import discovery_chart
from sersplat.report.maps import Grid
from sersplat.report.series import Series
from sersplat.report.tally import Tally

MOST_SPECTRA = 24
MOST_SAMPLES = 60
MOST_SUBSTANCES = 30
MOST_IMAGES = 12


def spectra_figure(spectra: Spectra) -> Figure:
    """Of many spectra, some at even steps."""
    if len(spectra) <= MOST_SPECTRA:
        return _figure(charts.spectra_chart(spectra), "")
    some = spectra[np.linspace(0, len(spectra) - 1, MOST_SPECTRA).round().astype(int)]
    return _figure(charts.spectra_chart(some), f"{MOST_SPECTRA} of {len(spectra):,} spectra")


def discovery_figure(found: Discovery) -> Figure:
    return _figure(discovery_chart(found), learnt.headline(found))


def explanation_figure(explanation: Explanation) -> Figure:
    title = explanation.title if explanation.sample is None else f"{explanation.title}: {explanation.sample}"
    return _figure(charts.explanation_chart(explanation, height=400), title)


def fit_figure(fit: Fit) -> Figure:
    return _figure(charts.fit_chart(fit, charts.component_colours(fit, {}), height=540), fit.sample)


def result_figure(result: Result) -> Figure:
    """A map's images or a series' trends; else samples by substances; for many, how often each was found."""
    series, tally = Series(), Tally()
    series.add(result)
    tally.add(result)
    prefix = "Simulated: " * bool(tally.simulated)
    if course := next(series.courses(), None):
        return _figure(images.series_chart(course), prefix + (course.title or tally.headline()))
    if grid := next(tally.maps.grids(), None):
        return _images(tally, grid, prefix)
    places = np.lexsort((-np.nan_to_num(result.probability).max(axis=0), -tally.found))[:MOST_SUBSTANCES]
    names = [result.substances[place] for place in places]
    if len(result) > MOST_SAMPLES:
        trace: Chart = {"type": "bar", "orientation": "h", "x": tally.found[places]}
        axes = charts.axis("samples in which it was found"), charts.named_axis("", names, autorange="reversed")
    else:
        trace = {
            "type": "heatmap",
            "z": result.probability[:, places],
            "text": np.where(result.present[:, places], "found", ""),
            "texttemplate": "%{text}",
            "hovertemplate": "probability %{z:.2f}<extra></extra>",
            "colorbar": {"title": {"text": "probability"}, "thickness": 12},
        } | {"zmin": 0, "zmax": 1, "colorscale": charts.BLUES, "xgap": 2, "ygap": 2}
        axes = charts.named_axis("", names), charts.named_axis("", result.samples, autorange="reversed")
    height = 180 + 22 * len(axes[1]["tickvals"])
    title = prefix + tally.headline()
    return _figure(charts.chart([trace], height, xaxis=axes[0], yaxis=axes[1]), title)


def _images(tally: Tally, grid: Grid, prefix: str) -> Figure:
    layers = [*map(tally.maps.substance, tally.maps.prominent(grid, tally.by_chance)[: MOST_IMAGES - 2])]
    mixed, layers = layers[: len(images.LIGHTS)], [*layers, tally.maps.unexplained()]
    drawn = [(label(f"{prefix}{each.title}: {each.figure}"), images.map_chart(grid, each)) for each in layers]
    if len(mixed) > 1:
        key = [
            f'<span style="color:{c}">■</span> {label(each.title, 16)}'
            for each, c in zip(mixed, images.LIGHTS, strict=False)
        ]
        drawn.insert(
            0, ("<br>".join(filter(None, map(" ".join, (key[:3], key[3:])))), images.composite_chart(grid, mixed))
        )
    columns = min(len(drawn), 3)
    rows = -(-len(drawn) // columns)
    figure = make_subplots(rows, columns, subplot_titles=[title for title, _ in drawn], horizontal_spacing=0.12)
    for number, (_, chart) in enumerate(drawn):
        row, column = number // columns + 1, number % columns + 1
        cell = figure.get_subplot(row, column)
        (_, right), (bottom, top) = cell.xaxis.domain, cell.yaxis.domain
        chart["data"][0].get("colorbar", {}).update(x=right, y=(bottom + top) / 2, len=top - bottom)
        figure.add_trace(chart["data"][0], row, column)
        cell.xaxis.update(chart["layout"]["xaxis"])
        cell.yaxis.update(chart["layout"]["yaxis"])
        if cell.yaxis.scaleanchor:
            cell.yaxis.scaleanchor = cell.yaxis.anchor
    return figure.update_layout(height=100 + 300 * rows, plot_bgcolor="white").update_annotations(font_size=13)


def _figure(chart: Chart, title: str) -> Figure:
    """With room for a title, and the legend to the side."""
    layout = {"title": {"text": label(title, 100)}, "margin": {"t": 60 if title else 30}, "legend": {}}
    return Figure(chart["data"], chart["layout"] | layout)
