import numpy as np
import pytest
from synthetic import SHIFTS, changed, compositions, exact, library, mixed, names, pure

import sersplat
from sersplat import Library, Mixtures, Spectra, demo
from sersplat.builtin.quantifiers.calibration.references import as_standards
from sersplat.builtin.quantifiers.calibration.rigid import Rigid
from sersplat.builtin.quantifiers.calibration.views import Grid
from sersplat.errors import InputError, SersplatWarning, UsageError
from sersplat.plugin import Evidence, Model, Signals
from sersplat.testing import isolated

AMOUNTS = compositions(150)
RESPONSES = np.array([1.0, 3.0, 0.5, 2.0])


def covered(result, amounts):
    return ((result.amount_low <= amounts) & (amounts <= result.amount_high))[amounts > 0].mean()


def scattered(amounts, spread, seed=0):
    return amounts * np.random.default_rng(seed).lognormal(0, spread, np.shape(amounts))


def series(levels, response, spread=0.02):
    amounts = np.repeat(levels, 4)
    spectra = mixed(scattered(response(amounts), spread)[:, None], noise=0.003, amount=amounts, unit="µM")
    return Library(spectra.replace(names=["s0"] * len(amounts)))


def known(amounts, signals, unit="", seed=3):
    return Mixtures(mixed(signals, seed=seed), names(amounts.shape[1]), amounts, unit)


def test_without_stated_amounts_there_are_none():
    result = sersplat.analyze(mixed(AMOUNTS[:5]), library())
    assert np.isnan([result.amount, result.amount_low, result.amount_high]).all()
    assert ((result.detection_limit > 0) & (result.detection_limit < 0.2)).all()


def test_amounts_follow_the_references():
    result = sersplat.analyze(mixed(AMOUNTS), library(amount=2.0, unit="mol/L"))
    np.testing.assert_allclose(result.amount, 2 * AMOUNTS, atol=0.03)
    assert result.units == ["mol/L"] * 4
    absent = AMOUNTS == 0
    assert (result.amount_low[absent] == 0).all()
    assert (result.amount_high[absent] >= result.detection_limit[absent]).all()


def test_intervals_widen_with_the_scatter_of_the_replicates():
    truth = np.random.default_rng(0).uniform(1, 8, (300, 1))
    for spread in (0.04, 0.15):
        references = series([1, 2, 4, 8], lambda amount: amount, spread)
        assert 0.88 <= covered(sersplat.analyze(mixed(scattered(truth, spread, 1)), references), truth) <= 0.998


def test_a_saturating_series_gives_a_curve():
    def langmuir(amount):
        return 2 * amount / (4 + amount)

    truth = np.array([[1.5], [3], [7], [0.2], [500]])
    result = sersplat.analyze(mixed(langmuir(truth), noise=0.003), series([1, 2, 4, 8, 16], langmuir))
    np.testing.assert_allclose(result.amount[:4], truth[:4], rtol=0.1)
    assert result.flags["extrapolated"][:, 0].tolist() == [False, False, False, True, True]
    assert result.amount_high[-1, 0] == np.inf
    assert 16 < result.amount_low[-1, 0] <= result.amount[-1, 0] < np.inf


def test_an_amount_below_the_limit_of_quantitation_is_flagged():
    result = sersplat.analyze(mixed([[0.9, 0.12, 0, 0]], noise=0.1), library(amount=1.0))
    assert result.present[0].tolist() == [True, True, False, False]
    assert result.flags["below_loq"][0].tolist() == [False, True, False, False]
    assert not result.flags["extrapolated"].any()


def test_standards_give_response_factors():
    amounts = compositions(12, seed=5, most=4)
    standards = known(amounts, scattered(amounts * RESPONSES, 0.03), "mg/L")
    result = sersplat.analyze(mixed(scattered(AMOUNTS * RESPONSES, 0.03, 1)), library(), standards=standards)
    assert np.sqrt(np.mean((result.amount - AMOUNTS) ** 2)) < 0.025
    assert covered(result, AMOUNTS) >= 0.9
    assert result.units == ["mg/L"] * 4


@pytest.mark.parametrize(("total", "unit"), [(1, "fraction"), (100, "%")])
@pytest.mark.parametrize("with_library", [True, False])
def test_standards_with_a_constant_sum_give_fractions(total, unit, with_library):
    rng = np.random.default_rng(2)
    blends, truth = rng.dirichlet(np.full(4, 1.5), 16), rng.dirichlet(np.full(4, 4), 100)
    standards = known(blends * total, scattered(blends * RESPONSES, 0.02))
    samples = mixed(scattered(truth * RESPONSES, 0.02, 1) * rng.uniform(1, 5, (100, 1)))
    result = sersplat.analyze(samples, library() if with_library else None, standards=standards)
    assert result.units == [unit] * 4
    np.testing.assert_allclose(result.amount.sum(axis=1), total)
    assert np.sqrt(np.mean((result.amount / total - truth) ** 2)) < 0.015
    assert covered(result, truth * total) >= 0.9


def test_concentrations_that_happen_to_sum_to_a_constant_stay_concentrations():
    blends = np.random.default_rng(2).dirichlet(np.ones(4), 8)
    result = sersplat.analyze(mixed([[0.2, 0.1, 0, 0]]), library(), standards=known(blends, blends, "µM"))
    np.testing.assert_allclose(result.amount, [[0.2, 0.1, 0, 0]], atol=0.01)


@pytest.mark.parametrize("pure_ones", [True, False])
def test_references_from_standards_make_no_false_calls(pure_ones):
    standards, samples = demo.samples(4), demo.samples(10, seed=3)
    rows = (standards.amounts > 0).sum(axis=1) > (0 if pure_ones else 1)
    standards = Mixtures(standards.spectra[rows], standards.substances, standards.amounts[rows], standards.unit)
    result = sersplat.analyze(samples.spectra, None, standards=standards)
    assert (result.present & (samples.amounts == 0)).sum() <= 2
    assert exact(result, samples.amounts) >= 0.8


@pytest.mark.parametrize("seed", range(4))
def test_a_substance_that_every_standard_holds_is_not_called_where_it_is_absent(seed):
    blends = np.random.default_rng(seed).uniform(0.3, 1, (14, 4))
    result = sersplat.analyze(mixed(AMOUNTS), None, standards=known(blends, scattered(blends, 0.05, seed), "g"))
    assert not (result.probability[AMOUNTS == 0] > 0.9).any()
    assert result.present[AMOUNTS > 0].mean() > 0.97


def test_the_standards_own_gains_stay_out_of_the_estimates():
    rng = np.random.default_rng(0)
    blends = rng.dirichlet(np.ones(3), 10)
    estimated = sersplat.estimate_library(known(blends, blends * rng.uniform(0.7, 1.3, (10, 1))))
    held = np.linalg.lstsq(library(3).means.T, estimated.means.T)[0]
    assert np.abs(held - np.diag(np.diag(held))).max() < 0.04  # 0.1 by plain least squares


def test_too_few_blends_are_refused():
    blends = np.array([[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]])
    with pytest.raises(InputError, match="cannot tell their 3 substances apart"):
        sersplat.train(standards=known(blends, blends))


def test_a_standard_that_lacks_its_substance_costs_only_that_substances_amounts():
    amounts = compositions(8, seed=5, most=4)
    with pytest.warns(SersplatWarning, match="s3 gets no amounts"):
        result = sersplat.analyze(mixed(AMOUNTS), library(), standards=known(amounts, amounts * [1, 1, 1, 0], "g"))
    assert np.isnan(result.amount[:, 3]).all()
    np.testing.assert_allclose(result.amount[:, :3], AMOUNTS[:, :3], atol=0.03)


def test_a_matrix_that_the_standards_share_is_not_foreign():
    amounts = compositions(10, seed=5, most=4)
    standards, samples = known(amounts, amounts, "g"), mixed(AMOUNTS[:30])
    matrix = Mixtures(changed(standards.spectra, standards.spectra.intensities + pure(9)), names(4), amounts, "g")
    samples = changed(samples, samples.intensities + pure(9))
    assert sersplat.analyze(samples, library()).flags["unknown"].all()
    result = sersplat.analyze(samples, library(), standards=matrix)
    assert not result.flags["unknown"].any()
    np.testing.assert_allclose(result.amount, AMOUNTS[:30], atol=0.04)


class TestInternalStandard:
    gains = np.random.default_rng(4).uniform(0.3, 3, (30, 1))
    truth = np.column_stack([compositions(30, 3), np.ones(30)])

    @pytest.mark.parametrize(("held", "option"), [(1.0, {}), (0.5, {"internal_amount": 0.5})])
    def test_a_substance(self, held, option):
        truth = self.truth * [1, 1, 1, held]
        options = {"calibration": {"internal_standard": "S3", **option}}
        result = sersplat.analyze(mixed(truth * self.gains, noise=0.003), library(amount=1.0), options=options)
        np.testing.assert_allclose(result.amount, truth, atol=0.03)

    def test_the_blank(self):
        references = Library(*library(3, amount=1.0).parts, Spectra(pure(3), SHIFTS, ["blank"]))
        options = {"calibration": {"internal_standard": "blank"}}
        result = sersplat.analyze(mixed(self.truth * self.gains, noise=0.003), references, options=options)
        np.testing.assert_allclose(result.amount, self.truth[:, :3], atol=0.04)

    def test_a_solvent_whose_broad_bands_lie_under_the_references(self):
        solvent = np.exp(-(((SHIFTS - 700) / 150) ** 2)) + np.exp(-(((SHIFTS - 1640) / 50) ** 2))
        solutes = np.array([pure(k) + 0.4 * np.exp(-(((SHIFTS - 680 - 20 * k) / 150) ** 2)) for k in range(3)])
        references = Spectra([*(solutes + solvent), solvent], SHIFTS, [*names(3), "blank"], {"amount": [1, 1, 1, 0]})
        noise = np.random.default_rng(0).normal(0, 0.003, (30, len(SHIFTS)))
        samples = Spectra((self.truth[:, :3] @ solutes + solvent) * self.gains + noise, SHIFTS)
        result = sersplat.analyze(samples, Library(references), options={"calibration": {"internal_standard": "blank"}})
        np.testing.assert_allclose(result.amount, self.truth[:, :3], atol=0.04)

    def test_a_band_with_standards(self):
        shifts = np.arange(300.0, 2400, 1.3)

        def measured(amounts, gains):
            spectra = mixed(amounts, shifts, noise=0.003)
            return changed(spectra, (spectra.intensities + np.exp(-(((shifts - 2250) / 9) ** 2))) * gains)

        amounts = compositions(10, 3, seed=8)
        standards = Mixtures(measured(amounts, self.gains[:10] ** -1), names(3), amounts, "ppm")
        options = {"calibration": {"internal_standard": 2250}}
        result = sersplat.analyze(
            measured(self.truth[:, :3], self.gains), library(3), standards=standards, options=options
        )
        np.testing.assert_allclose(result.amount, self.truth[:, :3], atol=0.03)

    def test_amounts_are_withheld_where_it_is_missing(self):
        options = {"calibration": {"internal_standard": "s3"}}
        with pytest.warns(SersplatWarning, match="internal standard"):
            result = sersplat.analyze(mixed([[1, 0, 0, 1], [1, 0, 0, 0]]), library(amount=1.0), options=options)
        assert np.isnan(result.amount).all(axis=1).tolist() == [False, True]
        assert result.flags["amounts_withheld"].tolist() == [False, True]

    @pytest.mark.parametrize(
        ("name", "error", "message"),
        [
            ("water", UsageError, "neither a shift"),
            ("blank", UsageError, "has none"),
            (2250, InputError, "not found in"),
        ],
    )
    def test_one_that_is_not_there_is_refused(self, name, error, message):
        with pytest.raises(error, match=message):
            sersplat.train(library(amount=1.0), options={"calibration": {"internal_standard": name}})


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"amount": ["1 mM", "2"]}, "plain numbers"),
        ({"amount": [-1, 2]}, "negative"),
        ({"amount": [1, 2], "unit": ["mM", "mg/L"]}, "one unit"),
    ],
)
def test_amounts_that_cannot_be_used_are_refused(metadata, message):
    with pytest.raises(InputError, match=message):
        sersplat.train(Library(Spectra([pure(0), 2 * pure(0)], SHIFTS, ["a", "a"], metadata)))


class Guess(Model):
    """Calls the first two substances, and has amounts of its own."""

    def predict(self, spectra):
        probability = np.tile([0.9, 0.9, 0.1, 0.1], (len(spectra), 1))
        return Evidence(probability, amount=probability * 7, units=["g"] * 4)


@pytest.mark.parametrize(("plugins", "amount", "by"), [([], 6.3, "guess"), (["calibration"], 0.5, "calibration")])
def test_any_model_can_have_the_quantifiers_amounts_and_the_result_says_whose_they_are(plugins, amount, by):
    with isolated(guess=Guess):
        table = sersplat.analyze(mixed([[0.5, 0.5, 0, 0]]), library(amount=1.0), ["guess", *plugins]).to_frame()
    np.testing.assert_allclose(table["amount"], amount, atol=0.02)
    assert table["quantifier"].tolist() == [by] * 2


def rmse(result, truth):
    return np.sqrt(np.mean((result.amount - truth) ** 2))


def test_competition_for_a_surface_is_learnt_from_mixed_standards():
    def langmuir(amounts):
        covers = amounts * [4, 1, 0.5]
        return covers / (1 + covers.sum(axis=1, keepdims=True))

    amounts, truth = compositions(25, 3, seed=5), compositions(60, 3)
    standards = known(amounts, scattered(langmuir(amounts), 0.005), "µM")
    result = sersplat.analyze(mixed(langmuir(truth), noise=0.002), library(3), standards=standards)
    assert rmse(result, truth) < 0.03


def test_regression_copes_with_a_matrix_that_looks_like_the_substance():
    def measured(count, seed):
        rng = np.random.default_rng(seed)
        amounts, matrix = rng.uniform(0, 1, (count, 1)), rng.uniform(0, 2, (count, 1))
        spectra = mixed(amounts, seed=seed)
        alike = pure(0, heights=np.arange(10) % 2) + pure(7)
        return Mixtures(changed(spectra, spectra.intensities + matrix * alike), ["s0"], amounts, "g")

    samples = measured(50, 1)
    result = sersplat.train(library(1), standards=measured(20, 2)).analyze(samples.spectra)
    assert rmse(result, samples.amounts) < 0.02


def test_a_gain_that_only_the_solvent_shows_is_learnt_beside_a_background_that_does_not_share_it():
    def measured(count, seed):
        rng = np.random.default_rng(seed)
        amounts, gains = rng.uniform(0, 1, (count, 2)), rng.uniform(0.4, 1.6, (count, 1))
        signals = np.hstack([amounts * gains, 0.5 * gains, rng.uniform(0, 3, (count, 1))])
        return Mixtures(mixed(signals, seed=seed), names(2), amounts, "g")

    samples, options = measured(50, 1), {"calibration": {"approaches": ["response_curve"]}}
    learnt, curves = (
        rmse(
            sersplat.train(library(2), standards=measured(16, 2), options=each).analyze(samples.spectra),
            samples.amounts,
        )
        for each in ({}, options)
    )
    assert learnt < curves / 4


def test_references_count_as_standards_in_the_standards_unit():
    references = Library(*library(3, amount=[2.0, 500, np.nan], unit=["g/L", "mg/L", ""]).parts, blank())
    seen, amounts = as_standards(references, Grid.of(references.spectra), np.ones(3, bool), "g/L", 0)
    np.testing.assert_allclose(amounts, [[0, 0, 0], [0, 0.5, 0], [2, 0, 0]])
    np.testing.assert_allclose(seen.cells[2], pure(0, seen.grid.cells), atol=0.25)


def blank():
    return Spectra(np.exp(-SHIFTS / 900), SHIFTS, ["blank"])


class TestRigidFit:
    truth = compositions(200, 3)

    def signals(self, references, samples):
        """The rigid fit's, from a model that reads 3 % high."""
        given = Signals(self.truth > 0, 1.03 * self.truth, *np.full((2, *self.truth.shape), 0.1))
        return Rigid.of(Library(references.replace(names=names(3))), np.ones(3, bool)).signal(samples, given)

    def test_it_scatters_little_more_than_least_squares_that_knows_there_is_no_baseline(self):
        samples, shapes = mixed(self.truth, noise=0.1), np.array([pure(k) for k in range(3)])
        best = np.linalg.lstsq(shapes.T, samples.intensities.T)[0].T * (self.truth > 0)
        found = self.signals(mixed(np.eye(3), noise=0), changed(samples, samples.intensities + SHIFTS / 100))
        assert np.std(found - self.truth) < 1.2 * np.std(best - self.truth)

    def test_noisy_references_do_not_pull_it_down(self):
        found = self.signals(mixed(np.eye(3), noise=0.08, seed=1), mixed(self.truth, noise=0.08))
        assert found.sum() / self.truth.sum() == pytest.approx(1, abs=0.02)

    def test_it_leaves_shifted_bands_to_the_model(self):
        found = self.signals(mixed(np.eye(3), noise=0), mixed(self.truth, true_shifts=SHIFTS + 3))
        np.testing.assert_allclose(found, 1.03 * self.truth, atol=1e-3)


@pytest.mark.parametrize("scale", [1, 1e-20, 1e20])
def test_a_blank_that_is_only_a_slope_changes_no_amount_at_any_scale(scale):
    values = np.vstack([pure(0), pure(1), 0 * SHIFTS]) + SHIFTS / 500
    references = Library(Spectra(values * scale, SHIFTS, ["s0", "s1", "blank"], {"amount": [1, 1, 0]}))
    samples = mixed([[0.5, 0.3]])
    result = sersplat.train(references).analyze(changed(samples, (samples.intensities + SHIFTS / 500) * scale))
    np.testing.assert_allclose(result.amount, [[0.5, 0.3]], atol=0.01)


def test_foreign_bands_widen_the_interval():
    result = sersplat.train(library(3, amount=1.0)).analyze(mixed([[0.5, 0, 0, 0], [0.5, 0, 0, 0.5]]))
    clean, foreign = (result.amount_high - result.amount_low)[:, 0]
    assert foreign > 2 * clean


def test_dilutions_of_one_stock_do_not_teach_that_its_substances_come_together():
    amounts = np.outer(np.linspace(0.1, 1, 12), [1, 0.5, 0.8])
    method = sersplat.train(library(3), standards=known(amounts, scattered(amounts, 0.02), "g"))
    truth = np.array([[0.8, 0, 0], [0, 0.4, 0.2]])
    np.testing.assert_allclose(method.analyze(mixed(truth)).amount, truth, atol=0.04)


def test_a_sample_unlike_the_standards_is_flagged():
    amounts = compositions(20, 3, seed=5)
    method = sersplat.train(library(3), standards=known(amounts, scattered(amounts, 0.02), "g"))
    result = method.analyze(mixed([[0.5, 0.5, 0, 0], [0.5, 0.5, 0, 0.5]]))
    assert result.flags["unlike_standards"].tolist() == [False, True]


def test_a_calibration_no_better_than_the_mean_gives_no_amounts():
    amounts = compositions(20, 2, seed=5)
    shuffled = np.column_stack([amounts[:, 0], amounts[::-1, 1]])
    with pytest.warns(SersplatWarning, match="s1 gets no amounts: its calibration does no better"):
        result = sersplat.analyze(mixed([[0.5, 0.5]]), library(2), standards=known(amounts, shuffled, "g"))
    np.testing.assert_allclose(result.amount, [[0.5, np.nan]], atol=0.02)


def test_the_bound_of_a_substance_that_a_surface_may_hide_says_so():
    spotty = series([1, 2, 4, 8], lambda amount: amount / 8, spread=0.5)
    method = sersplat.train(Library(*spotty.parts, library(3).spectra[1:]))
    result = method.analyze(mixed([[0, 1, 0]]))
    steady = sersplat.analyze(
        mixed([[0, 1, 0]]), Library(*series([1, 2, 4, 8], lambda a: a / 8).parts, library(3).spectra[1:])
    )
    assert result.flags["competition"][0, 0] and not steady.flags["competition"][0, 0]
    assert result.amount_high[0, 0] > 3 * steady.amount_high[0, 0]


def test_hundreds_of_standards_take_the_short_way_and_lose_nothing():
    amounts, truth = compositions(320, 2, seed=5), compositions(50, 2)
    method = sersplat.train(library(2), standards=known(amounts, scattered(amounts, 0.02), "g"))
    assert rmse(method.analyze(mixed(truth)), truth) < 0.005


def test_swapped_columns_are_refused():
    amounts = compositions(12, seed=5)
    with pytest.raises(InputError, match="'s1' follows the amounts given for 's3'"):
        sersplat.train(library(), standards=known(amounts[:, [0, 3, 2, 1]], amounts, "g"))
