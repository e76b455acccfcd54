"""Simulated spectra of solutions, as a detector would count them."""

import numpy as np
from synthetic import SHIFTS, names, pure

import sersplat
from sersplat import Library, Spectra
from sersplat.events import Warned, listening

TRUTH = np.array([[0.5, 0.3, 0, 0], [0, 0.2, 0, 0.8]])
SOLVENT = 2 * pure(9) + 3 * np.exp(-SHIFTS / 900)
NORMALISATIONS = {
    "top": lambda v: v / v.max(axis=1, keepdims=True),
    "per cent": lambda v: 100 * v / v.max(axis=1, keepdims=True),
    "range": lambda v: (v - v.min(axis=1, keepdims=True)) / np.ptp(v, axis=1, keepdims=True),
    "sum": lambda v: v / v.sum(axis=1, keepdims=True),
    "norm": lambda v: v / np.linalg.norm(v, axis=1, keepdims=True),
    "snv": lambda v: (v - v.mean(axis=1, keepdims=True)) / v.std(axis=1, keepdims=True),
}


def measured(amounts, gain=1.0, seed=0, solvent=SOLVENT, **metadata):
    clean = 50_000 * gain * (np.atleast_2d(amounts) @ [pure(k) for k in range(4)] + solvent)
    counts = np.random.default_rng(seed).normal(clean, np.sqrt(clean + 25))
    return Spectra(counts, SHIFTS, metadata=metadata)


def references(unit="mol/L", solvent=SOLVENT, **metadata):
    amounts = np.repeat(np.eye(5, 4), 4, axis=0)
    spectra = measured(amounts, seed=99, solvent=solvent, amount=amounts.sum(axis=1), unit=unit, **metadata)
    return Library(spectra.replace(names=np.repeat([*names(4), "blank"], 4).tolist()))


def analysed(samples, library=None, **how):
    with listening(lambda _: None, Warned):
        return sersplat.analyze(samples, library or references(), **how)


def assert_withheld(result, reason):
    assert np.isnan([result.amount, result.amount_low, result.amount_high]).all()
    assert result.flags["amounts_withheld"].all()
    assert any(reason in warning for warning in result.warnings), result.warnings
    np.testing.assert_array_equal(result.present, TRUTH > 0)


def assert_right(result, truth=TRUTH):
    np.testing.assert_allclose(result.amount, truth, atol=0.03)
    assert not result.flags["amounts_withheld"].any()
