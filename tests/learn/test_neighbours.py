import numpy as np
import pandas as pd
import pytest
import synthetic
from synthetic import SHIFTS, mixed

import sersplat
from sersplat import Spectra
from sersplat.learn import replay

AXIS = SHIFTS[::3]
Y, X = np.divmod(np.arange(24 * 24), 24)
INSIDE = (X - 12) ** 2 + (Y - 12) ** 2 < 70
LIBRARY = synthetic.library(3, AXIS)


@pytest.fixture(scope="module")
def faint():
    """A domain of the amount that a single spectrum shows two times in three."""
    amounts = np.geomspace(0.01, 0.5, 30)
    trial = mixed(np.repeat([[1, amount, 0] for amount in amounts], 12, axis=0), AXIS, noise=0.1)
    found = sersplat.train(LIBRARY).analyze(trial).present[:, 1].reshape(30, 12).mean(axis=1)
    amount = amounts[np.convolve(found, np.ones(3) / 3, "same") >= 0.66][0]
    return mixed(np.column_stack([X * 0 + 1, amount * INSIDE, X * 0]), AXIS, noise=0.1, seed=1, x=X, y=Y)


def test_neighbours_settle_doubtful_calls_and_the_figures_follow(faint):
    alone, together = sersplat.train(LIBRARY).analyze(faint), sersplat.analyze(faint, LIBRARY)
    wrong = [(result.present[:, 1] != INSIDE).sum() for result in (alone, together)]
    assert wrong[1] < 0.75 * wrong[0]
    np.testing.assert_array_equal(together.share > 0, together.present)
    np.testing.assert_array_equal(together.probability >= 0.5, together.present)


def test_the_wells_of_a_plate_lend_each_other_nothing(faint):
    order = np.random.default_rng(0).permutation(len(X))
    plate = faint.replace(metadata={"x": X[order], "y": Y[order]})
    alone, together = sersplat.train(LIBRARY, samples=plate).analyze(plate), sersplat.analyze(plate, LIBRARY)
    np.testing.assert_array_equal(alone.probability, together.probability)


def test_order_chunks_spooling_and_an_array_in_place_of_positions_change_nothing(faint, monkeypatch):
    whole = sersplat.analyze(faint, LIBRARY)
    cube = sersplat.analyze(Spectra(faint.intensities.reshape(24, 24, -1), AXIS), LIBRARY)
    np.testing.assert_array_equal(cube.image("s1", "probability").ravel(), whole.probability[:, 1])
    monkeypatch.setattr(replay, "HELD_BYTES", 300_000)
    order = np.random.default_rng(1).permutation(len(X))
    shuffled = sersplat.analyze(faint[order].chunks(100), LIBRARY)
    one, other = (each.to_frame(all=True).sort_values(["y", "x"], ignore_index=True) for each in (whole, shuffled))
    pd.testing.assert_frame_equal(one, other)
