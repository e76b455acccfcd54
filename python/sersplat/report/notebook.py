"""How spectra and results show in a notebook: a little HTML, without scripts."""

from itertools import chain, islice

import numpy as np

from sersplat.data.result import Result
from sersplat.data.spectra import Floats, Spectra
from sersplat.report import page, wording
from sersplat.report.answers import answers
from sersplat.report.listing import columns_for, row_html
from sersplat.report.tally import Tally

MOST_SPECTRA = 6
MOST_SAMPLES = 20
MOST_METADATA = 6
OUTLINE_POINTS = 180


def spectra_html(spectra: Spectra) -> str:
    first = spectra[:MOST_SPECTRA]
    keys = list(first.metadata)[:MOST_METADATA]
    rows = [
        (name, _outline(first.shifts, first.intensities[row]), [first.metadata[key].item(row) for key in keys])
        for row, name in enumerate(first.names)
    ]
    return page.render("spectra.html", spectra=spectra, keys=keys, rows=rows)


def result_html(result: Result) -> str:
    tally = Tally()
    for chunk in result.chunks():
        tally.add(chunk)
    first = list(islice(chain.from_iterable(map(answers, result.chunks())), MOST_SAMPLES))
    columns = columns_for(first, len(result.substances))
    others = len(columns) < len(result.substances)
    return page.render(
        "result.html",
        tally=tally,
        simulated=wording.simulation_notice(tally.simulated, tally.samples),
        columns=columns,
        others=others,
        rows=[row_html(answer, columns, others) for answer in first],
    )


def _outline(shifts: Floats, values: Floats) -> str:
    """The points of a polyline in a square of 100: the highest value of each stretch."""
    starts = np.unique(np.linspace(0, len(values), OUTLINE_POINTS, endpoint=False).astype(int))
    y = np.fmax.reduceat(values, starts)
    x, y = shifts[starts][np.isfinite(y)], y[np.isfinite(y)]
    if not len(y):
        return ""
    across, down = 100 * (x - shifts[0]) / np.ptp(shifts), 100 * (y.max() - y) / (np.ptp(y) or 1)
    return " ".join(f"{a:.1f},{d:.0f}" for a, d in zip(across, down, strict=True))
