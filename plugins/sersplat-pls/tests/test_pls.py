import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sersplat_pls.regression import Regression
from sklearn.cross_decomposition import PLSRegression

import sersplat
from sersplat import demo
from sersplat.plugin import InputError
from sersplat.testing import checks

FEW = {"mixtures": 200, "components": 8}
KNOWN = demo.samples(per_class=10, seed=5, blanks=5)


def train(*plugins, options=FEW, **arguments):
    return sersplat.train(demo.library(8), [{"name": "pls", **options}, *plugins], audit=False, **arguments)


@pytest.mark.parametrize("check", checks("pls", FEW), ids=str)
def test_conforms(check):
    check()


@pytest.mark.parametrize("simulator", ["linear", "nonlinear", "langmuir"])
def test_learns_from_any_simulator(simulator):
    result = train(simulator).analyze(KNOWN.spectra)
    assert (result.present == (KNOWN.amounts > 0)).all(axis=1).mean() >= 0.9
    assert np.isnan(result.amount).all()


def test_calls_do_not_depend_on_brightness():
    method = train()
    bright = KNOWN.spectra.replace(intensities=1000 * KNOWN.spectra.intensities)
    assert method.analyze(bright).probability == pytest.approx(method.analyze(KNOWN.spectra).probability)


def test_finds_nothing_in_a_foreign_substance():
    bands = sum(5000 / (1 + ((demo.SHIFTS - band) / 8) ** 2) for band in (470, 720, 1130, 1700))
    foreign = demo.samples(0, blanks=10).spectra
    assert not train().analyze(foreign.replace(intensities=foreign.intensities + bands)).present.any()


def test_standards_give_amounts_whose_intervals_cover_the_truth():
    standards = demo.samples(per_class=4, seed=1)
    result = train(standards=replace(standards, amounts=standards.amounts / 2, unit="ppm")).analyze(KNOWN.spectra)
    truth = KNOWN.amounts / 2
    assert result.units == ["ppm"] * 3
    assert np.sqrt(np.mean((result.amount - truth) ** 2)) < 0.4
    assert ((result.amount_low <= truth) & (truth <= result.amount_high))[truth > 0].mean() > 0.88


def test_a_substance_that_no_standard_holds_gets_no_amount():
    standards = demo.samples(per_class=3, seed=1)
    rows = standards.amounts[:, 2] == 0
    standards = replace(standards, spectra=standards.spectra[rows], amounts=standards.amounts[rows])
    amount = train(standards=standards).analyze(KNOWN.spectra).amount
    assert np.isnan(amount).all(axis=0).tolist() == [False, False, True]


def test_refuses_too_few_blends_and_a_range_without_data():
    standards = demo.samples(per_class=1)
    with pytest.raises(InputError, match="at least 3 different blends"):
        train(standards=replace(standards, spectra=standards.spectra[:2], amounts=standards.amounts[:2]))
    with pytest.raises(InputError, match=r"set pls\.start"):
        train(options={**FEW, "start": 2500, "stop": 3000})


def low_rank(count):
    rng = np.random.default_rng(0)
    targets = rng.standard_normal((count, 3))
    return targets @ rng.standard_normal((3, 80)) + 0.01 * rng.standard_normal((count, 80)), targets


def test_the_arrays_predict_as_scikit_learn_does():
    features, targets = (values - values.mean(axis=0) for values in low_rank(60))
    expected = PLSRegression(5, scale=False).fit(features, targets[:, 0]).predict(features + 1)
    assert Regression.fit(features, targets[:, :1], 5).predict(features + 1)[0][:, 0] == pytest.approx(expected)


def test_gaps_are_filled_from_the_other_points_and_add_doubt():
    features, targets = low_rank(200)
    regression = Regression.fit(features, targets, 3)
    features[:5, :50] = features[5] = np.nan
    predicted, doubt, _ = regression.predict(features[:7])
    assert predicted[:5] == pytest.approx(targets[:5], abs=0.02)
    assert (doubt[6] == 0).all() and (doubt[:5] > 0).all() and (doubt[:5] < 0.02).all()
    assert doubt[5] == pytest.approx(1, abs=0.2)


def test_runs_from_the_command_line_through_a_method_file(tmp_path):
    references = demo.library(8).spectra.to_frame().rename(columns={"sample": "substance"})
    references.to_csv(tmp_path / "library.csv", index=False)
    KNOWN.spectra[:10].to_frame().to_csv(tmp_path / "samples.csv", index=False)
    for command in (
        "sersplat train --library library.csv --plugin pls --set pls.mixtures=200 --output pls.sersplat",
        "sersplat analyze samples.csv --method pls.sersplat --all --output result.csv",
    ):
        subprocess.run([sys.executable, "-m", *command.split()], cwd=tmp_path, check=True)
    assert pd.read_csv(tmp_path / "result.csv")["present"].tolist() == (KNOWN.amounts[:10] > 0).ravel().tolist()
    assert sersplat.Method.load(tmp_path / "pls.sersplat").describe()["plugins"]["model"]["package"] == "sersplat-pls"
