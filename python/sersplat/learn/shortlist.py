"""The references that a run seems to hold."""

import numpy as np

from sersplat import kernels
from sersplat.data.spectra import Floats
from sersplat.learn.bands import Places, norms
from sersplat.learn.fit import RIDGE, Fit

MOST_REFERENCES = 48
SHORT_LIBRARY = 12


def shortlist(rows: Floats, references: Floats, found: Floats) -> Places:
    """The places of those that explain a fair part of some row beside the components `found`."""
    places = np.arange(len(references))
    if not len(references):
        return places
    if len(references) > MOST_REFERENCES:
        left, votes = Fit(rows, found).residuals, np.zeros(len(references))
        for _ in range(3):
            overlap = left @ references.T
            best, size = overlap.argmax(axis=1), overlap.max(axis=1).clip(0)
            votes += np.bincount(best, size**4, len(references))
            left = left - size[:, None] * references[best]
        places = np.sort(np.argsort(-votes, kind="stable")[:MOST_REFERENCES])
    weights = kernels.nnls(np.vstack([references[places], found]), rows)[0]
    places = places[(weights[:, : len(places)] > 0.05).any(axis=0)]
    return places if len(references) <= SHORT_LIBRARY else _needed(rows, references, found, places)


def _needed(rows: Floats, references: Floats, found: Floats, places: Places) -> Places:
    """Those without which some sample's residual would be much larger."""
    basis = np.vstack([references[places], found])
    gram, overlap, power = basis @ basis.T + RIDGE * np.eye(len(basis)), rows @ basis.T, norms(rows) ** 2
    kept = np.ones(len(basis), bool)
    while count := int(kept[: len(places)].sum()):
        inverse = np.linalg.inv(gram[kept][:, kept])
        weights = overlap[:, kept] @ inverse
        left = power - np.vecdot(weights, overlap[:, kept]) + 0.01
        gains = (weights.clip(0) ** 2 / inverse.diagonal() / left[:, None]).max(axis=0)[:count]
        if gains.min() > 0.8:
            break
        kept[np.flatnonzero(kept)[gains.argmin()]] = False
    return places[kept[: len(places)]]
