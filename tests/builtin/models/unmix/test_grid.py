import numpy as np
import pytest
import pywt
from scipy.integrate import cumulative_trapezoid

from sersplat import Spectra
from sersplat.builtin.models.unmix.grid import Grid

RNG = np.random.default_rng(0)


def test_the_transform_is_sym4_away_from_the_ends():
    grid, signal = Grid(0, 4095), np.zeros(4096)
    signal[1800:2300] = RNG.normal(size=500)
    ours = grid.forward(signal[None])[0]
    theirs = pywt.wavedec(signal[::-1], "sym4", "periodization", level=7)[-2:0:-1]
    for level, expected in zip(grid.levels, theirs, strict=True):
        np.testing.assert_allclose(np.abs(ours[level]), np.abs(expected[::-1]), atol=1e-5)


def test_the_inverse_undoes_it():
    grid = Grid(0, 4095)
    coefficients = np.zeros_like(grid.forward(np.ones((1, 4096))))
    for level in grid.levels:
        coefficients[0, (level.start + level.stop) // 2] = RNG.normal()
    np.testing.assert_allclose(grid.forward(grid.inverse(coefficients)), coefficients, atol=1e-5)


@pytest.mark.parametrize("points", [17, 100, 333, 1024])
def test_a_straight_baseline_leaves_nothing_even_at_the_ends(points):
    line = np.linspace(-1, 1, points)[None]
    assert np.abs(Grid(0, points - 1).forward(line)).max() < 1e-4


def test_each_cell_is_the_mean_of_the_line_through_the_points():
    shifts, grid = np.sort(RNG.uniform(90, 410, 500)), Grid(50, 200)
    values = RNG.normal(size=500)
    fine = np.linspace(99, 401, 151 * 400 + 1)
    areas = cumulative_trapezoid(np.interp(fine, shifts, values), fine, initial=0)
    ours, expected = grid.observe([Spectra(values, shifts)])[0][0], np.diff(areas[::400]) / 2
    np.testing.assert_allclose(ours - ours.mean(), expected - expected.mean(), atol=2e-3)
