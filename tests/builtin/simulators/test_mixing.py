"""`linear`, `nonlinear` and `langmuir` against closed forms."""

from itertools import combinations

import numpy as np
import pytest

import sersplat
from sersplat import Library, Spectra
from sersplat.builtin.simulators.compositions import table_one
from sersplat.errors import InputError, SersplatWarning, UsageError

SHIFTS = np.arange(400.0, 1600.0)
EFFECTS = ("spot", "band_intensity", "band_shift", "noise", "baseline", "drift", "broadening", "response")
CLEAN = dict.fromkeys(EFFECTS, 0) | {"noise_spread": 1, "dilution": 1}


def band(centre):
    return np.exp(-(((SHIFTS - centre) / 8) ** 2) / 2)


REFERENCES = np.array([4 * band(600) + band(1000), 2 * band(612), band(1300) + 3 * band(1005), band(800)])
LIBRARY = Library(Spectra(REFERENCES, SHIFTS, list("abcd")))
AMOUNTS = np.array([[0.4, 0.3, 0.2, 0.1], [0.5, 0, 0.5, 0], [0, 1, 0, 0], [0, 0, 0, 0]])


def simulate(name="linear", library=LIBRARY, count=2000, amounts=None, seed=0, **options):
    return sersplat.simulate(library, [{"name": name, **CLEAN, **options}], count=count, amounts=amounts, seed=seed)


def values(*arguments, **options):
    return simulate(*arguments, **options).spectra.intensities


def repeated(substance, **options):
    return values(amounts=np.tile(np.eye(4)[substance], (2000, 1)), **options)


def test_linear_is_the_weighted_sum():
    mixtures = simulate()
    np.testing.assert_allclose(mixtures.spectra.intensities, mixtures.amounts @ REFERENCES, atol=1e-5)


def test_nonlinear_is_the_papers_sum_over_pairs():
    expected = AMOUNTS * (1 - 0.05 * AMOUNTS) @ REFERENCES
    for (i, first), (j, second) in combinations(enumerate(REFERENCES), 2):
        mask = (first > 0.1 * first.max()) | (second > 0.1 * second.max())
        product = first * second / (8 * np.sqrt(first.max() * second.max()))
        expected += 5 * np.outer(AMOUNTS[:, i] * AMOUNTS[:, j], product * mask)
    np.testing.assert_allclose(values("nonlinear", amounts=AMOUNTS, beta=5), expected, atol=1e-5)


def test_langmuir_signals_follow_the_coverage():
    binding = np.array([2, 20, 2, 2])
    coverage = binding * AMOUNTS / (1 + AMOUNTS @ binding)[:, None]
    expected = coverage / (binding / (1 + binding)) @ REFERENCES
    np.testing.assert_allclose(values("langmuir", amounts=AMOUNTS, affinities={"B": 10}), expected, atol=1e-5)
    with pytest.raises(UsageError, match="'z', which the library lacks"):
        simulate("langmuir", affinities={"z": 2})


def test_table_one_is_dealt_evenly():
    three = Library(LIBRARY.spectra[:3])
    amounts = simulate(library=three, count=90, compositions="table1", pure=0, blank=0, dilution=4).amounts
    ratios, counts = np.unique(amounts, axis=0, return_counts=True)
    np.testing.assert_array_equal(ratios, np.unique(table_one(), axis=0))
    assert counts.tolist() == [2] * 45
    assert np.bincount(np.count_nonzero(ratios, axis=1)).tolist() == [0, 0, 21, 24]
    np.testing.assert_allclose(ratios.sum(axis=1), 1)


@pytest.mark.parametrize("substances", [1, 2, 4])
@pytest.mark.parametrize("compositions", ["random", "table1"])
def test_any_number_of_substances_gives_fractions_or_blanks(substances, compositions):
    amounts = simulate(library=Library(LIBRARY.spectra[:substances]), count=300, compositions=compositions).amounts
    assert set(amounts.sum(axis=1).round(9)) == {0, 1}
    assert amounts.any(axis=0).all()


def test_random_compositions_keep_to_their_options():
    amounts = simulate(largest=3, smallest_fraction=0.2, pure=0.3, blank=0.1, trace=0).amounts
    np.testing.assert_allclose(np.bincount(np.count_nonzero(amounts, axis=1)) / 2000, [0.1, 0.3, 0.3, 0.3], atol=0.03)
    assert amounts[amounts > 0].min() >= 0.2
    traced = simulate(pure=0, blank=0, trace=1).amounts
    least = np.where(traced > 0, traced, 1).min(axis=1)
    assert 0.005 <= least.min() < 0.006 and least.max() <= 0.05
    totals = simulate(blank=0, dilution=10).amounts.sum(axis=1)
    assert 0.1 <= totals.min() < 0.11 and 0.9 < totals.max() <= 1


def test_noise_baseline_spot_and_spikes_have_their_stated_sizes():
    assert (repeated(0, noise=0.02) - REFERENCES[0]).std() == pytest.approx(0.08, rel=0.01)
    baselines = repeated(0, baseline=0.5) - REFERENCES[0]
    assert baselines.min() > -1e-5 and 1.95 < baselines.max() <= 2.001
    assert np.abs(np.diff(baselines)).max() < 0.02
    heights = repeated(0, spot=0.08).max(axis=1) / 4
    assert (heights.mean(), heights.std()) == pytest.approx((1, 0.08), abs=0.006)
    assert np.count_nonzero(repeated(0, spikes=2) - REFERENCES[0] > 1) / 2000 == pytest.approx(2, abs=0.1)


def test_drift_moves_and_broadening_widens_a_band():
    moved = repeated(3, drift=3)
    centres = moved @ SHIFTS / moved.sum(axis=1)
    assert (centres.min(), centres.max()) == pytest.approx((797, 803), abs=0.05)
    wide = repeated(3, broadening=6)
    variances = wide @ (SHIFTS - 800) ** 2 / wide.sum(axis=1)
    assert (variances.min(), variances.max()) == pytest.approx((64, 100), abs=0.3)


@pytest.mark.parametrize("effect", ["band_intensity", "response"])
def test_bands_of_one_substance_vary_against_each_other(effect):
    spectra = repeated(0, **{effect: 0.1})
    ratios = spectra[:, SHIFTS == 600] / spectra[:, SHIFTS == 1000] / 4
    assert ratios.mean() == pytest.approx(1, abs=0.01) and 0.02 < ratios.std() < 0.12


def test_the_background_counts_once_and_amounts_are_in_the_librarys_unit():
    water = 3 * band(1500) + 10
    rows = [2 * REFERENCES[0] + water, 8 * REFERENCES[0] + water, 5 * REFERENCES[1] + water, water]
    library = Library(Spectra(rows, SHIFTS, ["a", "a", "b", "blank"], {"amount": [2, 8, 5, np.nan], "unit": "mM"}))
    for options in ({}, {"replicates": False}, {"amounts": [[1, 20], [0, 0]]}):
        mixtures = simulate(library=library, **options)
        assert mixtures.unit == "mM"
        np.testing.assert_allclose(mixtures.spectra.intensities, mixtures.amounts @ REFERENCES[:2] + water, atol=1e-4)


def test_an_amount_asked_for_scales_the_nearest_replicate():
    saturating = Library(Spectra([band(800), 2 * band(800)], SHIFTS, ["a", "a"], {"amount": [1, 10]}))
    np.testing.assert_allclose(values(library=saturating, amounts=[[0.5], [9]]).max(axis=1), [0.5, 1.8], rtol=1e-5)


def test_replicates_are_drawn_singly_unless_turned_off():
    library, ones = Library(Spectra([band(800), 3 * band(800)], SHIFTS, ["a", "a"])), np.ones((50, 1))
    assert set(values(library=library, amounts=ones).max(axis=1).round(4)) == {1, 3}
    assert set(values(library=library, amounts=ones, replicates=False).max(axis=1).round(4)) == {2}


def test_references_are_mixed_over_the_range_that_they_share():
    gapped = np.where(abs(SHIFTS - 612) < 30, np.nan, REFERENCES[1])
    short = Spectra(REFERENCES[:1, 100:900], SHIFTS[100:900], ["a"])
    mixtures = simulate(library=Library(short, Spectra([gapped, REFERENCES[1]], SHIFTS, ["b", "b"])))
    np.testing.assert_allclose(mixtures.spectra.intensities, mixtures.amounts @ REFERENCES[:2, 100:900], atol=1e-5)


def test_references_that_share_no_range_add_only_their_own_bands():
    blank, bands = band(700) + band(1400), np.array([band(600), band(1500)])
    low, high = (
        Spectra((bands + blank)[:1, :500], SHIFTS[:500], ["a"]),
        Spectra((bands + blank)[1:, 900:], SHIFTS[900:], ["b"]),
    )
    with pytest.warns(SersplatWarning, match="share little.*'b' and 'a'"):
        mixtures = simulate(library=Library(low, high, Spectra(blank[None], SHIFTS, ["blank"])), count=20)
    np.testing.assert_allclose(mixtures.spectra.intensities, mixtures.amounts @ bands + blank, atol=1e-5)


@pytest.mark.parametrize("amounts", [[[1, 0]], [[-1, 0, 0, 0]], [[np.nan, 0, 0, 0]]])
def test_impossible_amounts_are_refused(amounts):
    with pytest.raises(InputError, match="amounts"):
        simulate(amounts=amounts)


@pytest.mark.parametrize("name", ["linear", "nonlinear", "langmuir"])
def test_a_saved_simulator_draws_the_same_mixtures(name, tmp_path):
    method = sersplat.train(LIBRARY, [name])
    method.save(tmp_path / "m.sersplat")
    before, after = (sersplat.simulate(m, seed=3) for m in (method, sersplat.Method.load(tmp_path / "m.sersplat")))
    np.testing.assert_array_equal(before.spectra.intensities, after.spectra.intensities)
    assert not np.array_equal(before.amounts, sersplat.simulate(method, seed=4).amounts)
