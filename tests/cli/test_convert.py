import csv

import numpy as np
import pytest
from instrument_files import counts, spc, wdf


def table(path):
    """Names, shifts and intensities, read without sersplat."""
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    first = next(place for place, name in enumerate(header) if name.lstrip("-")[0].isdigit())
    values = [[float(cell or "nan") for cell in row[first:]] for row in rows]
    return [row[0] for row in rows], np.array(header[first:], dtype=float), np.array(values)


def test_every_real_file_converts_to_its_expected_values(cli, shared, tmp_path):
    with (shared / "formats/expected.csv").open(encoding="utf-8") as file:
        expected = list(csv.DictReader(file))
    assert len(expected) >= 22
    for row in expected:
        assert cli("convert", shared / "formats" / row["file"], "--output", tmp_path / "t.csv")[0] == 0, row["file"]
        names, shifts, values = table(tmp_path / "t.csv")
        assert (len(set(names)), len(shifts)) == (int(row["n_spectra"]), int(row["n_points"])), row["file"]
        found = [shifts[0], shifts[-1], np.nansum(values[0])]
        assert found == pytest.approx([float(row[key]) for key in ("axis_min", "axis_max", "first_sum")]), row["file"]


def test_one_bad_file_is_named_and_the_others_are_written(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name, content in {"a.wdf": wdf(counts(2)), "b.spc": spc(counts())[:900], "c.spc": spc(counts())}.items():
        (folder / name).write_bytes(content)
    status, _, said = cli("convert", folder, "-o", tmp_path / "t.csv")
    assert status == 1
    assert "b.spc" in said
    np.testing.assert_array_equal(table(tmp_path / "t.csv")[2][:, ::-1], np.vstack([counts(2), counts()]))


def test_when_no_file_reads_the_cause_is_given_and_nothing_is_written(cli, tmp_path):
    (path := tmp_path / "a.l6s").write_bytes(b"\0")
    status, _, said = cli("convert", path, "-o", tmp_path / "t.csv")
    assert status == 1
    assert "LabSpec" in said
    assert list(tmp_path.iterdir()) == [path]


def test_an_input_is_not_replaced(cli, tmp_path):
    (path := tmp_path / "a.csv").write_text(text := "400,1\n402,2\n404,1\n")
    assert cli("convert", path, "-o", path)[0] == cli("convert", tmp_path, "-o", path)[0] == 2
    assert path.read_text() == text


def test_a_reader_can_be_named_and_no_other_plugin(cli, tmp_path):
    (path := tmp_path / "a.bin").write_bytes(spc(counts()))
    assert cli("convert", path, "-o", tmp_path / "t.csv", "--plugin", "spc")[0] == 0
    assert cli("convert", path, "-o", tmp_path / "t.csv", "--plugin", "arpls")[0] == 2
