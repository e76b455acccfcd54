"""A search as a report, and in a notebook."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.report import charts, page, wording
from sersplat.report.provenance import provenance
from sersplat.searching.digest import HIT_HEADER, MOST_BANDS, NUMERIC, Digest, band_table, hit_cells, meaning
from sersplat.searching.overlay import Overlay
from sersplat.searching.ranked import Ranked

POINTS_A_STEP = 3
"""The traces come on a grid far finer than a chart needs."""


def write_report(
    digest: Digest, path: Path, inputs: Sequence[Path], command: str = "", notices: Sequence[str] = ()
) -> None:
    html = page.render(
        "search.html",
        digest=digest,
        simulated=wording.simulation_notice(digest.simulated, digest.samples),
        notices=notices,
        cards=[*map(_card, digest.shown)],
        provenance=provenance(inputs, command),
    )
    page.write_page(path, inputs, html)


def notebook_html(digest: Digest) -> str:
    return page.render("hits.html", digest=digest)


def overlay_chart(overlay: Overlay) -> charts.Chart:
    """The sample at the top with its bands marked, and each hit below it over a faint copy of the sample."""
    sample, thin = overlay.sample, slice(None, None, POINTS_A_STEP)
    x, y = sample.shifts[thin], sample.values[thin]
    traces = [charts.line(sample.name, x, y, charts.INK)]
    if len(sample.bands.shift):
        highest = sample.bands.shift[np.argsort(-sample.bands.height)].tolist()
        traces += charts.marks("bands", highest, sample.shifts, sample.values, charts.INK, "y", [], MOST_BANDS)
    for rank, (hit, colour) in enumerate(zip(overlay.hits, charts.COLOURS, strict=False), 1):
        drop = 1.15 * rank
        traces.append(charts.line(sample.name, x, y - drop, charts.GREY, 0.8, showlegend=False, hoverinfo="skip"))
        traces.append(charts.line(f"{rank}. {hit.name}", hit.shifts[thin], hit.values[thin] - drop, colour))
    yaxis = charts.axis(showticklabels=False, showgrid=False, zeroline=False)
    return charts.chart(traces, 190 + 75 * len(overlay.hits), xaxis=charts.axis(charts.SHIFT), yaxis=yaxis)


def _card(one: Ranked) -> dict[str, Any]:
    overlay, rows = one.overlay, hit_cells(one)
    missing = [wording.bands(overlay.missing(hit)[:6]) or "none" for hit in overlay.hits]
    rows = [[*cells, lacked] for cells, lacked in zip(rows, [*missing, *[""] * len(rows)], strict=False)]
    return {
        "name": one.name,
        "taken_out": one.taken_out,
        "flags": {flag: meaning(flag) for flag in one.flags},
        "chart": overlay_chart(overlay) if len(overlay.sample.shifts) else None,
        "hits": wording.Table("Hits", [*HIT_HEADER, "strong bands not seen"], rows, NUMERIC),
        "bands": band_table(one, "Bands"),
    }
