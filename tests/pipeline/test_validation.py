import numpy as np
import pytest
from scipy import stats
from synthetic import SHIFTS, compositions, library, mixed, names

import sersplat
from sersplat import Library, Mixtures, Spectra
from sersplat.errors import SersplatWarning
from sersplat.pipeline.validation import performances
from sersplat.plugin import HeldOut


def held_out(true, predicted):
    shape = true.shape
    return HeldOut(names(shape[0]), true, predicted, ["g"] * shape[1], np.zeros(shape, bool), np.zeros(shape[1], bool))


def test_the_figures_recover_errors_that_were_put_in():
    rng = np.random.default_rng(0)
    recipes = rng.uniform(0, 10, (300, 3))
    true, shared = np.repeat(recipes, 3, axis=0), np.repeat(rng.normal(0, 0.12, (300, 3)), 3, axis=0)
    found = true + shared + rng.normal(0, 0.09, true.shape)
    found[:, 1] += 0.05 * true[:, 2]
    a, b, _ = performances(held_out(true, found), ["a", "b", "c"]).values()
    np.testing.assert_allclose([a.rmse, a.repeatability], [0.15, 0.09], rtol=0.08)
    np.testing.assert_allclose([a.detection_limit, a.quantitation_limit], [0.495, 1.5], rtol=0.15)
    assert a.working_range == (a.quantitation_limit, true[:, 0].max())
    assert b.cross_talk["c"].value == pytest.approx(0.05, abs=0.006)
    assert (b.cross_talk["c"].significant, a.cross_talk["c"].significant, b.bias.significant) == (True, False, True)

    means = found.reshape(300, 3, 3).mean(axis=1)[:, 0]
    line, test = stats.linregress(recipes[:, 0], means), stats.ttest_1samp(means - recipes[:, 0], 0)
    np.testing.assert_allclose([a.slope.value, a.intercept.value], [line.slope, line.intercept])
    np.testing.assert_allclose([a.bias.value - a.bias.margin], test.confidence_interval().low, atol=1e-4)


def test_recovery_is_given_for_each_level():
    true = np.repeat([0.0, 1, 2, 4], 2)[:, None]
    (figures,) = performances(held_out(true, 0.9 * true + [[0.1], [-0.1]] * 4), ["a"]).values()
    np.testing.assert_allclose([level.recovery for level in figures.levels], [np.nan, 0.9, 0.9, 0.9])
    np.testing.assert_allclose([level.deviation for level in figures.levels], 0.1 * np.sqrt(2))


def standards(count=20, slip=1.0):
    amounts = compositions(count, 3, seed=5)
    stated = amounts.copy()
    stated[4, amounts[4].argmax()] *= slip
    scatter = np.random.default_rng(0).lognormal(0, 0.02, amounts.shape)
    return Mixtures(mixed(amounts * scatter).replace(names=[f"std{n}" for n in range(count)]), names(3), stated, "mM")


@pytest.mark.parametrize("slip", [10, 0.1])
@pytest.mark.parametrize("references", [library(3), None])
def test_a_mistyped_standard_is_named_and_changes_nothing(slip, references):
    with pytest.warns(SersplatWarning, match="suspect standards.*std4 is said to hold"):
        method = sersplat.train(references, standards=standards(slip=slip))
    assert [text.split()[0] for text in method.validate().suspects] == ["std4"]
    truth = compositions(40, 3)
    result = method.analyze(mixed(truth))
    assert np.sqrt(np.mean((result.amount - truth) ** 2)) < 0.012
    assert (result.present == (truth > 0)).mean() > 0.98


def series(stated, true):
    spectra = mixed(np.repeat(true, 2)[:, None], amount=np.repeat(stated, 2), unit="mM")
    return Library(spectra.replace(names=["s0"] * len(spectra)), Spectra(library(2).means[1], SHIFTS, ["s1"]))


def test_a_series_of_references_is_validated_and_screened_too():
    true = np.array([0.1, 0.2, 0.32, 0.5, 0.8, 1])
    with pytest.warns(SersplatWarning, match="reference 5 of s0 is said to hold 3.2"):
        method = sersplat.train(series(np.where(true == 0.32, 3.2, true), true))
    validation = method.validate()
    assert (list(validation.substances), validation.unvalidated) == (["s0"], ["s1"])
    assert validation.substances["s0"].rmse < 0.01
    np.testing.assert_allclose(method.analyze(mixed([[0.6]])).amount[0, 0], 0.6, rtol=0.02)


def test_a_series_whose_signal_does_not_rise_gives_no_amounts():
    with pytest.warns(SersplatWarning, match="s0 gets no amounts"):
        method = sersplat.train(series([1.0, 2, 4, 8], [0.6, 0.5, 0.6, 0.5]))
    assert np.isnan(method.analyze(mixed([[0.6]])).amount).all()
    assert not method.validate().substances["s0"].usable


def test_a_saved_method_validates_alike(tmp_path):
    method = sersplat.train(library(3), standards=standards(8))
    method.save(tmp_path / "m.sersplat")
    first, second = (
        each.validate().substances["s1"] for each in (method, sersplat.Method.load(tmp_path / "m.sersplat"))
    )
    assert (first.rmse, first.bias, first.working_range) == (second.rmse, second.bias, second.working_range)


def test_train_prints_the_short_form_and_writes_the_report(run, tmp_path):
    status, shown, _ = run(
        "train -l library.csv --standards samples.csv --amounts truth.csv -o m.sersplat --report v.html"
    )
    assert status == 0
    assert "working range" in shown
    page = (tmp_path / "v.html").read_text(encoding="utf-8")
    for words in ("Recovery and precision", "Cross-talk", "3.3 σ", "Signature", "Simulated data", "m.sersplat"):
        assert words in page
    assert "No amounts could be validated" in run("train -l library.csv -o m.sersplat --report v.html")[1]
    assert run("train -l library.csv -o other.sersplat --report v.txt")[0] == 2
    assert not (tmp_path / "other.sersplat").exists()
