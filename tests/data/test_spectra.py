import numpy as np
import pandas as pd
import pytest

from sersplat import Library, Spectra
from sersplat.errors import InputError


def test_shifts_are_sorted_and_repeats_averaged():
    spectra = Spectra([[1, 2, 4, np.nan, 8]], [30, 20, 20, 10, 10])
    assert spectra.shifts.tolist() == [10, 20, 30]
    assert spectra.intensities.tolist() == [[8, 3, 1]]


def test_every_way_to_mask_a_point_gives_nan_and_leaves_the_input_alone():
    values = np.array([[1, np.inf, 3, 4.0]])
    spectra = Spectra(np.ma.array(values, mask=[[0, 0, 1, 0]]), range(4), mask=[[0, 0, 0, 1]])
    assert spectra.mask.tolist() == [[False, True, True, True]]
    assert values.tolist() == [[1, np.inf, 3, 4]]


def test_a_map_keeps_its_shape_and_single_precision_is_not_copied():
    cube = np.ones((3, 4, 5), np.float32)
    spectra = Spectra(cube, range(5), metadata={"x": np.arange(12).reshape(3, 4), "laser": 785})
    assert (len(spectra), spectra.shape) == (12, (3, 4))
    assert np.shares_memory(spectra.intensities, cube)
    assert spectra[[5, -1]].metadata["x"].tolist() == [5, 11]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1, 2, 3]], [1, 2]), "do not fit"),
        (([[1]], [1]), "needs 2 to"),
        (([[1, 2]], [1, np.nan]), "missing or infinite"),
        (([[1, 2]], [5, 5]), "same shift"),
        (([["a", "b"]], [1, 2]), "real numbers"),
        (([[1j, 2]], [1, 2]), "complex"),
        (([[1, 2]], [1, 2], ["a", "b"]), "2 names for 1"),
        (([[1, 2]], [1, 2], None, {"x": [1, 2]}), "2 values for 1"),
        (([[1, 2]], [1, 2], None, None, [1, 0, 1]), "mask"),
    ],
)
def test_arrays_that_are_no_spectra_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Spectra(*arguments)


def test_a_frame_comes_back_the_same():
    spectra = Spectra([[1, 2], [3, 4]], [100.5, 200], ["007", "b"], {"x": [1.5, 2], "well": ["A1", "A2"]})
    pd.testing.assert_frame_equal(Spectra.from_frame(spectra.to_frame()).to_frame(), spectra.to_frame())


def test_joining_other_axes_never_extrapolates_and_loses_no_metadata():
    joined = Spectra.concat(
        [Spectra([0, 2], [0, 2], metadata={"x": 1}), Spectra([1, 2, 3], [1, 2, 3], ["b"], {"w": "A"})]
    )
    np.testing.assert_array_equal(joined.intensities, [[0, 1, 2, np.nan], [np.nan, 1, 2, 3]])
    np.testing.assert_array_equal(joined.metadata["x"], [1, np.nan])
    assert joined.metadata["w"].tolist() == ["", "A"]


def test_a_library_matches_names_as_people_type_them():
    names = ["Thiram ", "BLANK", "thiram", "\N{MICRO SIGN}-a", "\N{GREEK SMALL LETTER MU}-A"]
    library = Library(Spectra([[1, 1], [9, 9], [3, np.nan], [5, 5], [7, 7]], [1, 2], names))
    assert library.substances == ["Thiram", names[3]]
    assert library.means.tolist() == [[2, 1], [6, 6]]
    assert library.ordered([names[4], "THIRAM"]).map(lambda part: part).labels.tolist() == [1, -1, 1, 0, 0]
