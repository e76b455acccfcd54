import numpy as np
import pytest
from instrument_files import SHIFTS, counts
from text_tables import pair, write

import sersplat
from sersplat.files.reading import Source
from sersplat.files.spectra_table import write_spectra

UNEVEN = np.sort(SHIFTS - 1e-5 * SHIFTS**2)


def records(path):
    """Each block's records, read without sersplat."""
    blocks = path.read_text(encoding="utf-8").split("##TITLE=")[1:]
    return [dict(record.split("=", 1) for record in f"TITLE={block}".split("##")) for block in blocks]


def test_each_spectrum_keeps_its_axis_values_name_and_settings(tmp_path):
    values = counts(3) / 7 - 9
    values[0, 5], values[1, 6], values[1, 7] = np.nan, 1e-300, 5e200
    even = sersplat.Spectra(values[:2], SHIFTS, ["é, ##1", "b"], {"exposure": [0.5, 2], "lot": "007"})
    uneven = sersplat.Spectra(values[2], UNEVEN, ["c"])
    write_spectra(path := tmp_path / "a.jdx", [even, uneven])
    for written, found in zip([even, uneven], Source(path), strict=True):
        assert found.names == written.names
        np.testing.assert_allclose(found.shifts, written.shifts, rtol=0, atol=1e-9)
        np.testing.assert_array_equal(found.intensities, written.intensities)
        np.testing.assert_equal(found.metadata, written.metadata)
    assert max(map(len, path.read_text(encoding="utf-8").splitlines())) <= 80


def test_the_file_has_the_standards_form(tmp_path):
    write_spectra(path := tmp_path / "a.dx", [sersplat.Spectra(counts(12), SHIFTS)])
    link, *blocks = records(path)
    assert (link["DATA TYPE"].strip(), int(link["BLOCKS"]), len(blocks)) == ("LINK", 12, 12)
    form, *lines = blocks[3]["XYDATA"].splitlines()
    rows = [[float(cell) for cell in line.split()] for line in lines]
    assert (form, blocks[3]["DATA TYPE"].strip(), int(blocks[3]["NPOINTS"])) == ("(X++(Y..Y))", "RAMAN SPECTRUM", 351)
    assert [value for row in rows for value in row[1:]] == list(counts(12)[3, ::-1])
    assert rows[1][0] == SHIFTS[::-1][len(rows[0]) - 1]
    write_spectra(path, [sersplat.Spectra(counts(), UNEVEN)])
    (single,) = records(path)
    assert len(single["XYPOINTS"].splitlines()) == 1 + 351


def test_a_name_cannot_begin_a_record_or_a_comment(tmp_path):
    write_spectra(tmp_path / "a.jdx", [sersplat.Spectra(counts(), SHIFTS, ["a\n##XFACTOR=9 $$ b"])])
    assert sersplat.read(tmp_path / "a.jdx").names == ["a ##XFACTOR=9 $ $ b"]


@pytest.mark.parametrize("name", ["pesticides.jdx", "pesticides.csv"])
def test_a_library_is_written_with_its_substances_and_amounts(cli, tmp_path, name):
    for file, row in zip(["urea.txt", "PS/1.txt", "PS/2.txt"], counts(3), strict=True):
        write(tmp_path / "refs" / file, "Concentration: 2 mM\n" + pair(row, SHIFTS))
    assert cli("convert", tmp_path / "refs", "--as-library", "-o", tmp_path / name)[0] == 0
    library = sersplat.Library.read(tmp_path / name)
    assert (library.substances, library.labels.tolist()) == (["PS", "urea"], [0, 0, 1])
    assert [library.metadata[key].tolist() for key in ("amount", "unit")] == [[2] * 3, ["mM"] * 3]
