"""Simulated samples that were not measured as their references were, or that the library lacks."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from synthetic import SHIFTS, bands, changed, compositions, exact, library, mixed, names, pure

import sersplat
from sersplat import Library, Spectra, kernels

AMOUNTS = compositions(30, most=2)
STEP = SHIFTS[1] - SHIFTS[0]


def drawn(centres, heights, widths):
    return (heights / (1 + ((SHIFTS[:, None] - centres) / widths) ** 2)).sum(axis=1)


def noisy(rows, noise=0.01):
    return Spectra(rows + np.random.default_rng(0).normal(0, noise, np.shape(rows)), SHIFTS)


@pytest.mark.parametrize("substances", [4, 200])
@pytest.mark.parametrize("offset", [-30, -11, 0, 2.5, 18, 30])
def test_an_axis_that_is_off_is_corrected_and_reported(offset, substances):
    result = sersplat.train(library(substances)).analyze(mixed(AMOUNTS, true_shifts=SHIFTS - offset))
    assert exact(result, np.pad(AMOUNTS, ((0, 0), (0, substances - 4)))) >= 0.9
    assert np.nanmedian(result.notes["shift"]) == pytest.approx(offset, abs=0.3)


@pytest.mark.parametrize("width", [8, 12, 18])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_change_of_resolution_is_corrected_and_reported(width, sign):
    def blurred(spectra):
        return changed(spectra, gaussian_filter1d(spectra.intensities, width / 2.355 / STEP))

    samples = mixed(AMOUNTS, noise=0.003)
    pair = (blurred(samples), library()) if sign > 0 else (samples, library().map(blurred))
    result = sersplat.train(pair[1]).analyze(pair[0])
    assert exact(result, AMOUNTS) >= 0.95
    assert np.median(result.notes["broadening"]) == pytest.approx(sign * width, rel=0.25)


@pytest.mark.parametrize("width", [1.5, 4, 8])
def test_a_substance_of_one_band_at_another_resolution(width):
    references = Library(*library(40).parts, Spectra(drawn(520.7, 1, 3), SHIFTS, ["silicon"]))
    result = sersplat.analyze(noisy([drawn(521.5, 1, width)]), references)
    assert np.flatnonzero(result.present[0]).tolist() == [40]


def test_other_heights_widths_and_backgrounds():
    rng, references = np.random.default_rng(2), library(100)
    glowing = references.map(lambda part: changed(part, part.intensities + 5 * np.exp(-SHIFTS / 700)))
    processed = glowing.map(lambda part: changed(part, kernels.run(part.intensities, SHIFTS, [{"name": "modpoly"}])[0]))
    rows = [
        drawn(centres + rng.normal(2, 1, 10), heights * rng.lognormal(0, 0.5, 10), 1.5 * widths)
        for centres, heights, widths in map(bands, range(30))
    ]
    samples = noisy((rows + 10 * np.exp(-SHIFTS / 1500)) * (1 + 0.01 * np.sin(SHIFTS / 15)))
    for each in (glowing, processed):
        result = sersplat.train(each).analyze(samples)
        assert exact(result, np.eye(30, 100)) >= 0.9
        assert np.median(result.probability.diagonal()) > 0.9


def test_a_look_alike_is_said_to_resemble_and_is_never_named_for_sure():
    """It has half of a reference's bands, and as many of its own."""
    rows = [
        drawn(*(np.r_[own[:5], other[5:]] for own, other in zip(bands(k), bands(500 + k), strict=True)))
        for k in range(20)
    ]
    result = sersplat.train(library(20)).analyze(noisy(rows))
    assert result.probability.max() < 0.9
    assert result.flags["unknown"].all()
    assert (
        np.mean([name in said.split("; ") for name, said in zip(names(20), result.notes["resembles"], strict=True)])
        >= 0.7
    )


def test_much_that_is_unexplained_is_flagged_whatever_the_option():
    result = sersplat.analyze(noisy([pure(0) + 1.5 * pure(99)]), library(), options={"unmix": {"unknown": 100}})
    assert result.unexplained[0] > 0.3
    assert result.flags["unknown"][0]


def test_caution_divides_the_odds():
    samples = mixed(compositions(30) * 0.3, noise=0.2)
    plain, careful = (
        sersplat.train(library(), options={"unmix": {"caution": each}}).analyze(samples).probability for each in (1, 5)
    )
    np.testing.assert_allclose(careful, plain / (plain + 5 * (1 - plain)), atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_a_call_that_is_smaller_than_the_residual_is_never_sure(seed):
    foreign = np.outer([0, 1, 3, 10], pure(90 + seed))
    result = sersplat.train(library()).analyze(noisy(pure(0) + foreign, 0.002))
    assert result.probability[0, 0] > 0.99
    assert result.present[:3, 0].all()
    assert (result.probability[2:] < 0.9).all()


@pytest.mark.parametrize("seed", range(3))
def test_bands_of_other_heights_are_nothing_unknown(seed):
    heights = np.random.default_rng(seed).permutation(np.geomspace(0.4, 2.5, 10))
    result = sersplat.train(library()).analyze(noisy([pure(0, heights=heights)], 0.002))
    assert np.flatnonzero(result.present[0]).tolist() == [0]
    assert not result.flags["unknown"][0]


@pytest.mark.parametrize("seed", range(3))
def test_a_substrate_that_every_reference_holds_is_no_substance(seed):
    rng = np.random.default_rng(seed)
    substrate = drawn(rng.uniform(400, 1700, 8), rng.uniform(1, 2, 8), rng.uniform(8, 30, 8))
    references = library().map(lambda part: changed(part, part.intensities + substrate))
    result = sersplat.train(references).analyze(noisy([substrate, 3 * substrate + pure(1), 0.2 * substrate + pure(2)]))
    assert result.present.astype(int).tolist() == [[0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]


def test_a_blank_keeps_its_scale_and_resembles_nothing():
    solvent = drawn(np.array([800, 1640]), np.array([0.5, 1]), np.array([60, 40]))
    references = Library(*library().parts, Spectra(solvent, SHIFTS, ["blank"]))
    method = sersplat.train(references)
    fitted = method.plan.model.plugin.fitter.fit(noisy(np.tile(solvent, (200, 1)), 0.02))
    assert fitted.blank == pytest.approx(1, abs=0.1)
    assert fitted.resembled.any(axis=1).mean() < 0.02
