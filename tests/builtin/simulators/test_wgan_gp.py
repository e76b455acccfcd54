from dataclasses import replace

import numpy as np
import pytest
import torch

import sersplat
from sersplat import Library, Mixtures, Spectra, demo
from sersplat.builtin.simulators.compositions import table_one
from sersplat.builtin.simulators.wgan_gp import trainer
from sersplat.builtin.simulators.wgan_gp.base import Base
from sersplat.errors import UsageError

SHIFTS = np.linspace(500, 1700, 300)
REFERENCES = Spectra(demo.library(1, noise=0, blanks=0).means, demo.SHIFTS).on(SHIFTS).intensities
LIBRARY = Library(Spectra(REFERENCES, SHIFTS, demo.SUBSTANCES))
EFFECTS = ("spot", "band_intensity", "band_shift", "baseline", "drift", "broadening", "response", "pure", "blank")
SOURCE = {"name": "linear", "compositions": "table1", "noise": 0.002, "noise_spread": 1} | dict.fromkeys(EFFECTS, 0)
UNSEEN = np.array([[0.2, 0.3, 0.5], [0.65, 0, 0.35], [0, 0.85, 0.15]])


def trained(simulator=SOURCE, standards=None, device="cpu", cache=False, **options):
    gan = {"name": "wgan_gp", "steps": 2, "mixtures": 450, "channels": 8, "batch": 8} | options
    return sersplat.train(LIBRARY, [simulator, gan], standards=standards, device=device, cache=cache)


@pytest.fixture(scope="module")
def method():
    return trained()


def test_unseen_compositions_are_those_asked_for(method):
    made = sersplat.simulate(method, amounts=UNSEEN).spectra.intensities
    assert min(np.corrcoef(a, b)[0, 1] for a, b in zip(made, UNSEEN @ REFERENCES, strict=True)) > 0.999
    np.testing.assert_allclose(sersplat.nnls(REFERENCES, made)[0], UNSEEN, atol=0.01)


def test_its_own_compositions_fill_the_gradients_and_keep_the_sets(method):
    amounts = sersplat.simulate(method, count=500).amounts
    assert len(np.unique(amounts, axis=0)) > 200
    assert set(np.count_nonzero(amounts, axis=1)) == {2, 3}
    np.testing.assert_allclose(amounts.sum(axis=1), 1)


def test_the_base_tells_spot_variation_from_noise_and_invents_no_absent_substance():
    rng, amounts = np.random.default_rng(0), np.repeat(table_one(), 30, axis=0)
    weights = amounts * (1 - 0.2 * amounts) * rng.lognormal(0, [0.1, 0, 0.05], amounts.shape)
    spectra = weights @ REFERENCES + rng.normal(0, 0.003 * REFERENCES.max(), (len(amounts), len(SHIFTS)))
    base, residues = Base.fit(spectra, SHIFTS, amounts)
    np.testing.assert_allclose(base.spot, [0.1, 0, 0.05], atol=0.015)
    assert residues.std() == pytest.approx(1, abs=0.1)
    asked = np.tile([0.7, 0.3, 0], (500, 1))
    found = np.linalg.lstsq(REFERENCES.T, replace(base, drift=0).compose(asked, np.zeros((500, len(SHIFTS))), rng).T)[0]
    np.testing.assert_allclose(found.mean(axis=1), asked[0] * (1 - 0.2 * asked[0]), atol=0.02)
    assert np.abs(found[2]).max() < 0.005


def test_the_critic_teaches_what_the_base_lacks():
    """The base has one noise level, which gives a spread of 0.04 here; the simulator's varies ninefold."""
    uneven = trained(SOURCE | {"noise_spread": 3}, steps=200, batch=16, learning_rate=0.006, channels=16)
    amounts = np.tile(UNSEEN[0], (200, 1))
    levels = (sersplat.simulate(uneven, amounts=amounts).spectra.intensities - amounts @ REFERENCES).std(axis=1)
    assert 0.25 < np.log(levels).std() < 1.2


def test_the_penalty_of_a_linear_critic_has_a_closed_form():
    slopes = torch.tensor([3.0, 4.0])
    assert trainer.gradient_penalty(lambda x: x @ slopes, torch.ones(5, 2), torch.zeros(5, 2)).item() == 16


def test_it_learns_from_standards_and_also_leaves_substances_out():
    amounts = np.repeat(table_one()[21:], 3, axis=0)
    noise = np.random.default_rng(0).normal(0, 1, (len(amounts), len(SHIFTS)))
    standards = Mixtures(Spectra(amounts * [1, 2, 1] @ REFERENCES + noise, SHIFTS), demo.SUBSTANCES, amounts)
    method = trained(standards=standards, source="standards")
    made = sersplat.simulate(method, count=100)
    np.testing.assert_allclose(
        sersplat.nnls(REFERENCES, made.spectra.intensities)[0], made.amounts * [1, 2, 1], atol=0.03
    )
    assert (made.amounts == 0).any(axis=0).all()
    with pytest.raises(UsageError, match="none were given"):
        trained(source="standards")


@pytest.mark.parametrize("base", [True, False])
def test_it_is_saved_with_its_curves(base, tmp_path):
    method = trained(base=base)
    method.save(tmp_path / "m.sersplat")
    loaded = sersplat.Method.load(tmp_path / "m.sersplat", "cpu")
    np.testing.assert_array_equal(*(sersplat.simulate(m).spectra.intensities for m in (method, loaded)))
    assert set(loaded.simulators[-1].overview()[0].series) == {"Wasserstein distance", "gradient penalty", "generator"}


def test_an_interrupted_run_resumes_exactly(monkeypatch, tmp_path):
    monkeypatch.setenv("SERSPLAT_CACHE", str(tmp_path))
    options, updates, descend = {"steps": 52, "critic_steps": 1, "batch": 2}, [], trainer.descend
    whole = trained(**options).simulators[-1]

    def interrupted(*arguments):
        updates.append(descend(*arguments))
        if len(updates) == 102:
            raise KeyboardInterrupt

    monkeypatch.setattr(trainer, "descend", interrupted)
    with pytest.raises(KeyboardInterrupt):
        trained(cache=True, **options)
    np.testing.assert_equal(vars(trained(cache=True, **options).simulators[-1].state()), vars(whole.state()))
    assert len(updates) == 106


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_one_trained_on_cuda_generates_alike_on_the_cpu(tmp_path):
    method = trained(device="cuda")
    method.save(tmp_path / "m.sersplat")
    loaded = sersplat.Method.load(tmp_path / "m.sersplat", "cpu")
    np.testing.assert_allclose(*(sersplat.simulate(m).spectra.intensities for m in (method, loaded)), atol=1)
