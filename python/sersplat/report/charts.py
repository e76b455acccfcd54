"""Plotly figures as plain dictionaries, which serve both a notebook and the report."""

import html
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np

from sersplat.data.explanation import Explanation, Fit
from sersplat.data.spectra import Floats, Spectra
from sersplat.report import wording

Chart = dict[str, Any]

# Told apart with the common kinds of colour blindness: Okabe and Ito's colours, then Tol's.
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#882255", "#999933", "#332288"]
INK, SLATE, GREY, RULE, ALARM = "#1c2530", "#66707c", "#a5aeb9", "#e6e9ed", "#c2410c"
BLUES = [[0, "#f4f8fc"], [0.5, "#6aaed6"], [1, "#08407c"]]
SHIFT = "Raman shift (cm⁻¹)"
MOST_POINTS = 4000
MOST_SERIES = 24
MOST_MARKS = 5


def label(text: object, longest: int = 48) -> str:
    """Plotly reads tags, `$` formulas and `%{}` fields in its labels. As entities they stay text."""
    return html.escape(wording.plain(text, longest), quote=False).replace("$", "&#36;").replace("%", "&#37;")


def axis(title: str = "", **more: Any) -> Chart:
    style = {"gridcolor": RULE, "zerolinecolor": GREY, "linecolor": GREY, "automargin": True}
    return {"title": {"text": label(title), "standoff": 6, "font": {"size": 12}}, **style, **more}


def named_axis(title: str, names: list[str], **more: Any) -> Chart:
    """Ticks by number, so that names which look like numbers or dates, or are cut to the same text, stay apart."""
    ticks = {"tickvals": list(range(len(names))), "ticktext": [*map(label, names)]}
    return axis(title, **ticks, showgrid=False, zeroline=False, **more)


def chart(traces: list[Chart], height: int, **layout: Any) -> Chart:
    style = {
        "height": height,
        "margin": {"l": 55, "r": 15, "t": 30, "b": 42},
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "colorway": COLOURS,
        "plot_bgcolor": "white",
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
    }
    return {"data": traces, "layout": style | layout}


def line(name: str, x: Floats, y: Floats, colour: str, width: float = 1.3, **more: Any) -> Chart:
    x, y = _thinned(np.asarray(x, dtype=float), np.asarray(y, dtype=float))
    style = {"color": colour, "width": width}
    return {"type": "scatter", "mode": "lines", "name": label(name), "x": x, "y": y, "line": style, **more}


def spectra_chart(spectra: Spectra, height: int = 380) -> Chart:
    traces = [
        line(name, spectra.shifts, values, colour)
        for name, values, colour in zip(spectra.names, spectra.intensities, cycle(COLOURS))
    ]
    return chart(traces, height, xaxis=axis(SHIFT), yaxis=axis("intensity"))


def component_colours(fit: Fit, usual: Mapping[str, str]) -> dict[str, str]:
    """For the largest components, as many as there are colours."""
    largest = sorted(fit.components, key=lambda name: -np.nansum(np.abs(fit.components[name])))
    return {name: usual.get(name, colour) for name, colour in zip(largest, COLOURS, strict=False)}


def fit_chart(fit: Fit, colours: Mapping[str, str], height: int = 400) -> Chart:
    """The spectrum with its fit; each substance with its supporting bands; the residual with the leftover bands."""
    x, components = fit.shifts, fit.components
    traces = [
        line("measured", x, fit.measured, GREY, 1.8),
        line("fit", x, fit.fitted, INK, 1),
        line("background", x, fit.background, SLATE, line={"color": SLATE, "width": 1, "dash": "dot"}),
    ]
    labelled: list[float] = []
    for name, colour in colours.items():
        traces.append(line(name, x, components[name], colour, yaxis="y2"))
        traces += marks(f"bands of {name}", fit.bands.get(name, []), x, components[name], colour, "y2", labelled)
    if rest := [values for name, values in components.items() if name not in colours]:
        traces.append(line(f"{len(rest)} more", x, np.sum(rest, axis=0), GREY, yaxis="y2"))
    traces.append(line("residual", x, fit.residual, SLATE, 1, yaxis="y3", showlegend=False))
    traces += marks("leftover bands", fit.leftover_bands, x, fit.residual, ALARM, "y3", [])
    middle = {"yaxis2": axis("substances", domain=[0.24, 0.56], nticks=4)} if components else {}
    return chart(
        traces,
        height,
        xaxis=axis(SHIFT, anchor="y3", showgrid=False, ticks="outside", range=[float(x[0]), float(x[-1])]),
        yaxis=axis("intensity", domain=[0.61 if components else 0.36, 1], nticks=5),
        yaxis3=axis("residual", domain=[0, 0.18 if components else 0.3], nticks=5),
        **middle,
    )


def explanation_chart(explanation: Explanation, height: int = 300, usual: Mapping[str, str] | None = None) -> Chart:
    """A series that is named after a substance gets its `usual` colour."""
    usual = {name: colour for name, colour in (usual or {}).items() if name in explanation.series}
    spare = cycle([SLATE, *(colour for colour in COLOURS if colour not in usual.values())] if usual else COLOURS)
    traces: list[Chart] = []
    for name, series in list(explanation.series.items())[:MOST_SERIES]:
        colour = usual.get(name) or next(spare)
        x, y = (np.asarray(values, dtype=float) for values in series)
        if explanation.style == "points":
            step = len(x) // MOST_POINTS + 1
            marker = {"color": colour, "size": 7, "opacity": 0.8, "symbol": len(traces) // len(COLOURS)}
            traces.append(line(name, x[::step], y[::step], colour, mode="markers", marker=marker))
        elif explanation.style == "sticks":
            tallest = np.sort(np.argsort(-np.abs(y))[: MOST_POINTS // 3])
            traces.append(line(name, np.repeat(x[tallest], 3), np.outer(y[tallest], [0, 1, np.nan]).ravel(), colour, 2))
        else:
            traces.append(line(name, x, y, colour, mode="lines" if len(x) > 2 else "lines+markers"))
    shown = f" (first {MOST_SERIES} of {len(explanation.series):,} series)" * (len(explanation.series) > MOST_SERIES)
    xaxis = axis(explanation.x_label + shown)
    return chart(traces, height, xaxis=xaxis, yaxis=axis(explanation.y_label), showlegend=True)


def marks(
    name: str,
    shifts: list[float],
    x: Floats,
    y: Floats,
    colour: str,
    yaxis: str,
    labelled: list[float],
    most: int = MOST_MARKS,
) -> list[Chart]:
    """A label that would run into one of the `labelled` shifts is left off; the others join them."""
    at = [float(shift) for shift in shifts[:most]]
    texts = []
    for shift in at:
        clear = all(abs(shift - other) > np.ptp(x) / 25 for other in labelled)
        texts.append(f"{shift:.0f}" if clear else "")
        labelled += [shift] if clear else []
    trace = {
        "type": "scatter",
        "mode": "markers+text",
        "name": label(name),
        "x": at,
        "y": np.interp(at, x, np.nan_to_num(y)).tolist(),
        "text": texts,
        "textposition": "top center",
        "textfont": {"size": 10, "color": colour},
        "marker": {"color": colour, "size": 4},
        "cliponaxis": False,
        "showlegend": False,
        "yaxis": yaxis,
    }
    return [trace] if at else []


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest point of each stretch, so that no narrow band is lost."""
    if len(x) <= MOST_POINTS:
        return x, y
    width = -(-2 * len(x) // MOST_POINTS)
    stretches = np.pad(y, (0, -len(y) % width), constant_values=np.nan).reshape(-1, width)
    ends = [np.nan_to_num(stretches, nan=np.inf).argmin(axis=1), np.nan_to_num(stretches, nan=-np.inf).argmax(axis=1)]
    kept = np.unique(np.array(ends) + width * np.arange(len(stretches)))
    return x[kept], y[kept]
