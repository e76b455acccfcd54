import numpy as np
import pytest

import sersplat
from sersplat import Spectra
from sersplat.errors import InputError, SersplatWarning, UsageError
from sersplat.files import spectra_table
from sersplat.files.spectra_table import write_spectra
from sersplat.files.tables import read_table

SHIFTS = np.cumsum(np.random.default_rng(0).uniform(3, 4, 200)) - 50
every_format = pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".xlsx", ".npz"])


def values(rows, points=200):
    return np.random.default_rng(rows).normal(1000, 100, (rows, points))


@every_format
def test_spectra_read_back_as_they_were(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(spectra_table, "_BLOCK_VALUES", 400)
    names = ["=1+1", "'=x", "007", 'a,"b"', "[red]µ", "-5"]
    first = Spectra(values(1), SHIFTS, names[:1], {"x": [1.5]})
    second = Spectra(values(5), SHIFTS, names[1:], {"well": "@B2"}, mask=values(5) > 1250)
    write_spectra(path := tmp_path / f"t{suffix}", iter([first, second]))
    back, digits = sersplat.read(path), {"rtol": 1e-15 if suffix == ".xlsx" else 0}
    assert back.names == names
    np.testing.assert_array_equal(back.shifts, SHIFTS)
    np.testing.assert_allclose(back.intensities, np.vstack([first.intensities, second.intensities]), **digits)
    np.testing.assert_array_equal(back.metadata["x"], [1.5] + [np.nan] * 5)
    assert list(back.metadata["well"]) == [""] + ["@B2"] * 5
    assert list(tmp_path.iterdir()) == [path]


@every_format
def test_a_library_reads_back(tmp_path, suffix):
    spectra = Spectra(values(3), SHIFTS, ["urea", "urea", "blank"], {"amount": [1, 2, np.nan], "unit": "mM"})
    write_spectra(path := tmp_path / f"t{suffix}", [spectra], label="substance")
    library = sersplat.Library.read(path)
    assert (library.substances, list(library.labels)) == (["urea"], [0, 0, -1])
    np.testing.assert_array_equal(library.metadata["amount"], [1, 2, np.nan])


def test_metadata_comes_before_the_shifts_and_replaces_no_column(tmp_path):
    axis = [100.0, 100.5]
    chunks = [Spectra([1, 2], axis, ["a"]), Spectra([3, 4], axis, ["b"], {"time": 9, "sample": "s", "100": 7})]
    write_spectra(path := tmp_path / "t.csv", chunks)
    assert path.read_text() == "sample,time,metadata.sample,metadata.100,100,100.5\na,,,,1,2\nb,9,s,7,3,4\n"


@pytest.mark.filterwarnings("error")
def test_stretches_of_one_axis_are_written_exactly(tmp_path):
    write_spectra(
        path := tmp_path / "t.npz", [Spectra(values(1, 150), SHIFTS[50:]), Spectra(values(1, 90), SHIFTS[:90])]
    )
    expected = np.full((2, 200), np.nan)
    expected[0, 50:], expected[1, :90] = values(1, 150), values(1, 90)
    with np.load(path) as arrays:
        np.testing.assert_array_equal(arrays["intensities"], expected)


def test_other_axes_are_interpolated_with_a_warning_and_never_extrapolated(tmp_path):
    axes = [np.arange(400.0, 600, 2), np.arange(500.3, 700, 0.5), np.arange(450.0, 550, 3)]
    with pytest.warns(SersplatWarning, match="different axes"):
        write_spectra(path := tmp_path / "t.csv", [Spectra(2 * axis, axis) for axis in axes])
    _, *headers = table = read_table(path)
    shifts, rows = np.array(headers, dtype=float), np.array([table[header] for header in headers]).T
    assert np.diff(shifts).max() < 0.51
    for axis, row in zip(axes, rows, strict=True):
        np.testing.assert_allclose(row, np.where((shifts >= axis[0]) & (shifts <= axis[-1]), 2 * shifts, np.nan))


@pytest.mark.parametrize("name", ["t.json", "missing/t.npz"])
def test_a_bad_path_is_refused_before_any_reading(tmp_path, name):
    with pytest.raises(UsageError):
        write_spectra(tmp_path / name, iter(lambda: pytest.fail("the work began"), None))


def test_no_spectra_write_no_file(tmp_path):
    with pytest.raises(InputError, match="no spectra"):
        write_spectra(tmp_path / "t.csv", [])
    assert not list(tmp_path.iterdir())
