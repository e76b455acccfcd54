"""What `.plot()` gives."""

import numpy as np
from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from sersplat.data.discovery import Discovery
from sersplat.data.explanation import Explanation, Fit
from sersplat.data.result import Result
from sersplat.data.spectra import Spectra
from sersplat.report import charts, learnt
from sersplat.report.charts import Chart, label
from sersplat.report.discovery import discovery_chart
from sersplat.report.maps import Grid, Maps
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
    """A map's images; else samples by substances; for many samples, how often each substance was found."""
    maps, tally = Maps(), Tally()
    maps.add(result)
    tally.add(result)
    if grid := next(maps.grids(), None):
        return _images(maps, grid, "Simulated: " * bool(tally.simulated))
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
    title = "Simulated: " * bool(tally.simulated) + tally.headline()
    return _figure(charts.chart([trace], height, xaxis=axes[0], yaxis=axes[1]), title)


def _images(maps: Maps, grid: Grid, prefix: str) -> Figure:
    layers = [*map(maps.substance, maps.commonest(grid)[: MOST_IMAGES - 1]), maps.unexplained()]
    columns = min(len(layers), 3)
    rows = -(-len(layers) // columns)
    titles = [label(f"{prefix}{layer.title}: {layer.figure}") for layer in layers]
    figure = make_subplots(rows, columns, subplot_titles=titles, horizontal_spacing=0.12)
    for number, layer in enumerate(layers):
        chart, row, column = charts.map_chart(grid, layer), number // columns + 1, number % columns + 1
        cell = figure.get_subplot(row, column)
        (_, right), (bottom, top) = cell.xaxis.domain, cell.yaxis.domain
        chart["data"][0]["colorbar"] |= {"x": right, "y": (bottom + top) / 2, "len": top - bottom}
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
