"""Axes in several forms, blocks and windows, and the stages of one measurement: none may pass for a spectrum."""

from itertools import permutations

import numpy as np
import pytest
from text_tables import intensities, lines, read_text, write

import sersplat
from sersplat.errors import InputError, SersplatWarning
from sersplat.files.reading import Source

pytestmark = pytest.mark.filterwarnings("error")

PIXELS = np.arange(120)
NM = np.round(810 + 0.8 * PIXELS - 2e-4 * PIXELS**2, 2)
SHIFTS = np.round(1e7 / 785 - 1e7 / NM, 2)
ABSOLUTE = np.round(1e7 / NM, 2)
VALUES = intensities(4, 120)
A, B, C, D = VALUES


def table(*columns, header=""):
    return header + lines(zip(*columns, strict=True))


def assert_read(spectra, values, shifts=SHIFTS):
    np.testing.assert_allclose(spectra.shifts, shifts, atol=0.02)
    np.testing.assert_array_equal(spectra.intensities, np.atleast_2d(values))


@pytest.mark.parametrize("laser", [None, 785])
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    "forms", [*permutations([PIXELS, NM, SHIFTS]), (NM, SHIFTS), (PIXELS + 10, NM, ABSOLUTE, SHIFTS)], ids=range(8)
)
def test_among_unlabelled_forms_of_the_axis_the_shifts_are_taken(tmp_path, forms, turned, laser):
    text = lines([*forms, A, B]) if turned else table(*forms, A, B)
    assert_read(read_text(tmp_path, text, laser=laser), [A, B])


def test_forms_of_the_axis_under_unknown_labels_or_after_the_intensities(tmp_path):
    assert_read(read_text(tmp_path, table(PIXELS, NM, SHIFTS, A, header="像素,波长,波数,强度\n")), A)
    assert_read(read_text(tmp_path, table(SHIFTS, A, NM, PIXELS)), A)


def test_the_numbers_of_frames_and_strips_are_no_spectra(tmp_path):
    ones = np.ones(120, int)
    assert_read(read_text(tmp_path, table(SHIFTS, ones, A)), A)
    assert_read(read_text(tmp_path, table(SHIFTS, ones, ones, A) + table(SHIFTS, 2 * ones, ones, B)), [A, B])
    assert_read(read_text(tmp_path, table(SHIFTS, 0 * ones, A)), [0 * ones, A])


def test_wavelengths_beside_absolute_wavenumbers_need_the_laser(tmp_path):
    assert_read(read_text(tmp_path, table(NM, ABSOLUTE, A), laser=785), A)
    with pytest.raises(InputError, match="in nanometres"):
        read_text(tmp_path, table(NM, ABSOLUTE, A))


@pytest.mark.parametrize("header", ["", ",a,b,,c,d\n", "shift,a,b,,c,d\n", "Achse,a,b,Achse.1,c,d\n", "x,a,b,x,c,d\n"])
@pytest.mark.parametrize("second", [SHIFTS, SHIFTS + 0.37, 2000 + SHIFTS[::-1] / 2], ids=range(3))
def test_blocks_side_by_side_keep_their_own_axes(tmp_path, header, second):
    chunks = list(Source(write(tmp_path / "t.csv", table(SHIFTS, A, B, second, C, D, header=header))))
    spectra = [chunk[row] for chunk in chunks for row in range(len(chunk))]
    for spectrum, shifts, values in zip(spectra, [SHIFTS, SHIFTS, second, second], VALUES, strict=True):
        assert_read(spectrum, values[shifts.argsort()], np.sort(shifts))
    assert not header or [spectrum.names[0] for spectrum in spectra] == list("abcd")


def test_a_column_that_only_rises_is_no_spectrum_whatever_its_label(tmp_path):
    with pytest.warns(SersplatWarning, match="only rises"):
        spectra = read_text(tmp_path, table(SHIFTS, A, B, C, NM, D, header="shift,a,b,c,calibration,d\n"))
    assert_read(spectra, VALUES)
    for name in "ab":
        write(tmp_path / f"cal/{name}.txt", table(SHIFTS, NM))
    with pytest.raises(InputError, match="only rises"):
        sersplat.read(tmp_path / "cal")
    with pytest.raises(InputError, match="only rises"):
        read_text(tmp_path, lines([SHIFTS, A, SHIFTS + 50, B]))


def test_the_smooth_flank_of_a_band_is_no_axis_though_it_fills_the_first_look(tmp_path):
    shifts = np.arange(100.0, 700, 2)
    values = np.round(np.random.default_rng(0).uniform(100, 500, (1500, 1)) * np.sin(shifts / 150) ** 2, 4)
    assert_read(read_text(tmp_path, table(shifts, *values)), values, shifts)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("windows", [(1, 0, 2), (2, 0, 1), (2, 1, 0), (1, 2, 0)])
def test_windows_in_any_order_are_one_spectrum(tmp_path, windows, step, count):
    order = np.concatenate([PIXELS.reshape(3, -1)[window, ::step] for window in windows])
    text = table(np.tile(SHIFTS[order], count), VALUES[:count, order].ravel())
    assert_read(read_text(tmp_path, text), VALUES[:count])


def test_rows_in_no_order_need_no_header(tmp_path):
    order = np.random.default_rng(0).permutation(120)
    assert_read(read_text(tmp_path, table(SHIFTS[order], A[order])), A)


@pytest.mark.parametrize("turned", [False, True])
def test_a_first_point_far_from_the_second_is_kept(tmp_path, turned):
    shifts = np.r_[100, 130 + np.arange(400) / 2]
    values = intensities(1, 401)[0]
    assert_read(read_text(tmp_path, lines([shifts, values]) if turned else table(shifts, values)), values, shifts)


def test_a_first_row_that_cannot_be_a_point_is_not_dropped_in_silence(tmp_path):
    with pytest.warns(SersplatWarning, match="'3000.5,7'.*left out"):
        assert_read(read_text(tmp_path, "3000.5,7\n" + table(SHIFTS, A)), A)


@pytest.mark.parametrize(
    "header",
    [
        "Dark,Raw data,Dark Subtracted,Dark Subtracted Pull baseline",
        "Baseline,Smoothed,Intensity,Baseline corrected",
        "Raw data #1,RelativeIntensityCorrection_Ratio #1,Dark Subtracted #1,RelativeIntensityCorrected #1",
        "Dark,Raw,Processed,Corrected",
        "Intensity (raw),Fit,Intensity (a.u.),Intensity (baseline corrected)",
    ],
)
def test_stages_of_one_measurement_are_one_spectrum(tmp_path, header):
    spectra = read_text(tmp_path, table(SHIFTS, *VALUES, header=f"Raman shift,{header}\n"))
    assert_read(spectra, C)
    assert spectra.names == ["spectra"]


@pytest.mark.parametrize("header", ["raw milk,milk filtered,dark beer,mean", "Sample 1,Sample 2,Sample 3,Average"])
def test_samples_named_like_stages_are_all_kept(tmp_path, header):
    assert read_text(tmp_path, table(SHIFTS, *VALUES, header=f"shift,{header}\n")).names == header.split(",")


@pytest.mark.parametrize(
    "note",
    [
        "#Range (nm)=\t810...902",
        "#Spectro (nm)=\t857,2",
        "Wavelength range: 810-902 nm",
        "X axis: Wavelength (nm)",
        "Units: nm",
    ],
)
def test_a_header_may_put_the_axis_in_nanometres(tmp_path, note):
    for name in "ab":
        write(tmp_path / f"{name}.txt", f"{note}\n#Laser=785nm\n" + table(NM, A).replace(",", "\t"))
    assert_read(sersplat.read(tmp_path / "a.txt"), A)
    assert_read(sersplat.read(tmp_path), [A, A])


@pytest.mark.parametrize("note", ["#Range (nm)=810...902", "#Spectro (nm)=1000", "Unit: nM"])
def test_a_range_in_nanometres_above_shifts_leaves_them_alone(tmp_path, note):
    assert_read(read_text(tmp_path, table(SHIFTS, A, header=f"{note}\n#Laser=785\n")), A)


def test_unlabelled_raw_and_dark_columns_are_told_by_their_difference(tmp_path):
    dark = np.round(B + 900, 2)
    for columns in ((A, np.round(A + dark, 2), dark), (dark, np.round(A + dark, 2), A)):
        assert_read(read_text(tmp_path, table(PIXELS, NM, SHIFTS, *columns)), A)


def test_a_matrix_of_few_shifts(tmp_path):
    rows = [["", "", *SHIFTS[:9]], *([x, 3 * y + 4, *A[4 * x + y :][:9]] for x in range(4) for y in range(4))]
    assert read_text(tmp_path, lines(rows, "\t")).shape == (4, 4)


ENLIGHTEN = "ENLIGHTEN Version,4.1.6\n"


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("Integration Time,,1000,,250,\nWP-1,,a,,b,\nPixel,Wavenumber,Processed,Raw,Processed,Raw\n", [A, C, B, D]),
        (
            "Integration Time,,,1000,250,,1000,250\nWP-1,,Processed,,,Raw,,\nPixel,Wavenumber,,a,b,,a,b\n",
            [[""] * 120, A, B, [""] * 120, C, D],
        ),
    ],
    ids=["by measurement", "by stage"],
)
def test_enlighten_gives_each_column_its_settings(tmp_path, header, columns):
    spectra = read_text(tmp_path, table(PIXELS, SHIFTS, *columns, header=ENLIGHTEN + header))
    assert_read(spectra, [A, B])
    assert (spectra.names, spectra.metadata["exposure"].tolist()) == (["a", "b"], [1, 0.25])


def test_the_axes_of_two_spectrometers_before_their_spectra_are_refused(tmp_path):
    with pytest.raises(InputError, match="several axes"):
        read_text(tmp_path, table(SHIFTS, SHIFTS + 9, A, B, header="Wavenumber,Wavenumber,Processed,Processed\n"))
