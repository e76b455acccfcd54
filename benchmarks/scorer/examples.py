"""What the fit shows of simulated samples, with the truth."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from benchmarks.scorer.studies import Study
from sersplat._core.unmix import LAYERS
from sersplat.data.spectra import Floats
from sersplat.references import Grid, Prepared

INPUTS = {name: inputs for name, inputs, _ in LAYERS}
PLAIN = 0.05
"""A sample that was measured as its references were, with less foreign signal than this, is `plain`."""
Examples = dict[str, Floats]


def examples(study: Study) -> Examples:
    """Samples with a signal, and their candidates one after another: `counts` to a sample."""
    prepared = Prepared(study.library, Grid.over(study.library.parts))
    found = prepared.core.features(study.samples.intensities, study.samples.shifts)
    kept = np.flatnonzero(found["counts"] >= 0)
    counts, rows = found["counts"][kept], found["rows"]
    candidates = found["candidates"].reshape(len(rows), found["widths"][1])
    sizes = study.sizes[np.repeat(kept, counts), prepared.substance[rows]]
    return {
        "counts": counts,
        "sample": found["sample"].reshape(len(kept), found["widths"][0]),
        "leftovers": found["leftovers"].reshape(len(kept), found["widths"][2], INPUTS["leftover"]).astype(np.float16),
        "foreign": study.foreign[kept].astype(np.float32),
        "plain": (study.alike & (study.foreign < PLAIN) & (study.sizes.sum(axis=1) > 10 * PLAIN))[kept],
        "candidates": candidates,
        "bands": found["bands"].reshape(len(rows), found["widths"][3], INPUTS["band"]).astype(np.float16),
        "substance": prepared.substance[rows],
        "size": sizes.astype(np.float32),
    }


def joined(each: Iterable[Examples]) -> Examples:
    parts = list(each)
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
