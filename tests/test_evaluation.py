import numpy as np
import pytest
from sklearn import metrics
from synthetic import compositions, library, mixed, names

import sersplat
from sersplat import Library, Limits, Mixtures, Result, Truth
from sersplat.errors import InputError, SersplatWarning
from sersplat.files import bulk_tables
from sersplat.files.tables import write_table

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


@pytest.mark.parametrize(("drift", "faults"), [(1.0, 0), (1.2, 2)])
def test_check_samples_show_whether_the_calibration_still_holds(drift, faults):
    def measured(amounts, seed, gain=1.0):
        spectra = mixed(gain * amounts * np.random.default_rng(seed).lognormal(0, 0.02, amounts.shape), seed=seed)
        return Mixtures(spectra, names(2), amounts, "mM")

    method = sersplat.train(library(2), standards=measured(compositions(20, 2), 1))
    checks = measured(compositions(30, 2, seed=2), 2, drift)
    scored = sersplat.evaluate(method.analyze(checks.spectra, limits=Limits(["s0"], [500], ["µM"])), checks)
    assert [len(scores.faults) for scores in scored.amounts.values()] == [faults] * 2
    # 2 % of a mean amount of 0.6, as estimated from some 15 standards: a standard error of 18 %.
    assert scored.amounts["s0"].expected == pytest.approx(0.012, rel=0.5)
    counts, true = scored.by_limit["s0"], checks.amounts[:, 0]
    assert counts.right + counts.inconclusive + counts.false_fails == 30
    assert counts.false_fails <= ((true <= 0.5) & (drift * true > 0.5)).sum()
    assert bool(counts.false_fails) == bool(faults)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet"])
@pytest.mark.parametrize("all", [False, True])
def test_large_tables_read_as_small_ones_do(tmp_path, monkeypatch, suffix, all):
    samples = ["007", "=1+1", 'a,"b"\nc', *map(str, range(77))]
    spectra = mixed(AMOUNTS, x=np.arange(80) / 2, well=["A1", ""] * 40).replace(names=samples)
    result = sersplat.train(library(amount=1.0, unit="mM")).analyze(spectra, limits=Limits(["s1"], [0.5], ["mM"]))
    result.save(path := tmp_path / f"r{suffix}", all)
    write_table(truth := tmp_path / f"t{suffix}", [{"sample": samples, "s0 (mM)": AMOUNTS[:, 0]}])
    small = Result.read(path), sersplat.read_truth(truth)
    monkeypatch.setattr(bulk_tables, "LEAST_BYTES", 0)
    for module in ("results.read_table", "truth.read_cells"):
        monkeypatch.setattr(f"sersplat.files.{module}", None)
    large = Result.read(path), sersplat.read_truth(truth)
    np.testing.assert_equal(large[0].columns(True), small[0].columns(True))
    np.testing.assert_equal(vars(large[1]), vars(small[1]))
    assert large[0].samples == samples
