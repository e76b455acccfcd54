import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from synthetic import SHIFTS, bands, changed, compositions, exact, library, mixed, names, pure

import sersplat
from sersplat import Library, Spectra, kernels

AMOUNTS = compositions(40)
SAMPLES = mixed(AMOUNTS)
PLACE = (SHIFTS - SHIFTS.mean()) / np.ptp(SHIFTS)


def spiked(values):
    values = values.copy()
    values[np.arange(len(values)), np.random.default_rng(0).integers(20, 1000, len(values))] += 30
    return values


def with_varied_bands():
    rng = np.random.default_rng(0)
    rows = [sum(a * pure(k, heights=rng.lognormal(0, 0.3, 10)) for k, a in enumerate(row)) for row in AMOUNTS]
    return changed(SAMPLES, rows + rng.normal(0, 0.01, SAMPLES.intensities.shape))


def with_shot_noise():
    expected = 2000 * (SAMPLES.intensities + 5 * np.exp(-2 * PLACE))
    return changed(SAMPLES, np.random.default_rng(0).poisson(expected).astype(float))


HARDSHIPS = {
    "none": lambda: SAMPLES,
    "no noise": lambda: mixed(AMOUNTS, noise=0),
    "fluorescence": lambda: changed(SAMPLES, SAMPLES.intensities + 100 * np.exp(-((PLACE - 0.1) ** 2) / 0.3)),
    "spikes": lambda: changed(SAMPLES, spiked(SAMPLES.intensities)),
    "shot noise": with_shot_noise,
    "drift up": lambda: mixed(AMOUNTS, true_shifts=SHIFTS + 7),
    "drift down": lambda: mixed(AMOUNTS, true_shifts=SHIFTS - 5),
    "stretch": lambda: mixed(AMOUNTS, true_shifts=SHIFTS + 6 * PLACE),
    "lower resolution": lambda: changed(SAMPLES, gaussian_filter1d(SAMPLES.intensities, 4)),
    "response": lambda: changed(SAMPLES, SAMPLES.intensities * np.exp(1.5 * PLACE)),
    "band ratios": with_varied_bands,
    "coarse axis": lambda: mixed(AMOUNTS, np.arange(320.0, 1790, 5.5)),
    "fine axis": lambda: mixed(AMOUNTS, np.arange(250.0, 2000, 0.2), noise=0.05),
    "part of the range": lambda: mixed(AMOUNTS, SHIFTS[250:900]),
    "single precision": lambda: changed(SAMPLES, (SAMPLES.intensities + 1000).astype(np.float32)),
    "gaps": lambda: changed(SAMPLES, np.where(np.abs(SHIFTS - 1000) < 30, np.nan, SAMPLES.intensities)),
    "saturation": lambda: changed(SAMPLES, np.minimum(SAMPLES.intensities, 0.75 * SAMPLES.intensities.max(1)[:, None])),
}


@pytest.mark.parametrize("substances", [4, 60])
@pytest.mark.parametrize("hardship", HARDSHIPS)
def test_the_set_is_found_whatever_the_instrument_adds(hardship, substances):
    result = sersplat.analyze(HARDSHIPS[hardship](), library(substances))
    assert exact(result, np.pad(AMOUNTS, ((0, 0), (0, substances - 4)))) >= 0.95
    assert result.flags["unknown"].mean() <= 0.1


@pytest.mark.parametrize(("substances", "most"), [(1, 1), (2, 2), (20, 12), (2000, 4)])
def test_libraries_and_mixtures_of_any_size(substances, most):
    amounts = compositions(20, substances, most=most)
    assert exact(sersplat.analyze(mixed(amounts), library(substances)), amounts) >= 0.95


@pytest.mark.parametrize("factor", [1e-40, 1e-6, 1e9, 1e40])
def test_scale_changes_nothing(factor):
    plain = sersplat.analyze(SAMPLES, library())
    scaled_samples = sersplat.analyze(changed(SAMPLES, SAMPLES.intensities * factor), library())
    scaled_library = sersplat.analyze(SAMPLES, library().map(lambda part: changed(part, part.intensities * factor)))
    for other in (scaled_samples, scaled_library):
        np.testing.assert_allclose(other.probability, plain.probability, atol=1e-3)
        np.testing.assert_allclose(other.share, plain.share, atol=1e-3)


def test_the_librarys_order_changes_nothing():
    order, samples = np.random.default_rng(0).permutation(30), mixed(AMOUNTS, noise=0.2)
    plain = sersplat.analyze(samples, library(30))
    shuffled = sersplat.analyze(samples, Library(library(30).parts[0][order]))
    np.testing.assert_allclose(shuffled.probability, plain.probability[:, order], atol=1e-3)


def test_neither_batch_mates_nor_threads_change_a_result():
    values = SAMPLES.intensities.copy()
    values[::3, :200] = np.nan
    samples, method, threads = changed(SAMPLES, values), sersplat.train(library(30)), kernels.threads()
    try:
        kernels.set_threads(3)
        together = method.analyze(samples)
    finally:
        kernels.set_threads(threads)
    for row in (0, 1, 17):
        alone = method.analyze(samples[row])
        np.testing.assert_array_equal(alone.probability[0], together.probability[row])
        np.testing.assert_array_equal(alone.detection_limit[0], together.detection_limit[row])


def test_probabilities_are_calibrated_on_faint_mixtures():
    amounts = compositions(600, 6) * np.random.default_rng(1).uniform(0.1, 1, (600, 6))
    samples = mixed(amounts, noise=0.15)
    scored = sersplat.evaluate(sersplat.analyze(samples, library(6)), sersplat.Mixtures(samples, names(6), amounts))
    assert 0.4 < scored.accuracy < 0.95
    assert scored.there[scored.probability >= 0.9].mean() >= 0.97
    assert scored.calibration_error < 0.1


@pytest.mark.parametrize("substances", [3, 100])
def test_blanks_give_nothing(substances):
    noise = mixed(np.zeros((200, 1)), noise=1).intensities
    for values in (noise, gaussian_filter1d(noise, 2), noise + 300 * np.exp(-3 * PLACE**2)):
        result = sersplat.analyze(Spectra(values, SHIFTS), library(substances))
        assert result.present.any(axis=1).mean() <= 0.02


def test_the_blank_is_fitted_and_never_reported():
    substrate = 2 * pure(9)
    references = Spectra([*(pure(k) + substrate for k in range(4)), substrate], SHIFTS, [*names(4), "Blank"])
    amounts = np.vstack([AMOUNTS, np.zeros((3, 4))])
    samples = mixed(amounts)
    result = sersplat.analyze(changed(samples, samples.intensities + 0.7 * substrate), Library(references))
    assert result.substances == names(4)
    assert exact(result, amounts) == 1
    assert not result.flags["unknown"].any()


@pytest.mark.parametrize("substances", [4, 40])
def test_a_foreign_substance_is_flagged_with_its_bands(substances):
    amounts = np.vstack([AMOUNTS, np.zeros((2, 4))])
    samples = mixed(amounts)
    result = sersplat.train(library(substances)).analyze(changed(samples, samples.intensities + 0.6 * pure(99)))
    assert result.flags["unknown"].all()
    there = np.pad(amounts, ((0, 0), (0, substances - 4))) > 0
    assert (result.present & ~there).sum() <= 1
    assert result.present[there].mean() >= 0.95
    assert (result.unexplained > 0.1).all()
    assert result.unexplained[-1] == 1
    leftover = np.array(result.notes["leftover_bands"][-1].split(";"), dtype=float)
    assert len(leftover) >= 2
    assert np.abs(leftover[:, None] - bands(99)[0]).min(axis=1).max() < 8


@pytest.mark.parametrize("others", [2, 40])
@pytest.mark.parametrize("difference", [0, 0.002])
def test_entries_that_cannot_be_told_apart_are_both_named(others, difference):
    twin = Spectra(pure(0) + difference * pure(77), SHIFTS, ["twin"])
    result = sersplat.analyze(mixed([[1, 0.5], [0, 1]]), Library(*library(others).parts, twin))
    assert result.flags["ambiguous"].tolist() == [True, False]
    assert result.notes["confused_with"].tolist() == ["s0 or twin", ""]
    assert (result.probability[0, [0, -1]] < 0.9).all()
    assert result.present[0, 1]


def partly_covered(k, covered):
    whole = library().parts[0]
    short = Spectra(whole.intensities[k, covered], SHIFTS[covered], [f"s{k}"])
    return Library(short, whole[np.arange(4) != k]).ordered(names(4))


def test_a_reference_that_covers_part_of_the_range():
    result = sersplat.analyze(SAMPLES, partly_covered(0, SHIFTS < 1100))
    assert exact(result, AMOUNTS) >= 0.95
    assert result.flags["unknown"].mean() <= 0.05


@pytest.mark.parametrize("k", range(4))
@pytest.mark.parametrize("covered", [SHIFTS < 1100, SHIFTS > 900], ids=["low", "high"])
def test_the_bands_beyond_a_references_range_are_no_new_substance(k, covered):
    result = sersplat.analyze(SAMPLES, partly_covered(k, covered))
    assert result.substances == names(4)
    assert exact(result, AMOUNTS) >= 0.95


def test_a_substance_without_bands_in_the_samples_range_is_not_called_absent_in_silence():
    far = np.arange(2000.0, 2400)
    references = Library(*library().parts, Spectra(np.exp(-(((far - 2250) / 8) ** 2)), far, ["nitrile"]))
    result = sersplat.analyze(SAMPLES, references)
    assert result.flags["out_of_range"].tolist() == [[False] * 4 + [True]] * len(SAMPLES)
    assert np.isnan(result.detection_limit[:, -1]).all()
    assert exact(result, np.pad(AMOUNTS, ((0, 0), (0, 1)))) >= 0.95


def test_replicates_teach_how_a_substance_varies():
    """A band that comes and goes with one substance is not another substance, nor a foreign one."""
    extra = 1 / (1 + ((SHIFTS - 1234) / 6) ** 2)
    replicates = mixed(np.ones((12, 1))).intensities + np.random.default_rng(0).uniform(0, 1, (12, 1)) * extra
    references = Library(Spectra([*replicates, extra + 0.12 * pure(5)], SHIFTS, ["s0"] * 12 + ["lookalike"]))
    samples = mixed(np.ones((20, 1)), seed=1)
    samples = changed(samples, samples.intensities + 1.1 * extra)
    assert not sersplat.analyze(samples, references).present[:, 1].any()
    means = Library(Spectra(references.means, SHIFTS, references.substances))
    assert sersplat.analyze(samples, means).present[:, 1].mean() > 0.5


def test_what_lies_at_the_detection_limit_is_found():
    references = library(amount=1.0, unit="M")
    without = sersplat.analyze(mixed(np.tile([1, 0, 0, 0], (100, 1)), noise=0.05), references)
    limit = np.median(without.detection_limit[:, 1])

    def found(amount):
        return (
            sersplat.analyze(mixed(np.tile([1, amount, 0, 0], (100, 1)), noise=0.05), references).present[:, 1].mean()
        )

    assert found(limit) >= 0.88
    assert found(limit / 3) <= 0.3


@pytest.mark.parametrize("points", [2, 17, 40, 257, 5000])
def test_no_input_breaks_the_fit(points):
    rng, shifts = np.random.default_rng(points), np.linspace(400, 1500, points)
    rows = [np.zeros(points), np.full(points, np.nan), np.arange(points), rng.normal(size=points) * 1e300]
    rows += [np.eye(points)[1], np.where(rng.random(points) < 0.9, np.nan, rng.normal(size=points))]
    rows += [rng.standard_cauchy(points), np.arange(points) % 2, np.sign(shifts - 900), -pure(0, shifts)]
    for references in (library(2), library(12)):
        result = sersplat.analyze(Spectra(np.array(rows, dtype=float), shifts), references)
        assert ((result.probability >= 0) & (result.probability <= 1)).all()
        assert not result.present.any()


def test_a_fit_is_taken_apart_into_its_substances():
    samples = mixed([[1, 0.5, 0, 0]])
    result = sersplat.analyze(changed(samples, samples.intensities + 3 + PLACE), library())
    fit = result.fit()
    assert list(fit.components) == ["s0", "s1"]
    assert np.corrcoef(fit.components["s1"], pure(1, fit.shifts))[0, 1] > 0.97
    assert fit.residual.std() < 0.02
    assert np.abs(np.array(fit.bands["s0"])[:, None] - bands(0)[0]).min(axis=1).max() < 5
    assert set(fit.runners_up) == {"s2", "s3"}
