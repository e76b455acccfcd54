import csv
import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sersplat.errors import InputError, SersplatError, UsageError
from sersplat.files import table_writers
from sersplat.files.escaping import escape, printable, unescape
from sersplat.files.tables import read_table, write_table

NAMES = ["=1+1", "+x", "-x", "@x", "'=x", "'", "-5", "007", "a,b;c", 'q"r', "two\nlines", "[b]µ[/]", "true"]
every_format = pytest.mark.parametrize("suffix", [".csv", ".tsv", ".json", ".parquet", ".xlsx", ".CSV"])


def text(*cells):
    return np.array(cells, dtype=object)


@every_format
def test_every_kind_of_column_reads_back(tmp_path, suffix):
    count = len(NAMES)
    numbers = np.random.default_rng(0).normal(size=count) * np.logspace(-30, 30, count)
    numbers[:3] = np.nan, np.inf, 0
    table = {"sample": text(*NAMES), "=x": numbers, "n": np.arange(count, dtype=np.uint8), "present": numbers > 0}
    path = tmp_path / f"t{suffix}"
    write_table(path, [{name: column[rows] for name, column in table.items()} for rows in (slice(5), slice(5, None))])
    back = read_table(path)
    assert list(back) == list(table)
    assert list(back["sample"]) == NAMES
    np.testing.assert_allclose(back["=x"], numbers, rtol=1e-15 if suffix == ".xlsx" else 0)
    np.testing.assert_array_equal(back["n"], table["n"])
    np.testing.assert_array_equal(back["present"], table["present"], strict=True)
    assert list(tmp_path.iterdir()) == [path]


@every_format
def test_later_chunks_may_bring_new_columns_and_text(tmp_path, suffix):
    chunks = [
        {"sample": text('a\n"b"\nc'), "well": np.array([1]), "x": np.array([1])},
        {"sample": text("c"), "time": np.array([2.5]), "x": np.array([0.5])},
        {"sample": text("d", "e", "f"), "well": text("B2", 3.0, np.nan)},
    ]
    write_table(path := tmp_path / f"t{suffix}", iter(chunks))
    back = read_table(path)
    assert list(back["sample"]) == ['a\n"b"\nc', *"cdef"]
    assert list(back["well"]) == ["1", "", "B2", "3", ""]
    np.testing.assert_array_equal(back["time"], [np.nan, 2.5, np.nan, np.nan, np.nan])
    np.testing.assert_array_equal(back["x"], [1, 0.5, np.nan, np.nan, np.nan])


@every_format
def test_a_name_with_stray_bytes_is_written(tmp_path, suffix):
    write_table(path := tmp_path / f"t{suffix}", [{"sample": text("caf\udce9")}])
    assert list(read_table(path)["sample"]) == ["caf\\udce9"]


def test_csv_is_what_other_programs_expect(tmp_path):
    table = {"sample": text("=1", "a,b"), "-1.5": np.array([-0.1, np.nan], "f4"), "present": np.array([True, False])}
    write_table(path := tmp_path / "t.csv", [table])
    with path.open(newline="") as file:
        assert list(csv.reader(file)) == [list(table), ["'=1", "-0.1", "true"], ["a,b", "", "false"]]


def test_json_has_null_for_an_empty_cell(tmp_path):
    write_table(path := tmp_path / "t.json", [{"share": np.array([np.nan, 0.5])}])
    assert json.loads(path.read_text()) == [{"share": None}, {"share": 0.5}]


def test_excel_holds_no_formula_or_link(tmp_path):
    import openpyxl

    write_table(path := tmp_path / "t.xlsx", [{"=A1": text("=1+1", "{=A1}", "https://example.com")}])
    cells = openpyxl.load_workbook(path).active["A"]
    assert [(cell.data_type, cell.hyperlink) for cell in cells] == [("s", None)] * 4


@pytest.mark.parametrize(
    "chunk",
    [
        {"x": np.zeros(table_writers.EXCEL_ROWS)},
        {str(place): np.zeros(1) for place in range(table_writers.EXCEL_COLUMNS + 1)},
        dict.fromkeys(map(str, range(1000)), np.zeros(30_000)),
        {"x": text("a" * (table_writers.EXCEL_CHARACTERS + 1))},
    ],
)
def test_what_excel_cannot_hold_is_refused(tmp_path, chunk):
    with pytest.raises(SersplatError, match=r"write \.csv"):
        write_table(tmp_path / "t.xlsx", [chunk])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["t.docx", "missing/t.csv"])
def test_a_bad_path_is_refused_before_the_first_chunk(tmp_path, name):
    with pytest.raises(UsageError, match="cannot write"):
        write_table(tmp_path / name, iter(lambda: pytest.fail("the work began"), None))


def test_a_table_saved_again_by_a_european_spreadsheet_reads(tmp_path):
    (path := tmp_path / "t.csv").write_text("sample;present;share\r\n1,2-x;TRUE;0,25\r\n", encoding="utf-8-sig")
    assert {name: column.tolist() for name, column in read_table(path).items()} == {
        "sample": ["1,2-x"],
        "present": [True],
        "share": [0.25],
    }


@every_format
def test_a_damaged_or_missing_table_is_named(tmp_path, suffix):
    (path := tmp_path / f"t{suffix}").write_bytes(b"PK\x03\x04\x14\x00\x00\x00\xff")
    for bad in (path, path.with_stem("missing")):
        with pytest.raises(InputError, match=bad.name):
            read_table(bad)


def test_a_csv_is_written_without_the_heavy_libraries(tmp_path):
    code = (
        "import sys, numpy; from sersplat.files.tables import write_table;"
        "write_table(sys.argv[1], [{'x': numpy.ones(1)}]); assert not {'pyarrow', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "t.csv"], check=True)


@settings(derandomize=True, database=None)
@given(st.text("'=+-@\t\r1.ea \x1b"))
def test_escaping_is_undone_and_leaves_no_formula(name):
    cell = escape(name)
    assert unescape(cell) == name
    assert not cell.startswith(tuple("=+-@\t\r")) or float(cell) < 0
    assert printable(name).isprintable()


@every_format
def test_names_that_look_like_decimal_commas_read_back_as_written(tmp_path, suffix):
    write_table(path := tmp_path / f"t{suffix}", [{"sample": text("1,2", "1,3"), "share": np.array([0.5, 1.5])}])
    assert read_table(path)["sample"].tolist() == ["1,2", "1,3"]
