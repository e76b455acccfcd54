"""SPE, LabSpec XML, and the text exports of WITec, Wasatch and Metrohm that are no tables."""

import numpy as np
import pytest
from instrument_files import SHIFTS, assert_holds, counts, enlighten_rows, labspec_xml, lightfield, truematch, winspec

import sersplat
from sersplat.errors import InputError
from sersplat.files.reading import Source


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content)
        return sersplat.read(tmp_path / name)

    return read


def listed(spectra, *keys):
    return [spectra.metadata[key].tolist() for key in keys]


@pytest.mark.parametrize(("method", "exposure", "repeats"), [("Sum", 1.5, None), ("Average", 0.5, None), ("", 0.5, 3)])
def test_lightfield_says_how_its_exposures_are_combined(read, method, exposure, repeats):
    spectra = read("a.spe", lightfield(counts(3), method))
    assert_holds(spectra, counts(3))
    assert listed(spectra, "exposure", "time") == [[exposure] * 3, [0, 2.5, 5]]
    assert spectra.metadata.get("accumulations", [None])[0] == repeats


def test_a_detector_image_is_no_spectrum(read):
    with pytest.raises(InputError, match="image of 4 rows"):
        read("a.spe", lightfield(counts(4), rows=4))


def test_winspec_counts_pixels_from_one(read):
    spectra = read("a.SPE", winspec(counts(2)))
    assert_holds(spectra, counts(2))
    assert listed(spectra, "exposure", "accumulations") == [[0.1] * 2, [4] * 2]


@pytest.mark.parametrize(("unit", "exposure"), [("Cnt", 2), ("Cnt/sec", 1)])
def test_labspec_map_in_xml(read, unit, exposure):
    spectra = read("a.xml", labspec_xml(counts(4), unit))
    assert_holds(spectra, counts(4))
    assert listed(spectra, "x", "y") == [[0, 0, 1000, 1000], [0, 0.5, 0, 0.5]]
    assert listed(spectra[0], "exposure", "filter", "laser") == [[exposure], [10], [785]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("version", [1, 2])
def test_truematch(read, version, encoding):
    spectra = read("a.txt", truematch(counts(2), version).decode().replace("\n", "\r\n").encode(encoding))
    assert_holds(spectra, counts(2))
    assert (spectra.names, listed(spectra, "exposure")) == (["grain 0", "grain 1"], [[1, 2]])


def test_truematch_files_of_one_spectrum_read_alike_in_a_folder(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_bytes(truematch(counts()))
    spectra = sersplat.read(tmp_path)
    assert (spectra.names, listed(spectra, "exposure")) == (["a", "b"], [[1, 1]])


def test_a_cut_off_truematch_file_is_refused(read):
    with pytest.raises(InputError, match="of its 351 points"):
        read("a.txt", truematch(counts(2))[:-500].rpartition(b"\n")[0])


def split(folder, name, values, header="SizeX = 3\nSizeY = 2\nScanWidth = 30\nScanHeight = 4\nScanUnit = µm\n"):
    (folder / name.format("X-Axis")).write_text("".join(f" {each:.5E}\n" for each in SHIFTS))
    (folder / name.format("Y-Axis")).write_text("".join(f" {each:.5E}\n" for each in values.flat))
    text = f"//Exported ASCII-File\n[Header]\nXAxisUnit = rel. 1/cm\n{header}"
    (folder / name.format("Header")).write_text(text, encoding="cp1252")


def test_witec_in_three_files_is_read_once_however_it_is_given(tmp_path):
    split(tmp_path, "scan1 ({}).txt", counts(6))
    split(tmp_path, "scan2 ({}).txt", counts(6))
    for paths in ([tmp_path], sorted(tmp_path.iterdir())):
        spectra = sersplat.read(*paths)
        assert_holds(spectra, np.tile(counts(6), (2, 1)))
        assert spectra.names[5:7] == ["scan1#6", "scan2#1"]
    assert listed(spectra[:6], "x", "y") == [[0, 10, 20] * 2, [0] * 3 + [2] * 3]
    assert sersplat.Library.read(tmp_path).substances == ["scan1", "scan2"]
    with pytest.raises(InputError, match=r"give scan1 \(Y-Axis\).txt"):
        sersplat.read(tmp_path / "scan1 (Header).txt")


def test_witec_in_two_files(tmp_path):
    np.savetxt(tmp_path / "a-x.dat", SHIFTS)
    np.savetxt(tmp_path / "a-y.dat", counts(2).ravel())
    assert_holds(sersplat.read(tmp_path), counts(2))


@pytest.mark.parametrize(("kept", "cause"), [(5 * 351, "header declares 6"), (2000, "no whole spectra")])
def test_witec_intensities_that_were_cut_off_are_refused(tmp_path, kept, cause):
    split(tmp_path, "a_{}.txt", counts(6).ravel()[:kept])
    with pytest.raises(InputError, match=cause):
        sersplat.read(tmp_path)


def test_tables_named_for_their_polarisation_are_no_split_export(tmp_path):
    for name in ("a-x.dat", "a-y.dat"):
        np.savetxt(tmp_path / name, np.c_[SHIFTS, counts()[0]])
    assert sersplat.read(tmp_path).names == ["a-x", "a-y"]
    assert [len(chunk) for chunk in Source(tmp_path / "a-x.dat")] == [1]


def test_enlighten_rows_give_the_processed_spectra_with_their_own_settings(read):
    spectra = read("a.csv", enlighten_rows(counts(3)))
    assert_holds(spectra, counts(3))
    assert listed(spectra, "exposure", "instrument") == [[0.25, 0.5, 0.75], ["wp-0", "wp-1", "wp-0"]]
    assert listed(spectra[0], "laser_power", "laser_power_unit") == [[40], ["%"]]
    assert "temperature" not in spectra.metadata  # it is the detector's


def test_metrohm_states_its_exposure_and_a_power_level(read):
    fields = {"Name": "a", "IntTime": 3.5, "LaserPower": 5, "Averages": 2, "Firstwavenumber": 400}
    fields |= {"LastWavenumber": 750, "Intensities": ",".join(map(str, counts()[0]))}
    spectra = read("a.csv", "".join(f'"{key}","{value}"\n' for key, value in fields.items()).encode())
    assert {key: column[0] for key, column in spectra.metadata.items()} == {
        "exposure": 3.5,
        "laser_power": 5,
        "laser_power_unit": "level",
        "instrument": "metrohm mira",
    }
