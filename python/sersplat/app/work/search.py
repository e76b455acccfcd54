"""Hit lists for samples, for recovered components, or for what fits left over."""

from dataclasses import replace

import numpy as np

from sersplat.app.jobs import Job
from sersplat.data.library import Library
from sersplat.events import progress
from sersplat.files.reading import Source
from sersplat.searching import Hits, searched
from sersplat.searching.digest import Digest
from sersplat.searching.page import write_report

HITS = 5


def work(job: Job) -> None:
    order, space, folder = job.run.order, job.space, job.folder
    if not order.libraries:  # the components can still be named
        job.run.headline = "There is no library to search"
        return
    job.announce("Preparing the references")
    samples, known, standard = space.path(order.samples), job.path(order.residual_of), job.path(order.axis_standard)
    paths, parts, digest = [*map(space.path, order.libraries)], list[Hits](), Digest()
    axis = Source(standard, order.laser) if standard else None
    with progress("Searching") as advance:
        for part in searched(Source(samples, order.laser), Library.read(*paths), HITS, known, axis):
            part.add_to(digest)
            parts.append(replace(part, spectra=()))
            advance(len(part))
    (hits := Hits.concat(parts, ())).save(folder / "result.csv")
    inputs = [path for path in (samples, *paths, known, standard) if path]
    write_report(digest, folder / "report.html", inputs, job.command, [*job.failures, *job.warnings])
    job.run.headline = digest.headline()
    if job.run.of:
        job.run.hits = _candidates(hits, pooled=bool(known))


def _candidates(hits: Hits, pooled: bool) -> dict[str, list[tuple[str, float]]]:
    """For each sample, or `pooled` the best of all that the analysis could not explain."""
    best, substances = dict[str, dict[str, float]](), hits.substance
    for row in np.flatnonzero(~hits.flags.get("explained", np.zeros(len(hits), bool))):
        scores = best.setdefault("" if pooled else hits.samples[row], {})
        for name, score in zip(substances[row], hits.score[row].tolist(), strict=True):
            if name:
                scores[name] = max(score, scores.get(name, 0))
    return {key: sorted(scores.items(), key=lambda hit: -hit[1])[:HITS] for key, scores in best.items()}
