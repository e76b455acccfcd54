from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import nnls

import sersplat
from sersplat import Library, Spectra, demo
from sersplat._core.two_stage import decide
from sersplat.builtin.decisions.prototypes import band_passed
from sersplat.builtin.decisions.two_stage import TwoStage
from sersplat.errors import InputError, UsageError
from sersplat.plugin import Evidence, Training

PAPER = {"smallest": 2, "proposed": 2, "largest": 3, "gain": 0.04, "ratio": 0.08}
PLAIN = {"explained": 0, "trust": 0, "revise": False}
FREE = PAPER | PLAIN | {"smallest": 0, "largest": 6, "proposed": 6, "revise": True}
LIBRARY, SAMPLES = demo.library(5), demo.samples(3, blanks=3)
TRUTH = SAMPLES.amounts > 0


def problems(substances, count=150):
    rng = np.random.default_rng(substances)
    prototypes = rng.random((substances, 40)) ** 4
    amounts = rng.random((count, substances)) * (rng.random((count, substances)) < 0.5)
    return prototypes, amounts @ prototypes + rng.normal(0, 0.05, (count, 40)), rng.normal(0, 3, amounts.shape)


def passes(prototypes, spectrum, others, substance, rules):
    """The paper's equations 4 and 5."""
    before = nnls(prototypes[others].T, spectrum)[1] if others else np.linalg.norm(spectrum)
    weights, after = nnls(prototypes[[*others, substance]].T, spectrum)
    return 1 - after / before >= rules["gain"] and weights[-1] >= rules["ratio"] * weights.sum()


def fitted(library=LIBRARY, **options):
    decision = TwoStage(TwoStage.Options(**options))
    decision.fit(Training(library, view=lambda spectra: spectra, simulator=None))
    return decision


def calls(decision, spectra, probability=0.5, substances=3):
    answer = decision.decide(Evidence(np.broadcast_to(probability, (len(spectra), substances))), spectra)
    assert np.array_equal(answer.present, answer.probability > 0.5)
    return answer


@pytest.mark.parametrize("substances", [3, 6])
def test_the_papers_rules_give_the_answers_of_its_equations(substances):
    prototypes, spectra, evidence = problems(substances)
    found = decide(prototypes, spectra, np.ones_like(spectra), evidence, PAPER | PLAIN) > 0
    for spectrum, p, called in zip(spectra, 1 / (1 + np.exp(-evidence)), found, strict=True):
        pairs = [list(pair) for pair in combinations(range(substances), 2)]
        pair = max(pairs, key=lambda pair: np.log(p[pair]).sum() + np.log(1 - np.delete(p, pair)).sum())
        thirds = [k for k in range(substances) if k not in pair and passes(prototypes, spectrum, pair, k, PAPER)]
        thirds.sort(key=lambda k: nnls(prototypes[[*pair, k]].T, spectrum)[1])
        assert set(np.flatnonzero(called)) == {*pair, *thirds[:1]}
    assert set(found.sum(axis=1)) == {2, 3}


def test_revision_ends_at_a_set_whose_members_all_pass_and_whose_outsiders_all_fail():
    prototypes, spectra, evidence = problems(6, 60)
    weights = np.random.default_rng(0).uniform(0.2, 2, spectra.shape)
    found, settled = decide(prototypes, spectra, weights, evidence, FREE) > 0, []
    for spectrum, scale, called in zip(spectra, np.sqrt(weights), found, strict=True):
        members = set(np.flatnonzero(called))
        verdicts = [passes(prototypes * scale, spectrum * scale, list(members - {k}), k, FREE) for k in range(6)]
        settled.append(verdicts == list(called))
    assert all(settled)


def test_swaps_find_the_best_of_all_pairs():
    prototypes, spectra, evidence = problems(6, 60)
    found = decide(prototypes, spectra, np.ones_like(spectra), evidence, FREE | {"smallest": 2, "largest": 2}) > 0
    for spectrum, called in zip(spectra, found, strict=True):
        least = min(nnls(prototypes[list(pair)].T, spectrum)[1] for pair in combinations(range(6), 2))
        assert called.sum() == 2 and nnls(prototypes[called].T, spectrum)[1] == pytest.approx(least)


def test_the_core_refuses_arrays_that_do_not_fit():
    prototypes, spectra, evidence = problems(3, 4)
    for arrays in [
        (prototypes[:2], spectra, spectra, evidence),
        (prototypes, spectra[:3], spectra, evidence),
        (prototypes, spectra * np.nan, spectra, evidence),
    ]:
        with pytest.raises(InputError):
            decide(*arrays, FREE)


@pytest.mark.parametrize("probability", [0.0, 0.5, 1.0, np.nan, 1.0 - TRUTH])
def test_sets_of_none_to_all_are_found_whatever_the_model_says(probability):
    assert np.array_equal(calls(fitted(), SAMPLES.spectra, probability).present, TRUTH)


def test_a_calibrated_model_is_overruled_only_where_it_is_unsure():
    for wrongness, expected in ((0.6, TRUTH), (0.9, ~TRUTH)):
        evidence = Evidence(np.where(TRUTH, 1 - wrongness, wrongness), calibrated=True)
        assert np.array_equal(fitted().decide(evidence, SAMPLES.spectra).present, expected)
    assert set(fitted(smallest=1, largest=2).decide(evidence, SAMPLES.spectra).present.sum(axis=1)) == {1, 2}


def test_scale_baseline_offset_gaps_and_a_shorter_axis_change_no_call():
    shifts, values = demo.SHIFTS, SAMPLES.spectra.intensities.copy()
    values[::2, 600:606] = np.nan
    changed = Spectra(1e-6 * (values + 3 * shifts)[:, 80:-30], shifts[80:-30] + 4)
    assert np.array_equal(calls(fitted(), changed).present, TRUTH)


def test_noise_foreign_bands_and_masked_spectra_are_not_forced_into_a_mixture():
    bands = [1 / (1 + ((demo.SHIFTS - centre) / 8) ** 2) for centre in (700, 1120, 1240, 1029)]
    strangers = np.vstack([np.random.default_rng(0).normal(size=(20, len(demo.SHIFTS))), sum(bands), bands[0] * np.nan])
    assert not calls(fitted(), Spectra(strangers, demo.SHIFTS), 1.0).present.any()


def test_twins_share_their_probability_unless_the_model_tells_them_apart():
    twin = LIBRARY.replicates(1).replace(names=["twin"] * 5)
    decision, thiram = fitted(Library(*LIBRARY.parts, twin)), demo.library(1, seed=5).replicates(1)
    undecided = calls(decision, thiram, substances=4)
    assert undecided.present.sum() == 1 and undecided.probability[0, [1, 3]] == pytest.approx(0.5, abs=0.01)
    assert list(calls(decision, thiram, [0, 0, 0, 1.0], 4).present[0]) == [False, False, False, True]


def test_a_large_library_of_single_noise_free_references():
    rng = np.random.default_rng(0)
    references = (1 / (1 + ((demo.SHIFTS - rng.uniform(450, 1750, (200, 6, 1))) / 6) ** 2)).sum(axis=1)
    truth = rng.permuted(np.arange(200) < np.arange(7)[:, None], axis=1)
    decision = fitted(Library(Spectra(references, demo.SHIFTS)))
    assert np.array_equal(calls(decision, Spectra(truth @ references, demo.SHIFTS), 0.9, 200).present, truth)


def test_references_that_share_no_range_are_fitted_where_most_are_known():
    spectra = LIBRARY.replicates(0)
    low, high = (
        spectra[0].replace(names=[name]).on(part)
        for name, part in (("low", demo.SHIFTS[:90]), ("high", demo.SHIFTS[-90:]))
    )
    decision = fitted(Library(*LIBRARY.parts, low, high))
    assert np.array_equal(calls(decision, SAMPLES.spectra, substances=5).present[:, :3], TRUTH)


def test_a_samples_answer_does_not_depend_on_its_company():
    decision = fitted()
    together = calls(decision, SAMPLES.spectra).probability
    assert np.array_equal(together, np.vstack([calls(decision, one).probability for one in SAMPLES.spectra.chunks(1)]))


def test_limits_on_the_size_hold_and_impossible_ones_are_refused():
    sizes = calls(fitted(smallest=1, largest=2), SAMPLES.spectra).present.sum(axis=1)
    assert (
        np.array_equal(sizes[TRUTH.any(axis=1)], TRUTH.sum(axis=1).clip(1, 2)[TRUTH.any(axis=1)]) and sizes.min() == 1
    )
    for options in ({"smallest": 4}, {"smallest": 3, "largest": 2}):
        with pytest.raises(UsageError, match="smallest"):
            sersplat.train(LIBRARY, [{"name": "two_stage", **options}])


def test_it_works_with_the_default_model():
    assert np.array_equal(sersplat.analyze(SAMPLES.spectra, LIBRARY, ["unmix", "two_stage"]).present, TRUTH)


def test_the_papers_config_answers_only_pairs_and_triples():
    config = Path(__file__).parents[3] / "configs" / "two-stage-paper.toml"
    present = sersplat.analyze(
        SAMPLES.spectra, LIBRARY, config=config, options={"evidence_resnet": {"steps": 2}}
    ).present
    assert set(present.sum(axis=1)) == {2, 3}


@pytest.mark.parametrize(
    ("name", "least"), [("nanoplastics", 0.95), ("catecholamines", 0.8), ("pesticides-spinach", 0.6)]
)
def test_measured_mixtures_even_with_an_untrained_network(shared, name, least):
    folder = shared / "data" / name
    method = sersplat.train(folder / "library.csv", ["two_stage"], options={"evidence_net": {"steps": 0}}, audit=False)
    samples = sersplat.Mixtures.read(folder / "samples.csv", folder / "truth.csv").over(method.substances)
    assert (method.analyze(samples.spectra).present == (samples.amounts > 0)).all(axis=1).mean() >= least


def test_the_band_pass_is_scipys_difference_of_gaussians():
    values = np.random.default_rng(0).normal(100, 1, (3, 333)).cumsum(axis=1)
    narrow, wide = (gaussian_filter1d(values, width, mode="nearest") for width in (2, 25))
    shifts = 400.0 + np.arange(333)
    np.testing.assert_allclose(band_passed(Spectra(values, shifts), shifts), narrow - wide, atol=1e-9)
