import numpy as np
import pytest
from sklearn import metrics
from synthetic import compositions, library, mixed, names

import sersplat
from sersplat import Library, Truth
from sersplat.errors import InputError, SersplatWarning

AMOUNTS = compositions(80)
# With a blank that is only noise, the faintest samples are clean and not dead.
DARK = mixed(np.zeros((1, 1)), noise=0.5, seed=9).replace(names=["blank"])


@pytest.fixture(scope="module")
def result():
    return sersplat.analyze(mixed(AMOUNTS, noise=0.5), Library(*library(amount=1.0).parts, DARK))


def test_the_figures_are_those_of_scikit_learn(result):
    scored, there = sersplat.evaluate(result, Truth(result.samples, names(4), AMOUNTS)), AMOUNTS > 0
    assert 0 < scored.accuracy == metrics.accuracy_score(there, result.present) < 1
    ours = [[s.precision, s.recall, s.f1, s.support] for s in scored.by_substance.values()]
    np.testing.assert_allclose(ours, np.transpose(metrics.precision_recall_fscore_support(there, result.present)))
    true, called = ([" + ".join(np.array(names(4))[row]) or "nothing" for row in s] for s in (there, result.present))
    classes = list(scored.by_class)
    expected = metrics.f1_score(true, called, labels=classes, average=None)
    np.testing.assert_allclose([scores.f1 for scores in scored.by_class.values()], expected)
    assert scored.overall_amounts.rmse == pytest.approx(metrics.mean_squared_error(AMOUNTS, result.amount) ** 0.5)
    assert scored.amounts["s2"].r2 == pytest.approx(metrics.r2_score(AMOUNTS[:, 2], result.amount[:, 2]))


def test_a_table_of_finds_alone_scores_the_same(result, tmp_path):
    truth = Truth(result.samples[::-1], [name.upper() for name in names(4)], AMOUNTS[::-1])
    result.save(tmp_path / "r.csv")
    whole, finds = sersplat.evaluate(result, truth), sersplat.evaluate(tmp_path / "r.csv", truth)
    assert finds.accuracy == whole.accuracy
    assert finds.overall_amounts.rmse == pytest.approx(whole.overall_amounts.rmse, rel=1e-4)


def test_a_substance_that_the_library_lacks_counts_as_missed(result):
    truth = Truth(result.samples, [*names(4), "other"], np.column_stack([AMOUNTS > 0, np.ones(80)]))
    scored = sersplat.evaluate(result, truth)
    assert (scored.accuracy, scored.by_substance["other"].recall, scored.amounts) == (0, 0, {})


def test_samples_on_one_side_only_are_not_passed_over_in_silence(result):
    with pytest.raises(InputError, match="no row for 1 of the samples"):
        sersplat.evaluate(result, Truth(result.samples[1:], names(4), AMOUNTS[1:]))
    with pytest.warns(SersplatWarning, match="1 samples of the truth"):
        sersplat.evaluate(result, Truth([*result.samples, "more"], names(4), np.vstack([AMOUNTS, AMOUNTS[0]])))
