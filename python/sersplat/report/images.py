"""The figures of maps and series, and the table of a map's particles."""

import numpy as np

from sersplat.data.spectra import Floats
from sersplat.report import wording
from sersplat.report.charts import COLOURS, Chart, axis, chart, label, line
from sersplat.report.maps import Domains, Grid, Layer
from sersplat.report.series import Course
from sersplat.report.wording import Table

MANY_PIXELS = 10_000
LIGHTS = ["#2f7dff", "#ffb000", "#00d084", "#ff4fa3", "#7fe7ff", "#f4f4f4"]
"""The colours of a composite, which add up on black."""
SHADES = 17
LISTED_DOMAINS = 5


def map_chart(grid: Grid, layer: Layer, height: int = 290) -> Chart:
    image = layer.image(grid)
    trace = {
        "zmin": 0,
        "zmax": float(np.nanmax(image, initial=layer.least_top)) or 1,
        "colorscale": "Viridis",
        "colorbar": {"thickness": 10, "outlinewidth": 0, "xpad": 2, "ypad": 0},
        "hovertemplate": f"x %{{x}}, y %{{y}}<br>{label(layer.figure)} about %{{z:.2g}}<extra></extra>",
    }
    return _image_chart(grid, trace | {"z": image}, height)


def composite_chart(grid: Grid, layers: list[Layer], height: int = 290) -> Chart:
    """Each layer in one of the `LIGHTS`, at full brightness where it is highest."""
    images = np.array([layer.image(grid) for layer in layers])
    tops = [np.quantile(image[image > 0], 0.99) if (image > 0).any() else 1 for image in images]
    lights = np.array([list(bytes.fromhex(light[1:])) for light in LIGHTS[: len(layers)]])
    # Squared, so that what is everywhere in traces does not wash out what stands above it.
    mixed = np.tensordot(np.nan_to_num(images / np.reshape(tops, (-1, 1, 1))).clip(0, 1) ** 2, lights, (0, 0))
    mixed[np.isnan(images).all(axis=0)] = 255
    mixed *= 255 / mixed.max(axis=-1, keepdims=True).clip(255)
    # A heat map of numbered colours, since plotly's images take neither uneven steps nor the others' clicks.
    palette, numbers = np.unique(
        np.rint(mixed / SHADES).reshape(-1, 3).astype(int) * SHADES, axis=0, return_inverse=True
    )
    colours = [f"#{bytes(colour).hex()}" for colour in palette.tolist()]
    colours += colours[-1:]
    trace = {
        "z": numbers.reshape(grid.rows.shape),
        "zmin": 0,
        "zmax": len(colours) - 1,
        "colorscale": [[place / (len(colours) - 1), colour] for place, colour in enumerate(colours)],
        "showscale": False,
        "hovertemplate": "x %{x}, y %{y}<extra></extra>",
    }
    return _image_chart(grid, trace, height)


def _image_chart(grid: Grid, trace: Chart, height: int) -> Chart:
    trace = {"type": "heatmap", "x": grid.x.tolist(), "y": grid.y.tolist()} | trace
    if grid.rows.size > MANY_PIXELS and _even(grid.x) and _even(grid.y):
        trace["zsmooth"] = "fast"  # one bitmap in place of a rectangle for each point; it needs even steps
    style = {"showgrid": False, "zeroline": False, "constrain": "domain"}
    # True to scale, unless that would leave a line scan too thin to see.
    to_scale = {"scaleanchor": "x"} if 0.1 * np.ptp(grid.x) < np.ptp(grid.y) < 10 * np.ptp(grid.x) else {}
    xaxis = axis(f"x ({grid.unit})", **style)
    yaxis = axis(f"y ({grid.unit})", **style, **to_scale, autorange="reversed" if grid.downwards else True)
    return chart([trace], height, xaxis=xaxis, yaxis=yaxis, margin={"l": 45, "r": 5, "t": 22, "b": 38})


def _even(values: Floats) -> bool:
    return len(values) > 1 and bool(np.ptp(np.diff(values)) < 0.005 * np.diff(values).mean())


def domain_table(grid: Grid, substances: dict[str, Domains]) -> Table:
    """The largest few particles or domains of each substance."""
    sizes = ["points", f"area ({grid.unit}²)", f"diameter ({grid.unit})", "x", "y"]
    rows, counts, digits = [], [], max(0, 1 - round(np.log10(grid.step.min())))
    for name, domains in substances.items():
        diameters = 2 * np.sqrt(domains.area / np.pi)
        for k in range(min(len(diameters), LISTED_DOMAINS)):
            figures = map(wording.number, (domains.area[k], diameters[k]))
            rows.append(
                [name, f"{domains.points[k]:,}", *figures, f"{domains.x[k]:.{digits}f}", f"{domains.y[k]:.{digits}f}"]
            )
        if len(diameters) > LISTED_DOMAINS:
            median = wording.quantity(float(np.median(diameters)), grid.unit)
            counts.append(f"{name} has {len(diameters):,} in all, with a median diameter of {median}.")
    note = "A domain is touching points, down to half its highest share. The diameter is that of an equal circle."
    return Table("Particles and domains", ["substance", *sizes], rows, tuple(sizes), " ".join([note, *counts]))


def series_chart(course: Course) -> Chart:
    """A panel for each unit, with a line and a band for each substance."""
    figures = list(dict.fromkeys(trend.figure for trend in course.trends))
    traces: list[Chart] = []
    for trend, colour in zip(course.trends, COLOURS, strict=False):
        panel = {"yaxis": f"y{figures.index(trend.figure) + 1}".removesuffix("1"), "legendgroup": colour}
        known = np.isfinite(trend.low + trend.high)
        steps, edge = course.steps[known], np.r_[trend.high[known], trend.low[known][::-1]]
        fill = "rgba({}, {}, {}, 0.2)".format(*bytes.fromhex(colour[1:]))
        band = {"fill": "toself", "fillcolor": fill, "showlegend": False, "hoverinfo": "skip"}
        traces.append(line(f"interval of {trend.title}", np.r_[steps, steps[::-1]], edge, colour, 0, **band, **panel))
        mode = "lines+markers" if len(course.steps) <= 60 else "lines"
        traces.append(line(trend.title, course.steps, trend.value, colour, 1.8, mode=mode, **panel))
    count = len(figures)
    panels = {
        f"yaxis{k + 1}".removesuffix("1"): axis(
            figure, rangemode="tozero", domain=[(count - k - 1) / count, (count - k - 0.08) / count]
        )
        for k, figure in enumerate(figures)
    }
    xaxis = axis(course.axis, anchor=f"y{count}".removesuffix("1"))
    return chart(traces, 160 + 200 * count, xaxis=xaxis, showlegend=True, **panels)
