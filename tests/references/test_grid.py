import numpy as np
import pytest
from scipy.ndimage import convolve1d
from scipy.special import voigt_profile

from sersplat import Spectra
from sersplat.errors import InputError
from sersplat.references import Grid

GRID = Grid(400, 2444)


def on_grid(values, shifts):
    profiles = GRID.profiles([Spectra(values, shifts)])
    return profiles.offsets[:, None] + profiles.scales[:, None] * profiles.values


@pytest.mark.parametrize("step", [0.1, 0.7, 1.9, 3.0])
@pytest.mark.parametrize("centre", [1000.0, 1001.3, 1002.0])
def test_any_axis_gives_a_band_blurred_by_the_same_gaussian(step, centre):
    place = np.arange(0, 2200, step)
    shifts = 350 + place + 1e-5 * place**2
    seen = on_grid(voigt_profile(shifts - centre, 0, 5), shifts)[0]
    expected = voigt_profile(GRID.shifts - centre, 3, 5)
    np.testing.assert_allclose(seen, expected, atol=0.01 * expected.max())


def test_the_pyramid_is_repeated_filtering_and_halving():
    smooth = np.random.default_rng(0).normal(size=len(GRID.shifts))
    found = GRID.forward(smooth[None])[0]
    for level in GRID.levels[:5]:
        low = convolve1d(smooth, np.array([-1, 0, 9, 16, 9, 0, -1]) / 32, mode="mirror")
        inside = slice(6, -6)
        np.testing.assert_allclose(found[level][inside], (smooth - low)[inside], atol=1e-5)
        smooth = low[::2]


def test_the_bands_are_blind_to_a_cubic_baseline():
    place = np.linspace(-1, 1, len(GRID.shifts))
    inside = np.abs(GRID.places - len(place) / 2) < len(place) / 4
    found = GRID.forward((3 + place - 2 * place**2 + place**3)[None])[0]
    assert np.abs(found[GRID.bands][inside[GRID.bands]]).max() < 1e-5


def test_white_noise_is_measured_beside_bands():
    shifts = np.arange(400.0, 2445, 2)
    noise = np.random.default_rng(1).normal(0, 0.01, (50, len(shifts)))
    estimates = []
    for values in (noise, noise + np.exp(-(((shifts - 1400) / 12) ** 2))):
        profiles = GRID.profiles([Spectra(values, shifts)])
        coefficients = GRID.forward(profiles.values) * profiles.scales[:, None]
        estimates.append((coefficients, GRID.noise(coefficients, GRID.known(profiles)).mean(axis=0)))
    true = [estimates[0][0][:, level][:, 3:-3].var() for level in GRID.levels[:4]]
    # The band takes up some of the smallest third of the coefficients, which raises the estimate.
    np.testing.assert_allclose(estimates[1][1][:4], true, rtol=0.2)


@pytest.mark.parametrize("stop", [410, 1e6])
def test_a_range_that_no_raman_spectrum_has_is_refused(stop):
    with pytest.raises(InputError, match="check their axis"):
        Grid(400, stop)
