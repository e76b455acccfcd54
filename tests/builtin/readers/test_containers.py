"""Excel, NumPy and Parquet."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from instrument_files import SHIFTS, assert_holds, counts

import sersplat
from sersplat.errors import InputError
from sersplat.files import table_readers
from sersplat.files.reading import Source

NAMES = ["a", "007", "=c"]
IN_ROWS = [["sample", *SHIFTS], *([name, *row] for name, row in zip(NAMES, counts(3), strict=True))]
IN_COLUMNS = [["Raman shift (cm-1)", *NAMES], *np.column_stack([SHIFTS, counts(3).T]).tolist()]
ONE = [row[:2] for row in IN_COLUMNS[1:]]


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 2, 1, row)
            if name == "hidden":
                sheet.hide()
    return path


@pytest.mark.parametrize("rows", [IN_ROWS, IN_COLUMNS, [["Measured on Monday"], [], *IN_COLUMNS]])
def test_excel_passes_over_notes_and_empty_and_hidden_sheets(tmp_path, rows):
    spectra = sersplat.read(workbook(tmp_path / "a.xlsx", notes=[["Operator", "A"]], empty=[], data=rows, hidden=ONE))
    assert_holds(spectra, counts(3))
    assert spectra.names == NAMES


def test_excel_with_a_spectrum_on_each_sheet_names_them_by_sheet(tmp_path):
    assert sersplat.read(workbook(tmp_path / "a.xlsx", urea=ONE, water=ONE)).names == ["urea", "water"]


def test_excel_with_the_wrong_ending_reads(tmp_path):
    assert_holds(sersplat.read(workbook(tmp_path / "a.xls", data=IN_ROWS)), counts(3))


@pytest.mark.parametrize("corner", ["XFD1048576", "Z1000"])
def test_excel_past_the_size_limit_is_refused(tmp_path, monkeypatch, corner):
    monkeypatch.setattr(table_readers, "MAX_SHEET_CELLS", 10_000)
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write(corner, 1)
    with pytest.raises(InputError, match="limit"):
        sersplat.read(path)


@pytest.mark.parametrize("table", [np.vstack([SHIFTS, counts(3)]), np.vstack([SHIFTS, counts(3)]).T])
def test_numpy_table_with_its_axis(tmp_path, table):
    np.save(tmp_path / "a.npy", table)
    np.savez(tmp_path / "a.npz", table)
    for name in ("a.npy", "a.npz"):
        assert_holds(sersplat.read(tmp_path / name), counts(3))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(
    "arrays",
    [
        {"shifts": SHIFTS, "intensities": counts(6)},
        {"wavenumbers": SHIFTS, "X": counts(6).astype(">i2"), "y": np.arange(6)},
        {"x": SHIFTS, "y": counts(6).T.copy()},
        {"Raman_shift": SHIFTS, "cube": counts(6).reshape(2, 3, -1)},
        {"axis": SHIFTS, "spectra": np.asfortranarray(counts(6))},
    ],
)
def test_npz_as_people_name_and_order_its_arrays(tmp_path, save, arrays):
    save(path := tmp_path / "a.npz", **arrays)
    assert_holds(sersplat.read(path), counts(6))


def test_npz_has_names_and_metadata(tmp_path):
    np.savez(path := tmp_path / "a.npz", shifts=SHIFTS, intensities=counts(3), names=NAMES, x=[1, 2, 3], exposure=2.5)
    spectra = sersplat.read(path)
    assert spectra.names == NAMES
    assert [list(spectra.metadata[key]) for key in ("x", "exposure")] == [[1, 2, 3], [2.5] * 3]


def test_numpy_without_an_axis_is_refused(tmp_path):
    np.save(tmp_path / "one.npy", counts()[0])
    np.save(tmp_path / "many.npy", counts(30))
    np.savez(tmp_path / "two.npz", counts(3), counts(3))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=path.name):
            sersplat.read(path)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was opened",)


def test_numpy_never_unpickles(tmp_path):
    trap = np.array([Trap()], dtype=object)
    np.save(tmp_path / "a.npy", trap)
    np.savez(tmp_path / "a.npz", shifts=SHIFTS, intensities=counts(), names=trap)
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="pickled"):
            sersplat.read(path)


@pytest.mark.parametrize("name", ["a.npy", "a.npz"])
def test_a_large_numpy_file_is_streamed(tmp_path, name):
    values = np.vstack([SHIFTS, counts(10)]).astype(np.float32).repeat([1] + [10_000] * 10, axis=0)
    if name == "a.npy":
        np.save(tmp_path / name, values)
    else:
        np.savez(tmp_path / name, shifts=SHIFTS, intensities=values[1:])
    tracemalloc.start()
    try:
        assert sum(len(chunk) for chunk in Source([tmp_path / name])) == 100_000
        assert tracemalloc.get_traced_memory()[1] < values.nbytes / 2
    finally:
        tracemalloc.stop()


BY_ROW = pd.DataFrame(counts(3), pd.Index(NAMES, name="sample"), SHIFTS.astype(str))
BY_COLUMN = pd.DataFrame(counts(3).T, pd.Index(SHIFTS, name="Raman shift"), NAMES)
FRAMES = {
    "rows": BY_ROW.reset_index(),
    "rows, names in the index": BY_ROW,
    "rows, names in an unnamed index": BY_ROW.rename_axis(None),
    "columns": BY_COLUMN.reset_index(),
    "columns, shifts in the index": BY_COLUMN,
    "columns, shifts in a range": BY_COLUMN.set_axis(pd.RangeIndex(1800, 399, -4)),
    "long": BY_COLUMN.reset_index().melt("Raman shift", var_name="sample", value_name="intensity"),
}


@pytest.mark.parametrize("layout", FRAMES)
def test_parquet_as_pandas_writes_it(tmp_path, layout):
    FRAMES[layout].to_parquet(path := tmp_path / "a.parquet")
    spectra = sersplat.read(path)
    assert_holds(spectra, counts(3))
    assert spectra.names == NAMES


def test_parquet_with_lists_is_refused(tmp_path):
    pd.DataFrame({"spectrum": list(counts(3))}).to_parquet(path := tmp_path / "a.parquet")
    with pytest.raises(InputError, match="holds lists"):
        sersplat.read(path)
