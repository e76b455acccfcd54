from dataclasses import replace

import numpy as np
import pytest
import torch

import sersplat
from sersplat import Library, Mixtures, Spectra
from sersplat.builtin.quantifiers.rs_mlp.filters import BANKS
from sersplat.builtin.quantifiers.rs_mlp.simulator import Readings
from sersplat.errors import InputError, SersplatWarning

AXIS, NAMES = np.arange(400.0, 900, 2), ["a", "b", "c"]
CENTRES = np.array([[480, 700], [560, 720], [620, 820]])
PURE = (1 / (1 + ((AXIS - CENTRES[..., None]) / 7) ** 2)).sum(axis=1)
LIBRARY = Library(Spectra(PURE, AXIS, NAMES))
BRIEFLY = {"steps": 120, "tuning_steps": 40}


def blends(count, seed, competition=0.1, amounts=None, unit="µM"):
    """Up to 10 µM of each, competing for the surface."""
    rng = np.random.default_rng(seed)
    amounts = rng.uniform(0, 10, (count, 3)) * (rng.random((count, 3)) < 0.8) if amounts is None else amounts
    signals = amounts * [1, 2, 0.5] / (1 + competition * amounts.sum(axis=1, keepdims=True))
    values = signals * rng.lognormal(0, 0.02, signals.shape) @ PURE + rng.normal(5, 0.02, (count, len(AXIS)))
    return Mixtures(Spectra(values, AXIS), NAMES, amounts, unit)


def trained(standards, options=BRIEFLY, **settings):
    settings = {"cache": False, "device": "cpu"} | settings
    return sersplat.train(LIBRARY, [{"name": "rs_mlp_amounts", **options}], standards=standards, **settings)


def error(method, test):
    return np.sqrt(np.mean((np.nan_to_num(method.analyze(test.spectra).amount) - test.amounts) ** 2))


STANDARDS, TEST = blends(24, 0), blends(200, 1)


@pytest.fixture(scope="module")
def method():
    return trained(STANDARDS)


def test_it_answers_in_the_standards_units_with_honest_intervals(method):
    result, held = method.analyze(TEST.spectra), TEST.amounts > 0
    assert result.units == ["µM"] * 3
    assert 0.88 <= ((result.amount_low <= TEST.amounts) & (TEST.amounts <= result.amount_high))[held].mean() <= 0.995
    assert np.median((result.amount_high - result.amount_low)[held]) < 6 * error(method, TEST)


def test_the_network_learns_the_competition_that_the_filters_cannot(method):
    assert error(method, TEST) < 0.5 * error(trained(STANDARDS, {"steps": 0, "tuning_steps": 0}), TEST)


def test_what_the_standards_do_not_cover_is_flagged_or_withheld(method):
    spectra = TEST.spectra[:20]
    foreign = method.analyze(spectra.replace(intensities=spectra.intensities + 3 / (1 + ((AXIS - 770) / 7) ** 2)))
    assert foreign.flags["unlike_standards"].all() and not method.analyze(spectra).flags["unlike_standards"].any()
    assert method.analyze(blends(1, 2, amounts=np.array([[30.0, 2, 2]])).spectra).flags["extrapolated"][0, 0]
    with pytest.warns(SersplatWarning, match="standards' range"):
        assert np.isnan(method.analyze(spectra.on(AXIS[60:])).amount).all()


def test_a_saved_method_answers_alike_and_validates(method, tmp_path):
    method.save(tmp_path / "m.sersplat")
    loaded = sersplat.Method.load(tmp_path / "m.sersplat", "cpu")
    np.testing.assert_allclose(loaded.analyze(TEST.spectra[3]).amount[0], method.analyze(TEST.spectra[:9]).amount[3])
    found = loaded.quantifier.held_out()
    assert np.sqrt(np.mean((found.predicted - found.true) ** 2)) == pytest.approx(error(method, TEST), rel=0.6)
    loaded.validate().save(tmp_path / "validation.html")


def test_parts_of_a_whole_do_not_depend_on_brightness():
    standards, test = (
        blends(count, count, amounts=np.random.default_rng(count).dirichlet([2] * 3, count) * 100, unit="%")
        for count in (8, 30)
    )
    method = trained(standards, {"steps": 20, "tuning_steps": 5})
    result = method.analyze(test.spectra.replace(intensities=7 * test.spectra.intensities))
    np.testing.assert_allclose(result.amount, test.amounts, atol=4)
    assert result.units == ["%"] * 3


def test_amounts_that_the_spectra_do_not_show_are_refused():
    amounts = STANDARDS.amounts.copy()
    amounts[:, 2] = np.random.default_rng(5).uniform(0, 10, len(amounts))
    with pytest.warns(SersplatWarning, match="c gets no amounts"):
        amount = trained(replace(STANDARDS, amounts=amounts)).analyze(TEST.spectra).amount
    assert np.isnan(amount[:, 2]).all() and np.isfinite(amount[TEST.amounts.any(axis=1), :2]).all()


def test_too_few_standards_are_refused():
    for standards in (None, blends(4, 0), replace(STANDARDS, amounts=1.0 * (STANDARDS.amounts > 0))):
        with pytest.raises(InputError, match="6 or more different blends"):
            trained(standards)


def test_a_simulator_that_saw_every_standard_leaves_the_cross_validation_alone():
    plain, lent = (trained(blends(8, 0), {"steps": 5, "tuning_steps": 0, "borrowed": share}) for share in (0, 0.1))
    np.testing.assert_array_equal(*(each.quantifier.held_out().predicted for each in (plain, lent)))
    assert error(plain, TEST) != error(lent, TEST)


@pytest.mark.parametrize("bank", BANKS)
def test_each_bank_reads_a_linear_mixture(bank):
    standards, test = blends(30, 0, competition=0), blends(30, 1, competition=0)
    weights = bank.fit(standards.spectra.intensities - 5, standards.amounts, PURE)
    readings = (test.spectra.intensities - 5) @ weights[:3].T
    assert np.corrcoef(readings.T, test.amounts.T).diagonal(3).min() > 0.99


def test_the_simulator_recovers_langmuirs_law():
    amounts = np.random.default_rng(0).uniform(0, 1, (60, 2))

    def law(amounts):
        return np.column_stack([amounts * [3, 1], np.ones(len(amounts))]) / (1 + amounts @ [2, 0.5])[:, None]

    simulator = Readings.fit(law(amounts), amounts, closed=False)
    readings, drawn = simulator.simulate(100, np.random.default_rng(1))
    np.testing.assert_allclose(readings * simulator.scale, law(drawn), atol=0.05)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
def test_one_trained_on_cuda_answers_alike_on_the_cpu(tmp_path):
    method = trained(STANDARDS, device="cuda")
    method.save(tmp_path / "m.sersplat")
    moved = sersplat.Method.load(tmp_path / "m.sersplat", "cpu")
    np.testing.assert_allclose(*(each.analyze(TEST.spectra).amount for each in (method, moved)), atol=1e-3)
