"""Simulated spectra with known contents."""

import numpy as np

from sersplat import Library, Spectra

SHIFTS = np.arange(300.0, 1800.0, 1.3)


def bands(seed, count=10):
    """Positions, heights and half-widths."""
    rng = np.random.default_rng([7, seed])
    return rng.uniform(350, 1750, count), rng.uniform(0.2, 1, count), rng.uniform(4, 9, count)


def pure(seed, shifts=SHIFTS, heights=1.0):
    centres, own, widths = bands(seed)
    return (own * heights / (1 + ((shifts[:, None] - centres) / widths) ** 2)).sum(axis=1)


def names(count):
    return [f"s{seed}" for seed in range(count)]


def library(count=4, shifts=SHIFTS, **metadata):
    return Library(Spectra([pure(seed, shifts) for seed in range(count)], shifts, names(count), metadata))


def compositions(rows, count=4, seed=0, most=3):
    """One to `most` substances a row, each at 0.2 to 1."""
    rng = np.random.default_rng(seed)
    amounts = np.zeros((rows, count))
    for row in amounts:
        there = rng.choice(count, rng.integers(1, min(most, count) + 1), replace=False)
        row[there] = rng.uniform(0.2, 1, len(there))
    return amounts


def mixed(amounts, shifts=SHIFTS, noise=0.01, seed=0, true_shifts=None, **metadata):
    amounts = np.atleast_2d(amounts)
    axis = shifts if true_shifts is None else true_shifts
    used = np.flatnonzero(amounts.any(axis=0))
    clean = amounts[:, used] @ np.array([pure(k, axis) for k in used]).reshape(len(used), len(axis))
    return Spectra(clean + np.random.default_rng([1, seed]).normal(0, noise, clean.shape), shifts, metadata=metadata)


def changed(spectra, values):
    return spectra.replace(intensities=np.asarray(values))


def exact(result, amounts):
    """The share of samples whose set is right."""
    return (result.present == (amounts > 0)).all(axis=1).mean()


# The shifts and heights of the shift standards' bands.
STANDARDS = {
    "polystyrene": {620.9: 16, 795.8: 10, 1001.4: 100, 1031.8: 27, 1155.3: 13, 1450.5: 8, 1583.1: 12, 1602.3: 28},
    "cyclohexane": {384.1: 2, 426.3: 3, 801.3: 95, 1028.3: 15, 1157.6: 6, 1266.4: 14, 1444.4: 12},
    "acetaminophen": {390.9: 25, 651.6: 33, 710.8: 17, 797.2: 45, 857.9: 82, 1168.5: 70, 1236.8: 75, 1323.9: 100}
    | {1371.5: 38, 1561.6: 37, 1648.4: 73},
    "silicon": {520.7: 100},
}


def standard(name, true=SHIFTS, shifts=SHIFTS, seed=0, **metadata):
    """As an instrument gives it whose point at `shifts` truly lies at `true`."""
    clean = sum(height / (1 + ((true - centre) / 4) ** 2) for centre, height in STANDARDS[name].items())
    noisy = np.random.default_rng(seed).normal(clean + 200 * np.exp(-true / 900), 0.1)
    return Spectra(noisy, shifts, metadata=metadata)
