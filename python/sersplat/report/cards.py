"""The report's account of one sample: its fit, the reasons for each call, and what a network saw."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
from markupsafe import Markup

from sersplat.data.explanation import Explanation, Fit
from sersplat.data.spectra import Spectra
from sersplat.pipeline.method import Method
from sersplat.report import charts, page
from sersplat.report.selection import Kept

BATCH = 50
MOST_EXPLAINED = 100


def cards(kept: Sequence[Kept], method: Method | None, colours: Mapping[str, str]) -> Iterator[Markup]:
    """One for each sample in turn. Fits are made a batch at a time, so that none is made in vain."""
    for start in range(0, len(kept), BATCH):
        batch = kept[start : start + BATCH]
        fits: dict[int, Fit] = {}
        seen: dict[str | None, list[Explanation]] = defaultdict(list)
        for run in _on_one_axis(batch) if method else ():
            assert method
            spectra, present = _joined(run, len(method.substances))
            fits |= zip((one.answer.row for one in run), method.decompose(spectra, present), strict=False)
            for explanation in method.explain(spectra) if start < MOST_EXPLAINED else ():
                seen[explanation.sample].append(explanation)
        for one in batch:
            fit, chart = fits.get(one.answer.row), None
            if fit and np.isfinite(fit.measured).any():
                chart = charts.fit_chart(fit, colours)
            elif _has_values(one):
                assert one.spectrum is not None
                chart = charts.spectra_chart(one.spectrum, height=300)
            explained = [(e.title, charts.explanation_chart(e, 250)) for e in seen[str(one.answer.row)]]
            yield page.parts().card(one.answer, one.metadata, fit, chart, explained)


def _has_values(kept: Kept) -> bool:
    return kept.spectrum is not None and not kept.spectrum.mask.all()


def _on_one_axis(batch: Sequence[Kept]) -> Iterator[list[Kept]]:
    """Joining spectra of different axes would interpolate them, and change their fits."""

    def axis(kept: Kept) -> bytes:
        assert kept.spectrum is not None
        return kept.spectrum.shifts.tobytes() + kept.spectrum.intensities.dtype.char.encode()

    return (list(run) for _, run in groupby(sorted(filter(_has_values, batch), key=axis), key=axis))


def _joined(run: Sequence[Kept], substances: int) -> tuple[Spectra, np.ndarray]:
    """Named by row, since explanations come back by name and two samples may share one."""
    present = np.zeros((len(run), substances), dtype=bool)
    for calls, one in zip(present, run, strict=True):
        calls[[finding.place for finding in one.answer.found]] = True
    spectra = Spectra.concat([one.spectrum for one in run if one.spectrum is not None])
    return spectra.replace(names=[str(one.answer.row) for one in run]), present
