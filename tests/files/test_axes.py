import numpy as np
import pytest

from sersplat.errors import InputError, SersplatWarning
from sersplat.files.axes import laser_line, raman_shifts

SHIFTS = np.linspace(200, 3200, 1024)


def wavelengths(laser, shifts=SHIFTS):
    return 1 / (1 / laser - shifts / 1e7)


@pytest.mark.parametrize(
    ("axis", "unit"),
    [
        (wavelengths(785), "nm"),
        (wavelengths(785), "NANOMETERS"),
        (wavelengths(785), "Wavelength"),
        (1e7 / wavelengths(785), "1/cm"),
        (1239.842 / wavelengths(785), "eV"),
        (SHIFTS * 0.1239842, "meV"),
        (SHIFTS, "Wavelength"),
        (SHIFTS, ""),
    ],
)
def test_each_unit_gives_the_shifts(axis, unit):
    np.testing.assert_allclose(raman_shifts(axis, unit, 785), SHIFTS, atol=0.01)


@pytest.mark.parametrize(
    ("laser", "points"), [(405, 1024), (532, 1024), (632.8, 2048), (785, 512), (830, 1024), (1064, 256)]
)
def test_wavelengths_without_a_unit_are_never_taken_for_shifts(laser, points):
    shifts = np.linspace(200, 2500, points)
    with pytest.raises(InputError, match="looks like wavelengths"):
        raman_shifts(wavelengths(laser, shifts))
    with pytest.warns(SersplatWarning, match="converted"):
        np.testing.assert_allclose(raman_shifts(wavelengths(laser, shifts), "", laser), shifts)


@pytest.mark.parametrize(
    "axis",
    [
        np.arange(850.0, 1301),
        np.arange(0.0, 3201),
        np.linspace(1100, 1750, 600),
        np.linspace(500, 540, 400)[:100] - 400,
        [400, 500, 600],
    ],
)
@pytest.mark.parametrize("laser", [None, 785, 1064])
def test_narrow_round_and_coarse_axes_of_shifts_are_left_alone(axis, laser):
    np.testing.assert_array_equal(raman_shifts(axis, "", laser), axis)


@pytest.mark.parametrize(
    ("axis", "unit", "laser", "cause"),
    [
        (np.arange(1024), "", None, "pixels"),
        (np.arange(2000, 0, -1), "", 785, "pixels"),
        (SHIFTS, "Pixel", None, "pixels"),
        (wavelengths(532), "nm", 785, "no Raman spectrum of a 785"),
        (wavelengths(785), "nm", 532, "no Raman spectrum of a 532"),
        (np.linspace(900, 1100, 700), "", 785, "not those of a 785"),
        (SHIFTS * 1000, "cm-1", 785, "check its unit"),
        (SHIFTS / 1000, "", None, "too narrow"),
        ([621, 795, 1001, 1032, 1155, 1450, 1583, 1602], "cm-1", None, "list of peaks"),
        ([400, np.nan, 402], "", None, "missing"),
        ([400], "", None, "needs 2"),
    ],
)
def test_other_axes_are_refused(axis, unit, laser, cause):
    with pytest.raises(InputError, match=cause):
        raman_shifts(axis, unit, laser)


def test_the_users_laser_line_wins_unless_it_only_rounds_the_files():
    assert [laser_line(784.82, given) for given in (None, 785, 785.1, 532)] == [784.82, 784.82, 785.1, 532]
    assert [laser_line(stated, None) for stated in (None, 0, np.nan, "green")] == [None] * 4
