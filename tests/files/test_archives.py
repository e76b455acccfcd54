"""Archives, compressed files, and files whose endings mislead."""

import bz2
import gc
import gzip
import io
import lzma
import tarfile
import tempfile
import zipfile

import numpy as np
import pytest
from instrument_files import SHIFTS, assert_holds, counts, hdf5, jcamp, matlab, wdf
from text_tables import pair

import sersplat
from sersplat.errors import InputError
from sersplat.files.reading import Source

TEXT = pair(counts()[0], SHIFTS).encode()


@pytest.fixture(autouse=True)
def scratch(tmp_path_factory, monkeypatch):
    """Nothing may be left in the temporary folder, or written beside the folder made there."""
    folder = tmp_path_factory.mktemp("scratch")
    (folder / "deep/er").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder / "deep/er"))
    yield
    gc.collect()
    assert [path.name for path in folder.rglob("*")] == ["deep", "er"]


def pack(path, files):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return path
    with tarfile.open(path, "w" if path.suffix == ".tar" else "w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return path


@pytest.mark.parametrize("name", ["run.zip", "run.tar", "run.tar.gz", "run.tgz"])
def test_an_archive_is_read_as_the_folder_that_it_holds(tmp_path, name):
    files = {"run/s10.txt": TEXT, "run/s2.wdf": wdf(counts()), "run/b/s1.txt.gz": gzip.compress(TEXT)}
    files |= {"run/bad.spc": b"", "run/photo.jpg": b"", "__MACOSX/run/._s10.txt": b"", "run/in.zip": b""}
    source = Source(pack(tmp_path / name, files))
    spectra = sersplat.Spectra.concat(list(source))
    assert spectra.names == ["s1", "s2", "s10"]
    assert spectra.metadata["folder"].tolist() == [f"{name}/b", name, name]
    assert sorted(failure.partition(": ")[0] for failure in source.failures) == [
        str(tmp_path / name / each) for each in ("bad.spc", "in.zip")
    ]
    assert tmp_path / name / "photo.jpg" in source.skipped


def test_a_library_may_be_an_archive_or_hold_one(tmp_path):
    whole = pack(tmp_path / "refs.zip", {"refs/urea.txt": TEXT, "refs/PS/1.txt": TEXT, "refs/PS/2.txt": TEXT})
    assert sersplat.Library.read(whole).substances == ["PS", "urea"]
    (tmp_path / "refs").mkdir()
    pack(tmp_path / "refs/thiram.zip", {"1.txt": TEXT, "2.txt": TEXT})
    assert sersplat.Library.read(tmp_path / "refs").substances == ["thiram"]


def test_an_archive_beside_its_unpacked_files_is_not_read_again(tmp_path):
    for name, place in (("a", tmp_path), ("b", tmp_path / "b")):
        with zipfile.ZipFile(pack(tmp_path / f"{name}.zip", {f"{name}.txt": TEXT})) as archive:
            archive.extractall(place)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(TEXT))
    assert sersplat.read(tmp_path).names == ["a", "b"]


@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
def test_names_that_lead_out_stay_within(tmp_path, name):
    names = ["../../a.txt", f"{tmp_path}/b.txt", "..\\..\\c.txt", "x/../../../d.txt"]
    assert sorted(sersplat.read(pack(tmp_path / name, dict.fromkeys(names, TEXT))).names) == list("abcd")
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_links_in_an_archive_are_not_followed(tmp_path):
    (tmp_path / "private.txt").write_bytes(TEXT)
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        link = tarfile.TarInfo("a.txt")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "private.txt")
        archive.addfile(link)
    with pytest.raises(InputError, match="holds no spectra"):
        sersplat.read(tmp_path / "a.tar")


@pytest.mark.parametrize("name", ["a.zip", "a.tgz", "a.txt.gz"])
def test_a_bomb_is_refused(tmp_path, name):
    zeros, path = bytes(65 << 20), tmp_path / name
    path.write_bytes(gzip.compress(zeros)) if name == "a.txt.gz" else pack(path, {"a.txt": zeros})
    with pytest.raises(InputError, match=f"{name}: it unpacks to over 64 MiB"):
        sersplat.read(path)


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
@pytest.mark.parametrize("lost", [4, 300])
def test_a_cut_off_archive_is_called_so(tmp_path, name, lost):
    path = pack(tmp_path / name, {"a.txt": TEXT, "b.txt": TEXT[::-1]})
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(InputError, match=f"{name}: cut off"):
        sersplat.read(path)


@pytest.mark.parametrize(("ending", "library"), [(".gz", gzip), (".BZ2", bz2), (".xz", lzma)])
def test_compressed_files_of_any_format(tmp_path, ending, library):
    (tmp_path / f"a.csv{ending}").write_bytes(library.compress(TEXT))
    (tmp_path / f"b.wdf{ending}").write_bytes(library.compress(wdf(counts())))
    spectra = sersplat.read(tmp_path)
    assert spectra.names == ["a", "b"]
    assert_holds(spectra, np.tile(counts(), (2, 1)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.dat", hdf5({"raw": np.vstack([SHIFTS, counts()])})),
        ("a.data", matlab({"shifts": SHIFTS, "counts": counts()})),
        ("a.txt", jcamp(counts())),
        ("a.txt", f'{{"x": {SHIFTS.tolist()},\n"y": {counts().tolist()}}}'.encode()),
        ("a.spc", wdf(counts())),
        ("a.xls", TEXT),
        ("a.001", TEXT),
    ],
    ids=range(7),
)
def test_a_file_under_the_wrong_ending_is_read_by_its_content(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert_holds(sersplat.read(tmp_path / name), counts())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(TEXT), "compressed with gzip: give it the ending .gz"),
        (b"PK\3\4" + bytes(99), "a zip archive: give it the ending .zip"),
        (b"7z\xbc\xaf" + bytes(99), "7-Zip archive: unpack it"),
        (b"\x89PNG\r\n" + bytes(99), "a picture"),
        (TEXT.decode().encode("utf-16-le"), "UTF-16 without a byte-order mark"),
        (bytes(range(256)) * 4, "not text, nor in a format"),
        (b"intensities=(" + b"1.5 " * 300 + b"2)", "long lists of numbers"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_is_called_what_it_is(tmp_path, content, cause):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        sersplat.read(tmp_path / "a.txt")


def test_spectra_under_an_ending_that_no_reader_takes_are_named(tmp_path):
    files = {"a.txt": TEXT, "a.raman": TEXT, "a.txt.bak": TEXT, "b.raman": TEXT, "c": hdf5({}), "d.py": b"x = 1\n" * 99}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    source = Source(tmp_path)
    assert [chunk.names for chunk in source] == [["a"]]
    assert [path.name for path in source.skipped] == ["a.raman", "a.txt.bak", "d.py"]
    assert ["a table of numbers" in source.failures[0], "an HDF5 file" in source.failures[1]] == [True, True]
