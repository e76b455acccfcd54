"""The run's prior on how many substances a sample holds."""

import numpy as np
import pytest

from sersplat.pipeline.counts import PRIOR_SAMPLES, USUAL, counted, given_counts


def chances(seed):
    rng = np.random.default_rng(seed)
    return rng.random((200, 9)) ** 3 * (rng.random((200, 9)) < 0.6)


def test_a_run_of_single_substances_doubts_a_second_and_a_run_of_pairs_expects_it():
    doubtful = np.array([[0.99, 0.6, 0], [0.4, 0, 0.99]])
    assert (given_counts(doubtful, [0, 100], []) > 0.5).sum(axis=1).tolist() == [1, 1]
    assert (given_counts(doubtful, [0, 10, 100], []) > 0.5).sum(axis=1).tolist() == [2, 2]


def test_a_faint_substance_in_a_third_of_the_samples_is_not_doubted():
    doubtful = np.array([[0.99, 0.51]])
    assert given_counts(doubtful, [0, 200, 100], [])[0, 1] == pytest.approx(0.51)


def test_the_odds_follow_the_ratio_of_the_counts():
    chance = given_counts(np.array([[0.3]]), [10, 90], [])[0, 0]
    factor = (90 + PRIOR_SAMPLES * USUAL[0]) / (10 + PRIOR_SAMPLES) / USUAL[0]
    assert chance / (1 - chance) == pytest.approx(factor * 0.3 / 0.7)


@pytest.mark.parametrize("seed", range(5))
def test_no_run_makes_a_call_sure_or_takes_a_clear_one_away(seed):
    before = chances(seed)
    after = given_counts(before, np.random.default_rng(seed).choice([0, 300], 8).tolist(), [])
    assert (after != before).any()
    assert (before[after > 0.8] >= after[after > 0.8]).all()
    assert (after[before > 0.8] > 0.5).all()
    assert after[before > 0.99] == pytest.approx(before[before > 0.99])


def test_the_order_of_the_library_changes_nothing_even_with_ties():
    before, counts = chances(0).round(1), [5, 200, 3, 90]
    assert np.array_equal(given_counts(before, counts, [])[:, ::-1], given_counts(before[:, ::-1], counts, []))


def test_recovered_components_are_neither_counted_nor_changed():
    before = np.array([[0.9, 0.0, 0.7], [0.0, 0.0, 0.6], [0.0, 0.0, 0.0]])
    assert counted(before, [2]) == [2, 1]
    assert np.array_equal(given_counts(before, [300], [2])[:, 2], before[:, 2])
    assert not given_counts(before[2:], [300], []).any()
