"""How much of one component belongs in another's spectrum.

A fit cannot say: any mixture of the components fits as well. But weights are never negative, and the samples that
lack a substance have none of it. They lie on a face of the cone that holds the run, and faces meet in the pure spectra.
"""

import numpy as np

from sersplat.data.spectra import Bools, Floats

LOW = 0.12
"""The quantile that is taken to lie among the samples that lack a substance."""


def faces(weights: Floats, others: Floats, errors: Floats) -> Floats:
    """(K, F): the slopes with which each row of `weights` (K, N) follows `others` (N, F) in the samples with least.

    A low quantile regression finds the face, and a few steps towards the mode centre it on those samples.
    """
    design, count = np.ascontiguousarray(others.T), others.shape[1]
    products = (others[:, :, None] * others[:, None]).reshape(len(others), -1)
    products[:, :: count + 1] += 1e-6 * np.vecdot(others, others)[:, None]
    tiny = 1e-12 * np.eye(count)

    def step(left: Floats, trust: Floats) -> Floats:
        grams = (trust @ products).reshape(-1, count, count) + tiny
        return np.linalg.solve(grams, ((trust * left) @ others)[..., None])[..., 0]

    slopes, floor = np.zeros((len(weights), count)), np.maximum(errors / 2, 1e-3)
    for _ in range(12):
        left = weights - slopes @ design
        slopes += step(left, np.where(left > 0, LOW, 1 - LOW) / np.maximum(np.abs(left), floor))
    left = weights - slopes @ design
    below = (left < 0) * design.sum(axis=0)
    width = np.maximum(errors, 1.5 * np.sqrt(np.vecdot(below, left**2) / (below.sum(axis=1) + 1e-12))[:, None])
    for _ in range(3):
        left = weights - slopes @ design
        slopes += step(left, np.exp(-0.5 * (left.clip(0) / width) ** 2) / np.maximum(width, -left) ** 2)
    return slopes


def lacking(weights: Floats, errors: Floats) -> Bools:
    """The samples on a face; none if the weights only thin out towards zero, so that no sample need lack anything."""
    width = np.maximum(2 * errors, 0.02)
    on, beside = np.abs(weights) < width, (weights >= width) & (weights < 3 * width)
    return on & (on.sum() >= max(0.6 * beside.sum(), 1.5 * LOW * len(weights), 2))
