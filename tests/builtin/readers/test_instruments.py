"""WDF, SPC, OPUS, OMNIC and JCAMP-DX."""

import struct
from pathlib import Path

import numpy as np
import pytest
from instrument_files import SHIFTS, assert_holds, counts, jcamp, old_spc, omnic, opus, spc, wdf

import sersplat
from sersplat.errors import InputError, SersplatWarning
from sersplat.files.reading import Source
from sersplat.reading import guarded

WAVELENGTHS = 1e7 / (1e7 / 785 - SHIFTS)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(guarded, "CHUNK_VALUES", 2 * len(SHIFTS))  # so that a few spectra make several chunks

    def read(name, content, **options):
        (tmp_path / name).write_bytes(content)
        return sersplat.read(tmp_path / name, **options)

    return read


def settings(spectra):
    return [spectra.metadata[key][0] for key in ("exposure", "laser_power", "laser")]


def test_wdf_single(read):
    spectra = read("a.WDF", wdf(counts()))
    assert_holds(spectra, counts())
    assert spectra.names == ["a"]
    assert settings(spectra) == [1.5, 10, 785]


@pytest.mark.parametrize("scan", [{"Accumulations": 1, "Use Cosmic Ray Remove": 1}, {"Use Cosmic Ray Remove": 1}])
def test_wdf_frames_that_only_find_cosmic_rays_are_no_exposure(read, scan):
    metadata = read("a.wdf", wdf(counts(), scan=scan)).metadata
    assert [metadata[key][0] for key in ("exposure", "laser_power_unit", "objective")] == [0.5, "%", "50x l"]
    assert "accumulations" not in metadata


def test_wdf_whose_last_block_is_short_gives_its_spectra(read):
    content = wdf(counts(2))
    assert_holds(read("a.wdf", content[:-2]), counts(2))
    with pytest.warns(SersplatWarning, match="exposure is missing"):
        assert_holds(read("a.wdf", content[: content.index(b"WXDM") + 30]), counts(2))


def test_wdf_map_has_positions_times_and_the_instruments_own_flag(read):
    x, ticks, flags = np.arange(5.0), 133 * 10**15 + 5_000_000 * np.arange(5), np.array([0, 0, 4, 1, 0])
    origins = [(3 | 1 << 31, 5, x), (99, 99, x), (4, 8, -x), (11, 24, ticks), (17, 0, flags)]
    spectra = read("a.wdf", wdf(counts(5), origins=origins))
    assert_holds(spectra, counts(5))
    np.testing.assert_array_equal([spectra.metadata[key] for key in ("x", "y", "time")], [x, -1000 * x, x / 2])
    np.testing.assert_array_equal(spectra.flags["saturated"], flags == 1)


def test_wdf_interrupted_map_gives_what_was_measured(read):
    with pytest.warns(SersplatWarning, match="3 of 8"):
        spectra = read("a.wdf", wdf(counts(3), planned=8, origins=[(3, 5, np.arange(8.0)), (4, 5, np.ones(8))]))
    assert_holds(spectra, counts(3))
    assert [list(spectra.metadata[key]) for key in "xy"] == [[0, 1, 2], [1, 1, 1]]


def test_wdf_in_nanometres_uses_its_own_laser_line(read):
    assert_holds(read("a.wdf", wdf(counts(), WAVELENGTHS, unit=3)), counts())


@pytest.mark.parametrize("rows", [1, 5])
@pytest.mark.parametrize("y", ["<f4", "<i2", "<i4"])
@pytest.mark.parametrize("x", ["even", "shared"])
def test_spc_in_every_number_format(read, x, y, rows):
    assert_holds(read("a.spc", spc(counts(rows), x=x, y=y)), counts(rows))


@pytest.mark.parametrize("x", ["own", "directory"])
def test_spc_with_an_axis_for_each_spectrum(tmp_path, x):
    (path := tmp_path / "a.spc").write_bytes(spc(counts(3), x=x))
    for number, (spectrum, row) in enumerate(zip(Source([path]), counts(3), strict=True)):
        assert_holds(spectrum, row, SHIFTS + number)


def test_spc_series_has_times_and_settings(read):
    log = "Exposure_time=Time: 500\r\nAccumulations=Accumulations: 3\r\nLaser=Laser: 785 nm edge\r\n"
    spectra = read("a.spc", spc(counts(3), kinds=(13, 4, 5), log=log + "Laser_power=Laser_power: 10%\r\n"))
    assert list(spectra.metadata["time"]) == [0, 120, 240]
    assert settings(spectra) == [1.5, 10, 785]


@pytest.mark.parametrize(("time", "seconds"), [("10s", 20), ("500ms", 1), ("3000", 6)])
def test_spc_logs_of_old_and_new_wire(read, time, seconds):
    log = f"Laser_power=Laser power: 0,5%\r\nExposure_time=Time: {time}\r\nAccumulations=Accumulations: 2\r\n"
    metadata = read("a.spc", spc(counts(), log=log + "Microscope_objective=Objective: \r\n")).metadata
    expected = {"exposure": seconds, "laser_power": 0.5, "laser_power_unit": "%"}
    assert {key: column[0] for key, column in metadata.items()} == expected


@pytest.mark.parametrize(
    ("z", "planes", "expected"),
    [
        (2, (2, 0.25, 29), {"x": [0, 2, 4] * 2, "y": [0] * 3 + [250] * 3}),
        (3, None, {"z": np.arange(6) * 0.002}),
        (21, None, {"temperature": np.arange(6) * 2 - 273.15}),
    ],
)
def test_spc_series_keep_their_places(read, z, planes, expected):
    metadata = read("a.spc", spc(counts(6), kinds=(13, 4, z), planes=planes)).metadata
    assert metadata == {key: pytest.approx(column) for key, column in expected.items()}


@pytest.mark.parametrize("rows", [1, 3])
def test_spc_in_the_old_layout(read, rows):
    assert_holds(read("a.spc", old_spc(counts(rows) - 60)), counts(rows) - 60)


@pytest.mark.parametrize(
    ("name", "reader"), [("absorbance.spc", "spc"), ("absorbance.spa", "omnic"), ("infrared.jdx", "jcamp")]
)
def test_a_wrong_label_of_technique_has_a_way_through(read, name, reader):
    with pytest.raises(InputError, match=f"--set {reader}.raman=true"):
        read(name, REFUSED[name][0])
    assert_holds(read(name, REFUSED[name][0], options={reader: {"raman": True}}), counts())


def test_spc_in_nanometres_takes_the_users_laser_line(read):
    assert_holds(read("a.spc", spc(counts(), WAVELENGTHS, "shared", kinds=(3, 4, 0)), laser=785), counts())


@pytest.mark.parametrize("integers", [False, True])
def test_opus_gives_the_raman_block_not_the_first(read, integers):
    spectra = read("a.12", opus(counts(), integers=integers))
    assert_holds(spectra, counts())
    assert settings(spectra) == [2, 25, 1064]
    assert [spectra.metadata[key][0] for key in ("laser_power_unit", "accumulations")] == ["level", 4]


def test_opus_series(read):
    spectra = read("a.0", opus(counts(3)))
    assert_holds(spectra, counts(3))
    assert list(spectra.metadata["time"]) == [0, 3, 6]
    assert len(set(spectra.names)) == 3


@pytest.mark.filterwarnings("error")
def test_bytes_that_are_no_number_are_masked_without_a_word_from_numpy(read):
    value = np.float32(2 * counts()[0, 0]).tobytes()
    assert read("a.0", opus(counts()).replace(value, b"\1\0\x80\x7f")).mask[0, -1]


def test_omnic_single_and_group(read):
    single, group = read("a.SPA", omnic(counts())), read("a.spg", omnic(counts(3)))
    assert_holds(single, counts())
    assert_holds(group, counts(3))
    assert group.names == ["spot 0", "spot 1", "spot 2"]
    assert single.metadata["laser"] == 532


@pytest.mark.parametrize("form", ["XY", "AFFN", "PAC", "SQZ", "SQZDUP", "DIF", "DIFDUP"])
@pytest.mark.parametrize("seed", range(3))
def test_jcamp_in_every_compression(read, form, seed):
    rng = np.random.default_rng(seed)
    # Long repeats, negative values, and values that begin with 5, whose letter is also the exponent's.
    values = rng.choice([-260, -1, 0, 2.5, 26, 1200], len(SHIFTS)).repeat(rng.choice([1, 1, 2, 14], len(SHIFTS)))
    values = values[None, : len(SHIFTS)]
    assert_holds(read("a.jdx", jcamp(values, form)), values)


@pytest.mark.parametrize(
    "table", ["100A000J000JU%T", "100 1000J000J\n300+2001 JT%T", "100A000B000B001\n400 2002 B003U"]
)
def test_jcamp_worked_by_hand_with_forms_mixed(read, table):
    header = "##TITLE=a\n##XUNITS=1/CM\n##FIRSTX=100\n##LASTX=700\n##NPOINTS=7\n##XYDATA=(X++(Y..Y))\n"
    spectra = read("a.jdx", f"{header}{table}\n##END=".encode())
    assert list(spectra.intensities[0]) == [1000, 2000, 2001, 2002, 2003, 2003, 2003]


def test_jcamp_with_several_blocks_gives_the_raman_ones(read):
    first, second = counts(2)[:, None]
    blocks = jcamp(first, title="A") + jcamp(first, kind="MASS SPECTRUM") + jcamp(second, title="B")
    spectra = read("a.dx", b"##TITLE=all\n##DATA TYPE=LINK\n##BLOCKS=3\n" + blocks + b"##END=")
    assert_holds(spectra, counts(2))
    assert spectra.names == ["A", "B"]


def jcamp_lines(axis, starts):
    rows = "".join(f"{x} {' '.join(map(str, counts()[0, 8 * n : 8 * n + 8]))}\n" for n, x in enumerate(starts))
    header = f"##TITLE=a\n##XUNITS=1/CM\n##FIRSTX={axis[0]}\n##LASTX={axis[-1]}\n##NPOINTS={len(axis)}\n"
    header += "##$ENLIGHTEN.ENLIGHTEN_VERSION=4\n##$ENLIGHTEN.INTEGRATION_TIME=250\n"
    return f"{header}##XYDATA=(X++(Y..Y))\n{rows}##END=".encode()


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("bend", [1e-4, 3e-3])
def test_jcamp_takes_an_uneven_axis_from_its_lines(read, order, bend):
    axis = (400 + 4 * np.arange(351) - bend * np.arange(351) ** 2)[::order]
    spectra = read("a.dx", jcamp_lines(axis, axis[::8].round(2)))
    np.testing.assert_allclose(spectra.shifts, axis[::order], atol=0.06)
    assert spectra.metadata["exposure"] == 0.25


@pytest.mark.parametrize("off", [0, 1])
def test_jcamp_keeps_an_even_axis_where_its_lines_are_only_rounded_or_one_point_off(read, off):
    axis = 400.3 + 0.48 * np.arange(351)
    starts = (axis[::8] - 0.48 * off * (np.arange(44) > 0)).round().astype(int)
    np.testing.assert_allclose(read("a.dx", jcamp_lines(axis, starts)).shifts, axis)


def test_jcamp_missing_value_is_masked(read):
    content = jcamp(counts(), "AFFN").replace(f"{2 * counts()[0, 0]:.4E}".encode(), b"?", 1)
    assert list(np.flatnonzero(read("a.jdx", content).mask)) == [len(SHIFTS) - 1]


def test_jcamp_called_infrared_with_raman_intensities_is_raman(read):
    assert_holds(read("a.jdx", jcamp(counts(), kind="INFRARED SPECTRUM", unit="RAMAN INTENSITY")), counts())


def patched(content, place, layout, *values):
    content = bytearray(content)
    struct.pack_into(layout, content, place, *values)
    return bytes(content)


REFUSED = {
    "absorbance.spc": (spc(counts(), kinds=(1, 2, 0)), "absorbance, not a Raman"),
    "nmr.spc": (spc(counts(), kinds=(10, 0, 0)), "not a Raman"),
    "pixels.spc": (spc(counts(), kinds=(16, 4, 0)), "pixel"),
    "nanometres.spc": (spc(counts(), WAVELENGTHS, "shared", kinds=(3, 4, 0)), "laser"),
    "big.spc": (patched(spc(counts()), 1, "B", 0x4C), "big-endian SPC layout"),
    "points.spc": (patched(spc(counts()), 4, "<I", 2**31), "declares 2,147,483,648 points"),
    "count.spc": (patched(spc(counts()), 24, "<I", 2**31), "more spectra than it holds"),
    "pixels.wdf": (wdf(counts(), np.arange(len(SHIFTS)), unit=16), "pixel"),
    "tracks.wdf": (wdf(counts(), flags=8), "several tracks"),
    "count.wdf": (patched(wdf(counts()), 64, "<QQ", 2**50, 2**50), "more spectra than it holds"),
    "endless.wdf": (patched(wdf(counts()), 8, "<Q", 0), "damaged"),
    "absorbance.0": (opus(counts(), kind=4), "absorbance, not a Raman"),
    "endless.0": (opus(counts()).replace(b"ITM\0\0\0\2\0", b"ITM\0\0\0\xfc\xff"), "negative length"),
    "text.5": (b"400 1\n402 2\n", "rename"),
    "absorbance.spa": (omnic(counts(), kinds=(1, 17)), "absorbance against wavenumbers, not a Raman"),
    "points.spa": (patched(omnic(counts()), 372, "<I", 2**31), "sizes disagree"),
    "infrared.jdx": (jcamp(counts(), kind="INFRARED SPECTRUM", unit="TRANSMITTANCE"), "transmittance, not a Raman"),
    "peaks.jdx": (jcamp(counts(), "XY").replace(b"XYDATA", b"PEAK TABLE"), "peak list"),
    "count.jdx": (jcamp(counts()).replace(b"NPOINTS=351", b"NPOINTS=350"), "declares 350 points"),
    "check.jdx": (jcamp(counts()).replace(b"\n425", b"\n425A"), "check value"),
    "repeats.jdx": (jcamp(counts()).replace(b"\n425", b"\n425As99999999999"), "more points than it declares"),
    "labspec.l6s": (b"\0\1", r"in LabSpec, save it as text"),
    "project.WIP": (b"\0\1", r"in WITec Project, export"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_refused_by_name_and_cause(read, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(name, content)


def test_an_unreadable_original_beside_its_export_is_only_passed_over(tmp_path):
    for name in ("a.l6s", "a.spc", "b.l6s", "model.pkl"):
        (tmp_path / name).write_bytes(spc(counts()))
    (tmp_path / "backup.1").write_text("remarks")
    source = Source([tmp_path])
    assert len(list(source)) == 1
    assert [path.name for path in source.skipped] == ["a.l6s", "backup.1"]
    assert [Path(failure.partition(": ")[0]).name for failure in source.failures] == ["b.l6s", "model.pkl"]
