import subprocess
import sys

import numpy as np
import pytest
import pywt

import sersplat
from sersplat import demo
from sersplat.plugin import UsageError
from sersplat.testing import checks

SHIFTS = np.linspace(400, 1800, 1001)
CLEAN = 50 + 0.02 * SHIFTS + sum(100 / (1 + ((SHIFTS - band) / 6) ** 2) for band in (600, 1000, 1380))
NOISY = CLEAN + np.random.default_rng(0).normal(0, 3, (20, len(SHIFTS)))


def denoised(values, shifts=SHIFTS, **options):
    return sersplat.preprocess(sersplat.Spectra(values, shifts), [{"name": "wavelet", **options}]).intensities


@pytest.mark.parametrize("check", checks("wavelet"), ids=str)
def test_conforms(check):
    check()


@pytest.mark.parametrize("mode", ["hard", "soft", "garrote"])
def test_removes_most_noise(mode):
    assert np.std(denoised(NOISY, mode=mode) - CLEAN) < 0.6 * np.std(NOISY - CLEAN)


def test_keeps_band_heights_and_both_ends():
    places = [0, *np.searchsorted(SHIFTS, (600, 1000, 1380)), -1]
    assert denoised(NOISY).mean(axis=0)[places] == pytest.approx(CLEAN[places], rel=0.03)


@pytest.mark.parametrize("mode", ["hard", "soft", "garrote"])
def test_agrees_with_cycle_spinning_of_the_ordinary_transform(mode):
    values = NOISY[0, :992]
    cut = 3 * 1.4826 * np.median(np.abs(pywt.swt(values, "sym4", 1)[0][1]))
    spins = []
    for shift in range(16):
        smooth, *details = pywt.wavedec(np.roll(values, shift), "sym4", "periodization", 4)
        shrunk = [pywt.threshold(detail, cut, mode) for detail in details]
        spins.append(np.roll(pywt.waverec([smooth, *shrunk], "sym4", "periodization"), -shift))
    # The two treat the ends differently, and that moves their estimates of the noise a little.
    difference = (denoised(values, SHIFTS[:992], mode=mode)[0] - np.mean(spins, axis=0))[120:-120]
    assert np.sqrt(np.mean(difference**2)) < 0.1


@pytest.mark.parametrize("points", [2, 3, 17, 64, 1001])
def test_a_threshold_of_zero_changes_nothing(points):
    assert denoised(NOISY[:, :points], SHIFTS[:points], threshold=0) == pytest.approx(NOISY[:, :points])


def test_a_wide_gap_does_not_weaken_the_denoising_beside_it():
    gapped = np.where(SHIFTS > 900, np.nan, NOISY)
    result = denoised(gapped)
    assert np.array_equal(np.isnan(result), np.isnan(gapped))
    assert np.nanstd(result - CLEAN) < 0.5 * 3


@pytest.mark.parametrize("wavelet", ["bior2.2", "morl", "nonsense"])
def test_refuses_other_wavelets(wavelet):
    with pytest.raises(UsageError, match="orthogonal"):
        denoised(NOISY, wavelet=wavelet)


def test_runs_from_the_command_line(tmp_path):
    spectra = demo.samples(per_class=1).spectra
    spectra.to_frame().to_csv(tmp_path / "noisy.csv", index=False)
    command = "sersplat preprocess noisy.csv --plugin wavelet --set wavelet.levels=3 --output clean.csv"
    subprocess.run([sys.executable, "-m", *command.split()], cwd=tmp_path, check=True)
    expected = denoised(spectra.intensities, spectra.shifts, levels=3)
    assert sersplat.read(tmp_path / "clean.csv").intensities == pytest.approx(expected, rel=1e-4)
