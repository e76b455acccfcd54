"""Damaged spectra: a test for each such row of docs/mishaps.md."""

import numpy as np
import pytest
from mishaps.solutions import (
    TRUTH,
    analysed,
    assert_right,
    measured,
    references,
)
from synthetic import SHIFTS, changed, compositions, pure

import sersplat
from sersplat import Library, Spectra
from sersplat.errors import SersplatWarning


@pytest.mark.mishap("The laser off")
@pytest.mark.parametrize("smoothing", [1, 3])
def test_noise_alone(smoothing):
    noise = np.random.default_rng(0).normal(0, 5, (200, len(SHIFTS) + smoothing - 1))
    noise = np.lib.stride_tricks.sliding_window_view(noise, smoothing, axis=1).mean(axis=2)
    dark = Spectra(500 + SHIFTS / 100 + noise, SHIFTS)
    result = analysed(dark)
    assert result.flags["no_signal"].mean() >= 0.99
    dead = result.flags["no_signal"]
    assert np.isnan([result.amount[dead], result.amount_high[dead], result.detection_limit[dead]]).all()
    assert not analysed(measured(np.zeros((20, 4)), gain=0.02)).flags["no_signal"].any()
    clean = analysed(dark, references(solvent=0))
    assert not clean.flags["no_signal"].any()
    assert np.isfinite(clean.detection_limit).all()


@pytest.mark.mishap("Points 5 cm⁻¹ or more apart")
@pytest.mark.parametrize("step", [5, 6, 8, 12])
@pytest.mark.parametrize("phase", [0, 0.25, 0.5])
def test_narrow_bands_on_a_coarse_axis(step, phase):
    fine = np.arange(400.0, 1600, 0.25)
    sharp = 1 / (1 + ((fine - 1000 + phase * step) / 2.5) ** 2)
    library = Library(Spectra([sharp, pure(1, fine)], fine, ["sharp", "broad"], {"amount": 1.0}))
    cells = len(fine) // (4 * step)
    values, shifts = (v[: cells * 4 * step].reshape(cells, -1).mean(axis=1) for v in (sharp + pure(1, fine) / 4, fine))
    result = analysed(Spectra(values + np.random.default_rng(0).normal(0, 0.002, cells), shifts), library)
    assert result.present.all()
    # The band falls in one or two cells, so its height depends on its place in them. Despiked, it would be lost whole.
    np.testing.assert_allclose(result.amount, [[1, 0.25]], rtol=0.25)


@pytest.mark.mishap("Dead pixels, a filler such as −9999, or counts that overflowed")
@pytest.mark.parametrize("fault", ["dead", "filler", "overflow"])
def test_points_that_drop_out(fault):
    samples = measured(TRUTH)
    values, scattered = samples.intensities, np.arange(len(SHIFTS)) % 40 == 7
    if fault == "overflow":
        ceiling = np.quantile(values, 0.97, axis=1, keepdims=True)
        values = np.where(values > ceiling, values - 2 * ceiling, values)
    else:
        values = np.where(scattered, 0, values) if fault == "dead" else np.where(abs(SHIFTS - 900) < 40, -99999, values)
    result = analysed(changed(samples, values))
    assert_right(result)
    assert result.flags["missing_values"].all()
    assert not result.flags["unknown"].any()


@pytest.mark.mishap("A clipped band, with the baseline removed since")
def test_a_tilted_plateau():
    samples = measured(TRUTH)
    clipped = np.minimum(samples.intensities, np.quantile(samples.intensities, 0.97, axis=1, keepdims=True))
    result = analysed(changed(samples, clipped - 150_000 * np.exp(-SHIFTS / 900) / 3))
    assert_right(result)
    assert result.flags["saturated"].all()


@pytest.mark.mishap("Spectra upside down, in reverse order, or on an axis up to 300 cm⁻¹ off")
def test_spectra_that_were_saved_wrongly():
    samples, method = measured(TRUTH), sersplat.train(references())
    for wrong, said in (
        (changed(samples, -samples.intensities), "upside down"),
        (changed(samples, samples.intensities[:, ::-1]), "in reverse"),
        (samples.replace(shifts=SHIFTS + 85), "with -8[456] cm⁻¹"),
        (samples.replace(shifts=SHIFTS - 270), r"with \+2(69|70|71) cm⁻¹"),
    ):
        with pytest.warns(SersplatWarning, match=said):
            assert method.analyze(wrong).flags["unknown"].all()
    run = measured(compositions(40))
    assert any("added to their axis" in warning for warning in analysed(run.replace(shifts=SHIFTS + 85)).warnings)
    for seed in range(20, 30):
        foreign = analysed(measured(np.zeros(4), solvent=pure(seed)))
        assert not any("match no reference" in warning for warning in foreign.warnings)
