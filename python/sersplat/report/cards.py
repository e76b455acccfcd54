"""The report's account of one sample: its fit, the reasons for each call, and what a network saw."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from markupsafe import Markup

from sersplat.data.explanation import Explanation, Fit
from sersplat.data.spectra import Bools, Spectra
from sersplat.pipeline.method import Method
from sersplat.report import charts, page
from sersplat.report.selection import Kept
from sersplat.report.wording import plain

BATCH = 50
MOST_EXPLAINED = 100


def cards(kept: Sequence[Kept], method: Method | None, colours: Mapping[str, str]) -> Iterator[Markup]:
    """One for each sample in turn. Fits are made a batch at a time, so that few are made in vain."""
    for start in range(0, len(kept), BATCH):
        batch = kept[start : start + BATCH]
        fits: dict[str, Fit] = {}
        seen: dict[str | None, list[Explanation]] = defaultdict(list)
        if method:
            for spectra, present in _by_axis(batch, len(method.substances)):
                fits |= zip(spectra.names, method.decompose(spectra, present), strict=False)
                for explanation in method.explain(spectra) if start < MOST_EXPLAINED else ():
                    seen[explanation.sample].append(explanation)
        for one in batch:
            yield _card(one, fits.get(str(one.answer.row)), seen[str(one.answer.row)], colours)


def _card(kept: Kept, fit: Fit | None, explanations: list[Explanation], usual: Mapping[str, str]) -> Markup:
    colours, chart = charts.component_colours(fit, usual) if fit else {}, None
    if fit and np.isfinite(fit.measured).any():
        chart = charts.fit_chart(fit, colours)
    elif kept.spectrum:
        chart = charts.spectra_chart(kept.spectrum, height=300)
    explained = [
        (explanation.title, charts.explanation_chart(explanation, 250, usual or colours))
        for explanation in explanations
    ]
    shown = {plain(name): colour for name, colour in colours.items()}
    return page.parts().card(kept.answer, kept.metadata, fit, chart, shown, explained)


def _by_axis(batch: Sequence[Kept], substances: int) -> Iterator[tuple[Spectra, Bools]]:
    """Joining spectra of different axes would interpolate them, and change their fits.

    They are named by row, since explanations come back by name and two samples may share one.
    """
    groups: dict[bytes, list[tuple[Spectra, Bools]]] = defaultdict(list)
    for one in batch:
        if one.spectrum:
            present = np.isin(np.arange(substances), [finding.place for finding in one.answer.found])
            groups[one.spectrum.shifts.tobytes()].append((one.spectrum.replace(names=[str(one.answer.row)]), present))
    for members in groups.values():
        yield Spectra.concat([spectrum for spectrum, _ in members]), np.array([present for _, present in members])
