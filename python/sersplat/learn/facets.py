"""How much of one component belongs in another's spectrum.

A fit cannot say: any mixture of the components fits as well. But weights are never negative, and the samples that
lack a substance have none of it. They lie on a face of the cone that holds the run, and faces meet in the pure spectra.
"""

import numpy as np

from sersplat.data.spectra import Bools, Floats

LOW = 0.12
"""The quantile that is taken to lie among the samples that lack a substance."""


def face(weights: Floats, others: Floats, errors: Floats) -> Floats:
    """The slopes with which `weights` (N,) follow `others` (N, F) in the samples that hold least.

    A low quantile regression finds the face, and a few steps towards the mode centre it on those samples.
    """
    slopes, floor = np.zeros(others.shape[1]), np.maximum(errors / 2, 1e-3)
    for _ in range(12):
        left = weights - others @ slopes
        slopes += _step(others, left, np.where(left > 0, LOW, 1 - LOW) / np.maximum(np.abs(left), floor))
    left = weights - others @ slopes
    below = (left < 0) * others.sum(axis=1)
    width = np.maximum(errors, 1.5 * np.sqrt(below @ left**2 / (below.sum() + 1e-12)))
    for _ in range(3):
        left = weights - others @ slopes
        slopes += _step(others, left, np.exp(-0.5 * (left.clip(0) / width) ** 2) / np.maximum(width, -left) ** 2)
    return slopes


def _step(design: Floats, target: Floats, weights: Floats) -> Floats:
    weighted = design.T * weights
    gram = weighted @ design
    gram.flat[:: len(gram) + 1] += 1e-6 * gram.trace() + 1e-12
    return np.linalg.solve(gram, weighted @ target)


def lacking(weights: Floats, errors: Floats) -> Bools:
    """The samples on a face; none if the weights only thin out towards zero, so that no sample need lack anything."""
    width = np.maximum(2 * errors, 0.02)
    on, beside = np.abs(weights) < width, (weights >= width) & (weights < 3 * width)
    return on & (on.sum() >= max(0.6 * beside.sum(), 1.5 * LOW * len(weights), 2))
