from dataclasses import replace

import numpy as np
import pytest
import synthetic
from synthetic import SHIFTS, compositions, mixed, pure

import sersplat
from sersplat import Library, Spectra
from sersplat.condition.damage import screen
from sersplat.learn import training
from sersplat.learn.pool import pooled
from sersplat.learn.trial import Trial
from sersplat.pipeline.method import train_method


def tried(amounts, error):
    """The trial of a component that is the fourth substance, with so much of the second in it."""
    run, library = mixed(amounts), synthetic.library(3)
    found = sersplat.discover(run, library)
    spectrum = Spectra([pure(3) + error * pure(1)], SHIFTS, ["unknown 1"])
    trial = Trial.of(pooled([screen(run)]), sersplat.train(library), found, train_method)
    return run, trial, [replace(found.components[0], spectrum=spectrum)]


def test_a_reference_that_only_follows_a_component_is_given_back_to_it():
    amounts = np.column_stack([compositions(60, 3, most=1), np.ones(60)])
    run, trial, components = tried(amounts, -0.15)
    assert synthetic.exact(trial.method(components).analyze(run), amounts) < 0.5
    assert synthetic.exact(trial.mended(components).analyze(run), amounts) > 0.95


def test_a_sound_component_is_left_as_it_is():
    _, trial, components = tried(compositions(60, 4), 0)
    assert trial.mended(components).learnt.components[0].spectrum is components[0].spectrum


def test_a_run_of_one_unknown_substance_stays_flagged():
    result = sersplat.analyze(mixed(np.tile([0, 0, 0, 1.0], (30, 1))), synthetic.library(3))
    assert result.flags["unknown"].all()
    assert result.present.tolist() == [[False, False, False, True]] * 30


def test_a_slow_model_is_not_trained_on_a_component_that_changes_no_call(monkeypatch):
    monkeypatch.setattr(training, "_is_slow", lambda recipe: True)
    amounts = np.repeat(np.eye(4), 10, axis=0)
    with pytest.warns(UserWarning, match="trained without it"):
        result = sersplat.analyze(mixed(amounts), synthetic.library(3))
    assert synthetic.exact(result, amounts[:, :3]) == 1
    np.testing.assert_array_equal(result.flags["unknown"], amounts[:, 3] > 0)


@pytest.mark.filterwarnings("ignore:the run holds something")
def test_a_run_of_bare_substrate_holds_nothing(shared, tmp_path):
    whole = Library.read(shared / "data/nanoplastics/library.csv")
    run, library = Spectra(whole.blanks.intensities, whole.blanks.shifts), Library(whole.spectra[whole.labels >= 0])
    sersplat.train(library, samples=run).save(tmp_path / "m.sersplat")
    method = sersplat.Method.load(tmp_path / "m.sersplat")
    for again in (method, method.refit()):
        assert again.analyze(run).present[:, :3].any(axis=1).mean() == pytest.approx(0, abs=0.03)
