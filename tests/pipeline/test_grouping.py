import numpy as np
import pytest
from synthetic import SHIFTS, compositions, exact, library, mixed

import sersplat
from sersplat.errors import UsageError

AMOUNTS = compositions(20)
WELLS = np.repeat([f"w{well}" for well in range(20)], 8)
SPOTS = mixed(np.repeat(AMOUNTS, 8, axis=0), noise=0.7, Well=WELLS, day=3, spot=np.tile(range(8), 20))
SPOTS = SPOTS.replace(names=[f"{well}_spot{i % 8}" for i, well in enumerate(WELLS)])


@pytest.mark.parametrize("by", ["well", r"re:^(\w+)_spot", r"re:w\d+"])
def test_pooled_spots_beat_single_ones(by):
    method = sersplat.train(library())
    pooled = method.analyze(SPOTS, group_by=by)
    assert pooled.samples == list(dict.fromkeys(WELLS))
    assert exact(pooled, AMOUNTS) >= 0.9 > 0.7 > exact(method.analyze(SPOTS), np.repeat(AMOUNTS, 8, axis=0))
    assert pooled.metadata["spots"].tolist() == [8] * 20
    assert set(pooled.metadata) == {"Well", "day", "spots", "spots_left_out"}


def test_spots_may_come_in_any_chunks_and_on_any_axes():
    method = sersplat.train(library(amount=1.0))
    parts = [mixed([[0.4, 0.2]], SHIFTS + offset, seed=offset, well="a") for offset in range(3)]
    result = method.analyze([parts[0], mixed([[0, 1]], well="b"), *parts[1:]], group_by="well")
    assert result.samples == ["a", "b"]
    np.testing.assert_allclose(result.amount[:, :2], [[0.4, 0.2], [0, 1]], atol=0.02)


def test_dead_spots_and_spikes_do_not_reach_the_mean():
    spots = mixed([[0.5, 0]] * 4 + [[0, 0]], well=list("aaaab"))
    spots.intensities[[0, 4]] = 0
    spots.intensities[1, 500] = 100
    result = sersplat.analyze(spots, library(amount=1.0), group_by="well")
    np.testing.assert_allclose(result.amount[0], [0.5, 0, 0, 0], atol=0.02)
    assert result.metadata["spots"].tolist() == [3, 0]
    assert result.flags["no_signal"].tolist() == [False, True]
    assert not result.flags["unknown"].any()


def test_each_spots_exposure_counts():
    spots = mixed([[0.5], [2]], well="a", exposure=[1, 4])
    result = sersplat.analyze(spots, library(amount=1.0, exposure=1), group_by="well")
    assert result.amount[0, 0] == pytest.approx(0.5, abs=0.01)


def test_spots_of_different_dilutions_are_not_pooled():
    with pytest.raises(UsageError, match="differ in dilution"):
        sersplat.analyze(mixed([[1], [0.1]], well="a", dilution=[1, 10]), library(amount=1.0), group_by="well")


def test_spots_whose_exposure_cannot_be_corrected_give_no_amount():
    with pytest.warns(UserWarning, match="withheld"):
        result = sersplat.analyze(mixed([[1], [2]], well="a", exposure=[1, 2]), library(amount=1.0), group_by="well")
    assert np.isnan(result.amount).all()


def test_a_spot_without_a_group_stands_alone():
    result = sersplat.analyze(SPOTS[:10], library(), group_by="re:^w0")
    assert result.samples == ["w0", "w1_spot0", "w1_spot1"]


@pytest.mark.parametrize(("by", "message"), [("plate", "the samples have: Well"), ("re:(", "cannot group")])
def test_a_grouping_that_cannot_work_is_refused(by, message):
    with pytest.raises(UsageError, match=message):
        sersplat.analyze(SPOTS, library(), group_by=by)
