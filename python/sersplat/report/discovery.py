"""The spectra that were recovered from a run, as a figure and as a page of their own."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.data.discovery import Discovery
from sersplat.report import charts, learnt, page
from sersplat.report.charts import Chart
from sersplat.report.provenance import provenance


def discovery_chart(found: Discovery) -> Chart:
    """Each component as tall as the others, the most prominent on top, with its bands marked."""
    traces: list[Chart] = []
    for level, (component, colour) in enumerate(zip(found.components, cycle(charts.COLOURS))):
        shifts, values = component.spectrum.shifts, component.spectrum.intensities[0]
        values = 0.82 * values / (np.nanmax(np.abs(values)) or 1) - level
        traces.append(charts.line(component.name, shifts, values, colour))
        traces += charts.marks(f"bands of {component.name}", component.bands, shifts, values, colour, "y", [])
    names = charts.named_axis("", [component.name for component in found.components])
    names["tickvals"] = [-level for level in names["tickvals"]]
    xaxis = charts.axis(charts.SHIFT, showgrid=False, ticks="outside")
    return charts.chart(traces, 110 + 110 * len(found.components), xaxis=xaxis, yaxis=names, showlegend=False)


def section(found: Discovery) -> dict[str, Any]:
    """What `learnt.html` shows."""
    return {
        "headline": learnt.headline(found),
        "remarks": learnt.remarks(found),
        "table": learnt.component_table(found),
        "chart": discovery_chart(found) if found.components else None,
    }


def save_discovery(found: Discovery, path: Path, inputs: Sequence[Path], command: str = "") -> None:
    page.check_report(path, inputs)
    values = {"learnt": section(found), "simulated": "", "provenance": provenance(inputs, command)}
    page.write_page(path, inputs, page.render("discovery.html", **values))
