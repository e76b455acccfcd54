"""MATLAB, HDF5 and JSON."""

import json
import struct
import zlib

import h5py
import numpy as np
import pytest
from instrument_files import NANOMETRES, SHIFTS, assert_holds, cell, counts, hdf5, matlab, matlab_73, witec_map

import sersplat
from sersplat.errors import InputError
from sersplat.files.reading import Source

VALUES = counts(4)
ONE = VALUES[0]


def as_json(tree):
    return json.dumps(tree, default=np.ndarray.tolist, indent=1).encode()


WRITERS = {
    "a.mat": matlab,
    "z.mat": lambda tree: matlab(tree, True),
    "h.mat": matlab_73,
    "a.h5": hdf5,
    "a.json": as_json,
}
LAYOUTS = {
    "named": ({"wavenumbers": SHIFTS, "spectra": VALUES, "y": np.arange(4.0)}, None),
    "in columns": ({"RamanShift": SHIFTS, "data": VALUES.T}, None),
    "no telling names": ({"w": SHIFTS, "M": VALUES}, None),
    "several forms of the axis": ({"nm": NANOMETRES[::-1], "shift": SHIFTS, "M": VALUES, "dark": ONE}, None),
    "a table": ({"table": np.vstack([SHIFTS, VALUES]).T}, None),
    "within groups": ({"run": {"raman": {"x": SHIFTS, "y": VALUES}, "photo": {"pixels": ONE}}}, None),
    "beside positions": ({"run": {"wn": SHIFTS, "y": VALUES}, "stage": {"x": SHIFTS[:50], "y": ONE[:50]}}, None),
    "an array for each": ({"shifts": SHIFTS, **dict(zip("abcd", VALUES, strict=True))}, list("abcd")),
    "a group for each": ({key: {"x": SHIFTS, "y": row} for key, row in zip("abcd", VALUES, strict=True)}, list("abcd")),
    "titled groups": ({f"s{n}": {"name": "abcd"[n], "x": SHIFTS, "y": VALUES[n]} for n in range(4)}, list("abcd")),
    "OpenSpecy": ({"wavenumber": SHIFTS, "spectra": dict(zip("abcd", VALUES, strict=True))}, list("abcd")),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content)
        return sersplat.read(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", WRITERS)
def test_intensities_are_found_beside_their_axis(read, name, layout):
    tree, names = LAYOUTS[layout]
    spectra = read(name, WRITERS[name](tree))
    assert_holds(spectra, VALUES)
    assert spectra.names == (names or [f"{name[0]}#{number}" for number in (1, 2, 3, 4)])


@pytest.mark.parametrize("write", [matlab, matlab_73])
def test_a_witec_map_runs_down_its_columns(read, write):
    spectra = read("a.mat", write(witec_map(counts(6))))
    assert_holds(spectra, counts(6))
    assert [spectra.metadata[key].tolist() for key in "xy"] == [[0, 0, 2, 2, 4, 4], [0, 5] * 3]


def test_a_witec_series_and_a_single_spectrum(read):
    def graph(values, first):
        return {"data": values, "axisscale": cell(first, [NANOMETRES[::-1], "nm"])}

    series = read("a.mat", matlab({"s": graph(VALUES, [np.arange(4.0), "min"])}), laser=785)
    assert_holds(series, VALUES)
    assert series.metadata["time"].tolist() == [0, 60, 120, 180]
    assert_holds(read("a.mat", matlab({"s": graph(ONE, [np.empty(0), ""])}), laser=785), ONE)


@pytest.mark.parametrize("write", [matlab, matlab_73])
def test_matlab_names_and_settings(read, write):
    tree = {"shifts": SHIFTS, "spectra": VALUES, "substance": cell(list("aabb")), "power_W": np.full(4, 0.1)}
    spectra = read("a.mat", write(tree | {"objective": "x50", "exposure_ms": np.array(500.0)}))
    assert list(spectra.metadata["substance"]) == list("aabb")
    assert [spectra.metadata[key][0] for key in ("laser_power", "objective", "exposure")] == [100, "50x", 0.5]


def test_a_cha_file_gives_the_measurement_and_not_its_processed_forms(read):
    tree = {"raw": (np.vstack([SHIFTS, ONE]), {"laser_wavelength": 532}), "smoothed": np.vstack([SHIFTS, VALUES[1]])}
    spectra = read("a.cha", hdf5(tree))
    assert_holds(spectra, ONE)
    assert spectra.metadata["laser"] == 532


def test_a_nexus_map_with_its_instrument(read):
    data = {
        "@NX_class": "NXdata",
        "@signal": "cube",
        "@axes": ["x", "y", "lam"],
        "errors": VALUES.reshape(2, 2, -1) / 9,
    }
    data |= {"x": ([1.0, 2], {"units": "mm"}), "y": ([5.0, 6], {"units": "um"})}
    data |= {"lam": (NANOMETRES[::-1], {"units": "nm"}), "cube": VALUES.reshape(2, 2, -1)}
    detector = {"count_time": (200, {"units": "ms"}), "data": h5py.SoftLink("/entry/plot/cube"), "axis": SHIFTS}
    instrument = {"beam_incident": {"wavelength": (785.0, {"units": "nm"})}, "detector": detector}
    spectra = read("a.nxs", hdf5({"entry": {"plot": data, "instrument": instrument, "loop": h5py.SoftLink("/entry")}}))
    assert_holds(spectra, VALUES)
    found = [spectra.metadata[key].tolist() for key in ("x", "y", "exposure")]
    assert found == [[1000, 1000, 2000, 2000], [5, 6, 5, 6], [0.2] * 4]


def test_hdf5_reads_no_other_file(read, tmp_path):
    (tmp_path / "other").write_bytes(hdf5({"group": {"spectra": VALUES}}))
    (tmp_path / "plain").write_bytes(VALUES.tobytes())
    links = {"out": h5py.ExternalLink(tmp_path / "other", "group"), "spectra": h5py.SoftLink("/out/spectra")}
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"shifts": SHIFTS, **links})
        file.create_dataset("data", VALUES.shape, float, external=[(tmp_path / "plain", 0, VALUES.nbytes)])
    with pytest.raises(InputError, match="no axis with intensities"):
        sersplat.read(tmp_path / "a.h5")


def test_a_small_file_that_declares_a_vast_array_is_refused(read, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["shifts"] = SHIFTS
        file.create_dataset("spectra", (10**9, len(SHIFTS)), float, chunks=(10, len(SHIFTS)))
    with pytest.raises(InputError, match="unpacks to over 64 MiB"):
        sersplat.read(tmp_path / "a.h5")
    packed = zlib.compress(bytes(70 << 20))
    with pytest.raises(InputError, match="unpacks to over 64 MiB"):
        read("a.mat", matlab({}) + struct.pack("<II", 15, len(packed)) + packed)


def test_notes_that_disagree_hold_for_no_spectrum(read):
    notes = {f"n{n}": {"exposure (s)": n, "laser": 785} for n in (1, 2)}
    assert list(read("a.h5", hdf5({"shifts": SHIFTS, "spectra": VALUES, **notes})).metadata) == ["laser"]


def test_json_as_a_list_of_rows(read):
    assert_holds(read("a.json", as_json([{"shift": x, "counts": y} for x, y in zip(SHIFTS, ONE, strict=True)])), ONE)


def test_in_a_folder_only_what_may_hold_spectra_is_named(tmp_path):
    files = {"a.json": as_json(LAYOUTS["named"][0]), "lost.mat": matlab({"M": VALUES}), "lost.h5": hdf5({"M": VALUES})}
    files |= {"lost.xml": f"<?xml version='1.0'?><a>{' '.join(map(str, ONE))}</a>".encode()}
    strays = {"set.json": as_json({"gain": [1, 2, 3]}), "set.mat": matlab({"k": 1}), "set.xml": b"<a>1</a>"}
    strays |= {"out.json": as_json([{"sample": f"s{n}", "substance": "urea", "share": n / 200} for n in range(200)])}
    for name, content in (files | strays).items():
        (tmp_path / name).write_bytes(content)
    source = Source(tmp_path)
    assert sum(map(len, source)) == 4
    assert {path.name for path in source.skipped} == set(strays)
    assert len(source.failures) == 3
    assert not any("cut off" in failure or "UTF-16" in failure for failure in source.failures)
