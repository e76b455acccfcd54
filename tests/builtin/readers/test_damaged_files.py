"""A cut-off or corrupt file gets a clear error or reads, and the libraries print nothing."""

import gzip
import struct

import numpy as np
import pytest
from instrument_files import (
    SHIFTS,
    counts,
    hdf5,
    jcamp,
    labspec_xml,
    lightfield,
    matlab,
    omnic,
    opus,
    spc,
    wdf,
    witec_map,
)

import sersplat
from sersplat.errors import InputError
from sersplat.files.spectra_table import write_spectra

pytestmark = [
    pytest.mark.filterwarnings("error"),
    pytest.mark.filterwarnings("ignore::sersplat.errors.SersplatWarning"),
]

FILES = {
    "a.wdf": wdf(counts(2), origins=[(3, 5, np.arange(2.0))]),
    "a.spc": spc(counts(2), y="<i2", log="a=b"),
    "own.spc": spc(counts(2), x="directory"),
    "a.0": opus(counts()),
    "series.0": opus(counts(2)),
    "a.spa": omnic(counts()),
    "a.spg": omnic(counts(2)),
    "a.jdx": jcamp(counts()),
    "a.spe": lightfield(counts(2)),
    "a.xml": labspec_xml(counts(2)),
    "a.mat": matlab(witec_map(counts(4))),
    "a.spc.gz": gzip.compress(spc(counts(2))),
    "a.xlsx": None,
    "a.parquet": None,
    "a.npz": None,
}


@pytest.fixture(params=FILES)
def path(request, tmp_path):
    path = tmp_path / request.param
    if FILES[path.name] is None:
        write_spectra(path, [sersplat.Spectra(counts(2)[:, :60], SHIFTS[:60])])
    else:
        path.write_bytes(FILES[path.name])
    return path


def outcome(path, content):
    path.write_bytes(content)
    try:
        return sersplat.read(path)
    except InputError as error:
        assert path.name in str(error)
        return None


def test_a_cut_off_file_is_refused_or_has_lost_nothing(path, capfd):
    content, whole = path.read_bytes(), sersplat.read(path)
    for size in np.linspace(0, len(content) - 1, 60).astype(int):
        if (cut := outcome(path, content[:size])) is not None:
            np.testing.assert_array_equal(cut.intensities, whole.intensities)
    assert capfd.readouterr() == ("", "")


def test_a_changed_byte_never_crashes(path, capfd):
    content, rng = path.read_bytes(), np.random.default_rng(0)
    refused = 0
    for place in [*range(8), *rng.integers(0, 600, 60), *rng.integers(0, len(content), 40)]:
        changed = bytearray(content)
        changed[place] ^= rng.choice([1, 0x80, 0xFF])
        refused += outcome(path, changed) is None
    assert refused
    assert capfd.readouterr() == ("", "")


def test_an_hdf5_text_whose_type_is_damaged_is_passed_over(tmp_path):
    content, text_type = hdf5({"spectra": counts(2), "shifts": (SHIFTS, {"units": "1/cm"})}), b"\x19\x01\x01\0\x10"
    assert content.count(text_type) == 1
    assert len(outcome(tmp_path / "a.h5", content.replace(text_type, b"\x19\x5b\x01\0\x10"))) == 2


def test_an_opus_series_cannot_claim_gigabytes(tmp_path):
    real, vast = (struct.pack("<3i", count, 24, 4 * len(SHIFTS)) for count in (2, 4_000_000))
    (tmp_path / "a.0").write_bytes(FILES["series.0"].replace(real, vast))
    with pytest.raises(InputError, match="absurd size"):
        sersplat.read(tmp_path / "a.0")
