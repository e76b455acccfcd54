import numpy as np
import pytest
from synthetic import library, mixed

import sersplat
from sersplat.errors import InputError, SersplatWarning, UsageError

TRUTH = np.array([[0.5, 0.3, 0, 0]] * 2)


@pytest.mark.parametrize("setting", ["exposure", "laser_power"])
def test_doubling_a_setting_does_not_double_an_amount(setting):
    gains = np.array([1.0, 2.0, 4.0, 0.5])
    references = library(amount=1.0, **{setting: gains})
    references = references.map(lambda part: part.replace(intensities=part.intensities * gains[:, None]))
    result = sersplat.analyze(mixed(TRUTH * [[1], [2]], **{setting: [1, 2]}), references)
    np.testing.assert_allclose(result.amount, TRUTH, atol=0.01)
    assert result.metadata[setting].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("of_references", "of_samples", "plugins", "reason"),
    [
        ({}, {"exposure": [1, 2]}, [], "the references do not"),
        ({"exposure": [1, 2, 1, 1]}, {}, [], "the samples do not"),
        ({"exposure": [1, 2, np.nan, 1]}, {"exposure": 1}, [], "only some state it"),
        ({"laser": 785}, {"laser": 532}, [], "another laser"),
        ({"laser": [785, 532, 785, 785]}, {}, [], "differ in their laser"),
        ({}, {}, ["despike", "vector"], "vector rescales"),
    ],
)
def test_amounts_are_withheld_with_the_reason(of_references, of_samples, plugins, reason):
    with pytest.warns(SersplatWarning, match=reason):
        result = sersplat.analyze(
            mixed(TRUTH, **of_samples), library(amount=1000.0, unit="g", **of_references), plugins
        )
    table = result.to_frame(all=True)
    assert table[["amount", "amount_low", "amount_high"]].isna().all(axis=None)
    assert set(table["unit"]) == {""}
    assert table["flags"].str.contains("amounts_withheld").all()
    assert (table["detection_limit"] < 1).all()
    np.testing.assert_array_equal(result.present, TRUTH > 0)


def test_only_the_sample_with_another_laser_loses_its_amounts():
    with pytest.warns(SersplatWarning):
        result = sersplat.analyze(mixed(TRUTH, laser=[784.6, 633]), library(amount=1.0, laser=785))
    assert np.isnan(result.amount[:, 0]).tolist() == [False, True]


def test_a_dilution_multiplies_amounts_and_limits():
    references = library(amount=1.0)
    plain = sersplat.analyze(mixed(TRUTH), references)
    by_option = sersplat.analyze(mixed(TRUTH), references, dilution=10)
    by_column = sersplat.analyze(mixed(TRUTH, dilution=[10, np.nan]), references)
    for figure in ("amount", "amount_low", "amount_high", "detection_limit"):
        np.testing.assert_allclose(getattr(by_option, figure), 10 * getattr(plain, figure))
        np.testing.assert_allclose(getattr(by_column, figure), [[10], [1]] * getattr(plain, figure))
    with pytest.raises(UsageError, match="dilution"):
        sersplat.analyze(mixed(TRUTH), references, dilution=0)


@pytest.mark.parametrize("exposure", [["5 s", "1"], [0, 1], [-1, 1]])
def test_a_setting_that_is_no_positive_number_is_refused(exposure):
    with pytest.raises(InputError, match="exposure"):
        sersplat.analyze(mixed(TRUTH, exposure=exposure), library(amount=1.0, exposure=1))
