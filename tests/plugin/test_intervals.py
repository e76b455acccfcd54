import numpy as np
import pytest
from scipy import stats

from sersplat.plugin import Intervals, folds_of, student

ERRORS = {
    "constant": lambda true, rng: rng.normal(0, 0.3, true.shape),
    "relative": lambda true, rng: rng.normal(0, 0.02 + 0.08 * true),
    "heavy": lambda true, rng: 0.2 * rng.standard_t(4, true.shape),
}


@pytest.mark.parametrize("kind", ERRORS)
@pytest.mark.parametrize(("count", "most"), [(4, 0.995), (25, 0.975), (400, 0.965)])
def test_intervals_hold_95_percent_of_new_amounts(kind, count, most):
    rng = np.random.default_rng(0)
    true, new = rng.uniform(0.2, 10, (count, 60)), rng.uniform(0.2, 10, (300, 60))
    intervals = Intervals.fit(true, true + ERRORS[kind](true, rng))
    found = new + ERRORS[kind](new, rng)
    assert 0.92 < (np.abs(found - new) <= intervals.half_width(found)).mean() < most


def test_limits_are_multiples_of_the_deviation_at_zero():
    rng = np.random.default_rng(0)
    true = rng.uniform(0, 10, (2000, 1))
    intervals = Intervals.fit(true, true + rng.normal(0, np.hypot(0.1, 0.05 * true)))
    # The deviation at zero is extrapolated, mostly from errors several times as large.
    np.testing.assert_allclose([intervals.detection_limit, intervals.quantitation_limit], [[0.33], [1]], rtol=0.2)


def test_folds_keep_replicates_together_in_any_order():
    rng = np.random.default_rng(0)
    amounts, order = np.repeat(rng.uniform(size=(23, 2)), 3, axis=0), rng.permutation(69)
    folds = folds_of(amounts)
    assert (np.ptp(folds.reshape(-1, 3), axis=1) == 0).all()
    assert (folds_of(amounts[order]) == folds[order]).all()
    assert len(set(folds)) == 10


def test_students_t_is_scipys():
    degrees = [1, 2, 2.5, 7, 30, 1000, 100_000]
    # statrs loses digits as the degrees of freedom grow: 3e-6 at the last.
    np.testing.assert_allclose([*map(student, degrees)], stats.t.ppf(0.975, degrees), rtol=1e-5)
