import datetime

import numpy as np
import pytest
from text_tables import LAYOUTS, NAMES, SHIFTS, cells, intensities

from sersplat import Spectra
from sersplat._core import reading as core
from sersplat.errors import InputError
from sersplat.files.layout import NoSpectraError, grid_columns, grid_spectra

VALUES = intensities(3)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_worksheet_reads_as_text_does(layout):
    values = VALUES[:1] if layout == "pair" else VALUES
    grid = [
        ["Run 2", datetime.date(2024, 5, 3)],
        [None, None],
        *cells(layout, NAMES[3:6][: len(values)], SHIFTS, values),
    ]
    spectra = Spectra.concat(list(grid_spectra(grid)))
    np.testing.assert_array_equal(spectra.shifts, SHIFTS)
    np.testing.assert_array_equal(spectra.intensities, values)


def test_numbers_in_a_worksheet_are_never_taken_for_thousands():
    (spectra,) = grid_spectra(zip(range(400, 460), [1.234, 987.0] * 30, strict=True))
    assert spectra.intensities[0, :2].tolist() == [1.234, 987]


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int32])
@pytest.mark.parametrize("turned", [False, True])
def test_an_array_has_its_axis_in_its_first_row_or_column(dtype, turned):
    array = np.vstack([SHIFTS, VALUES]).astype(dtype)
    (spectra,) = grid_spectra(array.T if turned else array)
    np.testing.assert_array_equal(np.vstack([spectra.shifts, spectra.intensities]), array)


@pytest.mark.parametrize(
    "array", [np.empty((0, 0)), np.empty((3, 0)), np.ones((1, 1)), np.full((9, 9), np.nan), np.full((9, 2), np.inf)]
)
def test_an_array_without_an_axis_is_refused(array):
    with pytest.raises(InputError):
        list(grid_spectra(array))


def test_a_sheet_of_notes_holds_no_spectra_but_has_columns():
    grid = [["Plate 1"], ["sample", "urea", "done"], ["a", 1.0, True], [7.0, None, False]]
    with pytest.raises(NoSpectraError):
        list(grid_spectra(grid))
    assert grid_columns(grid) == {"sample": ["a", "7"], "urea": ["1", ""], "done": ["True", "False"]}


def test_the_core_takes_any_columns_and_start():
    sheet = core.Sheet.of_tabbed("1\t2\n3\t4\n")
    for is_text in ([], [True, True], [False] * 5):
        sheet.start = 0
        with pytest.raises(InputError):
            sheet.next_rows(is_text, False)
    sheet.start = 99
    assert sheet.next_rows([False, False], False) is None
