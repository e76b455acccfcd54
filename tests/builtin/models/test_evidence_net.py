from itertools import combinations

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter1d

import sersplat
from sersplat import Library, Spectra, demo, kernels
from sersplat.builtin.networks.matching import subsets, training
from sersplat.builtin.networks.matching.grid import band_passed
from sersplat.errors import SersplatWarning

LIBRARY, SAMPLES = demo.library(6), demo.samples(4, blanks=4)
TINY = {"scenes": 32, "steps": 3, "batch": 8}
AXIS = np.arange(400.0, 1000, 2)


def trained(library=LIBRARY, options=(), **settings):
    settings = {"audit": False, "cache": False, "device": "cpu"} | settings
    return sersplat.train(library, [{"name": "evidence_net", **TINY, **dict(options)}], **settings)


def lorentzians(centres, heights=1.0):
    return (np.asarray(heights)[..., None] / (1 + ((AXIS - np.asarray(centres)[..., None]) / 5) ** 2)).sum(axis=-2)


def right(method, spectra, truth):
    return (method.analyze(spectra).present == truth).all(axis=1).mean()


@pytest.fixture(scope="module")
def method():
    return trained(options={"scenes": 1024, "steps": 150, "batch": 64})


def test_pure_spectra_teach_it_mixtures_and_blanks(method):
    assert right(method, SAMPLES.spectra, SAMPLES.amounts > 0) > 0.9


def test_gain_baseline_offset_gaps_and_a_shorter_axis_change_few_calls(method):
    values = SAMPLES.spectra.intensities.copy()
    values[::2, 600:606] = np.nan
    changed = Spectra(1e-6 * (values + 3 * demo.SHIFTS)[:, 80:-30], demo.SHIFTS[80:-30] + 4)
    assert right(method, changed, SAMPLES.amounts > 0) > 0.85


def test_it_finds_nothing_in_noise_foreign_bands_or_a_flat_line(method):
    noise = np.random.default_rng(0).normal(size=(10, len(demo.SHIFTS)))
    foreign = noise + sum(100 / (1 + ((demo.SHIFTS - at) / 8) ** 2) for at in (700, 1130, 1730))
    spectra = Spectra(np.vstack([noise, foreign, 0 * noise[:1] + 5, np.nan * noise[:1]]), demo.SHIFTS)
    assert (method.model.predict(spectra).probability < 0.5).all()


def test_eighty_substances_whose_band_ratios_have_changed_need_the_training():
    rng = np.random.default_rng(0)
    centres, heights = rng.uniform(420, 980, (80, 6)), rng.uniform(0.2, 1, (80, 6))
    library = Library(Spectra(lorentzians(centres, heights), AXIS))
    held = rng.permuted(np.tile(np.arange(80), (60, 1)), axis=1)[:, :2]
    values = lorentzians(centres[held], heights[held] * rng.lognormal(0, 0.5, (60, 2, 6))).sum(axis=1)
    spectra, truth = Spectra(values + rng.normal(0, 0.02, values.shape), AXIS), np.eye(80)[held].any(axis=1)
    untrained, taught = (
        right(sersplat.train(library, ["two_stage"], options={"evidence_net": each}, audit=False), spectra, truth)
        for each in ({"steps": 0}, {"scenes": 1024, "steps": 150, "batch": 48})
    )
    assert taught > max(0.7, untrained + 0.1)


def test_a_substance_is_found_in_either_of_its_forms():
    rng = np.random.default_rng(0)
    values = np.repeat(lorentzians([[500, 700, 900], [550, 620, 830], [450, 760, 950]]), 4, axis=0)
    spectra = Spectra(values + rng.normal(0, 0.01, values.shape), AXIS, ["a"] * 8 + ["b"] * 4)
    with pytest.warns(SersplatWarning, match="another form"):
        method = trained(Library(spectra), {"scenes": 256, "steps": 80, "batch": 32})
    assert right(method, spectra, np.repeat(np.eye(2, dtype=bool), (8, 4), axis=0)) == 1


def test_the_explanation_shows_a_missing_band(method):
    pure = demo.library(1, seed=3).replicates(1)
    values = pure.intensities.copy()
    gone = np.abs(demo.SHIFTS - 560) < 30
    values[0, gone] = np.interp(demo.SHIFTS[gone], demo.SHIFTS[~gone], values[0, ~gone])
    values[0, gone] += np.random.default_rng(0).normal(0, 5, gone.sum())  # a bare line counts as unmeasured
    whole, lacking = (method.explain(each)[0].series["thiram"] for each in (pure, Spectra(values, demo.SHIFTS)))
    band = np.abs(whole[0] - 560).argmin()
    assert whole[0][band] == pytest.approx(560, abs=3)
    assert whole[1][band] == pytest.approx(1, abs=0.15) and lacking[1][band] < 0.2


def test_a_saved_method_answers_alike_in_any_company(method, tmp_path):
    method.save(tmp_path / "m.sersplat")
    alone = sersplat.Method.load(tmp_path / "m.sersplat", "cpu").analyze(SAMPLES.spectra[5:8])
    assert np.array_equal(alone.probability, method.analyze(SAMPLES.spectra).probability[5:8])


def test_training_resumes_exactly_on_any_number_of_threads(monkeypatch, tmp_path):
    monkeypatch.setenv("SERSPLAT_CACHE", str(tmp_path))
    monkeypatch.setattr(training, "ROUND", 8)
    settings, steps, descend = {"options": {"steps": 53}, "validation": SAMPLES}, [], training.descend
    whole = trained(**settings).model

    def interrupted(*arguments):
        steps.append(descend(*arguments))
        if len(steps) == 52:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "descend", interrupted)
    monkeypatch.setattr(kernels, "threads", lambda: 3)
    with pytest.raises(KeyboardInterrupt):
        trained(cache=True, **settings)
    np.testing.assert_equal(vars(trained(cache=True, **settings).model.state()), vars(whole.state()))
    assert len(steps) == 55 and len(whole.history["validation"]) == 2


@pytest.mark.parametrize(("substances", "length"), [(1, 20), (12, 3000)])
def test_any_library_size_and_spectrum_length(substances, length):
    spectra = Spectra(np.random.default_rng(0).random((substances, length)), np.linspace(200, 2000, length))
    probability = trained(Library(spectra)).model.predict(spectra).probability
    assert probability.shape == (substances, substances) and np.isfinite(probability).all()


def test_one_sweep_solves_every_subset():
    columns = np.random.default_rng(0).normal(size=(5, 30))
    solved = subsets._swept(torch.tensor(columns @ columns.T)[None])[0].numpy()
    for members in (list(each) for size in range(1, 5) for each in combinations(range(4), size)):
        weights, error = np.linalg.lstsq(columns[members].T, columns[4])[:2]
        np.testing.assert_allclose(solved[[*members, 4], sum(1 << k for k in members)], [*weights, *error], rtol=1e-6)


def test_the_band_pass_is_a_difference_of_gaussians_that_leaves_nothing_of_a_slope():
    values = np.random.default_rng(0).normal(size=(2, 500))
    expected = gaussian_filter1d(values, 1.2) - gaussian_filter1d(values, 24)
    np.testing.assert_allclose(band_passed(values)[:, 100:-100], expected[:, 100:-100], atol=2e-3)
    np.testing.assert_allclose(band_passed(np.arange(500.0)[None]), 0, atol=0.05)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
@pytest.mark.parametrize(("first", "second"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_method_moves_between_devices(tmp_path, first, second):
    method = trained(device=first, options={"steps": 20})
    method.save(tmp_path / "m.sersplat")
    moved = sersplat.Method.load(tmp_path / "m.sersplat", second)
    assert moved.model.matcher.runner.device.type == second and moved.explain(SAMPLES.spectra[0])
    np.testing.assert_allclose(*(each.analyze(SAMPLES.spectra).probability for each in (method, moved)), atol=0.01)
