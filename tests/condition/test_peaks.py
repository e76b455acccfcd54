import numpy as np
import pytest
from scipy.signal import find_peaks

from sersplat.condition.peaks import peaks


@pytest.mark.parametrize("least", [0.1, 3, 10])
def test_peaks_are_those_of_scipy(least):
    values = np.random.default_rng(0).normal(size=2000).cumsum()
    tops, found = find_peaks(values, prominence=least, width=0)
    expected = np.column_stack([tops, found["prominences"], found["left_ips"], found["right_ips"]])
    np.testing.assert_allclose([*peaks(values, least)], expected)


def test_a_level_stretch_is_a_peak_only_if_it_falls_on_both_sides():
    assert [*peaks(np.zeros(9), 0)] == [*peaks(np.array([0.0, 1, 1, 2]), 0)] == []
    assert [*peaks(np.array([0.0, 2, 2, 0]), 0)] == [(1, 2, 0.5, 2.5)]
