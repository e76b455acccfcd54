import numpy as np
import pytest
from text_tables import SHIFTS, cells, intensities, lines, pair, write

import sersplat
from sersplat.errors import InputError, SersplatWarning, UsageError
from sersplat.files.reading import Source
from sersplat.plugin import Entry, Reader, hookimpl
from sersplat.plugin.registry import Registry

ONE = pair(intensities(1)[0])


def fill(folder, *names, text=ONE):
    return [write(folder / name, text) for name in names]


def names(source):
    return [name for chunk in source for name in chunk.names]


def test_a_folder_is_read_in_natural_order_as_one_chunk(tmp_path):
    fill(tmp_path, "s10.txt", "S2.TXT", "s1.csv", "sub/s3.txt", "t.txt")
    (chunk,) = Source(tmp_path)
    assert chunk.names == ["s1", "S2", "s10", "s3", "t"]
    assert chunk.metadata["file"].tolist() == ["s1.csv", "S2.TXT", "s10.txt", "s3.txt", "t.txt"]
    assert chunk.metadata["folder"].tolist() == [tmp_path.name] * 3 + [f"{tmp_path.name}/sub", tmp_path.name]


def test_a_single_file_has_no_place_unless_asked(tmp_path):
    (path,) = fill(tmp_path, "a.txt")
    assert next(iter(Source(path))).metadata == {}
    assert set(next(iter(Source(path, locate=True))).metadata) == {"file", "folder"}


def test_equal_names_stay_distinct(tmp_path):
    fill(tmp_path, "day1/run/a.txt", "day2/run/a.txt", "day2/run/b.txt", "day2/run/b.csv")
    fill(tmp_path, "day2/run/table.csv", text=lines(cells("rows", ["c", "c", "c#2", ""], SHIFTS, intensities(4))))
    source = Source([tmp_path / "day1", tmp_path / "day2"])
    expected = ["day1/run/a", "day2/run/a", "b.csv", "b.txt", "c", "c#2", "c#2#2", "table#4"]
    assert names(source) == names(source) == expected


@pytest.mark.usefixtures("symlinks")
def test_a_file_is_read_once_however_it_is_reached(tmp_path):
    (path,) = fill(tmp_path, "sub/a.txt")
    (tmp_path / "sub/loop").symlink_to(tmp_path, target_is_directory=True)
    assert names(Source([tmp_path, path, tmp_path / "sub"])) == ["a"]


def test_stray_files_are_passed_over_and_broken_ones_named(tmp_path):
    fill(tmp_path, "s1.txt", "s2.txt", "s6.txt")
    strays = fill(tmp_path, ".DS_Store", "._s1.txt", "Thumbs.db", "~$book.xlsx", "photo.jpg", text="\0\1")
    strays += fill(tmp_path, "notes.txt", "for Monday.txt", text="Laser at 50 mW, 3 spots each.\nRinse 2 times.\n")
    strays += fill(tmp_path, "design.csv", text="sample,glucose,fructose\ns1,100,3\ns2,200,2\ns3,300,1\n")
    broken = fill(tmp_path, "s3.txt", text="") + fill(tmp_path, "s4.txt", "bad.csv", text="not a spectrum\n")
    broken += fill(tmp_path, "s5.txt", text=ONE.replace("\n402.1,", "\n402.1,x"))
    broken += fill(tmp_path, "results.txt", text=pair(intensities(1, 1024)[0], range(1024)))
    result = [["sample", "substance", "share", "x", "y"], *([f"s{n}", "urea", 0.5, 200 + 7 * n, 0] for n in range(300))]
    strays += fill(tmp_path, "out.csv", text=lines(result))
    source = Source([tmp_path, tmp_path / "gone.txt"])
    assert names(source) == ["s1", "s2", "s6"]
    assert sorted(source.skipped) == sorted(strays)
    assert sorted(failure.partition(": ")[0] for failure in source.failures) == sorted(
        map(str, [*broken, tmp_path / "gone.txt"])
    )
    with pytest.raises(InputError, match=r"bad\.csv"):
        sersplat.read(tmp_path)


def test_nothing_readable_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no spectra"):
        list(Source(tmp_path))
    with pytest.raises(InputError, match=r"notes\.txt: it holds no table"):
        list(Source(fill(tmp_path, "notes.txt", text="some words")))
    with pytest.raises(UsageError, match="in nm"):
        Source(tmp_path, laser=0.785)


def test_different_axes_stream_apart_and_are_joined_without_extrapolating(tmp_path):
    fill(tmp_path, "a.txt")
    fill(tmp_path, "b.txt", text=pair(intensities(1)[0], SHIFTS + 50))
    assert [chunk.shifts[0] for chunk in Source(tmp_path)] == [400, 450]
    with pytest.warns(SersplatWarning, match="interpolated"):
        spectra = sersplat.read(tmp_path)
    np.testing.assert_array_equal(spectra.mask, [spectra.shifts > SHIFTS[-1], spectra.shifts < 450])


def test_each_file_of_a_folder_keeps_its_own_notes(tmp_path):
    for seconds in (1, 2, 3):
        fill(tmp_path, f"{seconds}.txt", text=f"#Acq. time (s)={seconds}\n" + ONE)
    assert sersplat.read(tmp_path).metadata["exposure"].tolist() == [1, 2, 3]


class Flat(Reader):
    def read(self, path, laser=None):
        yield sersplat.Spectra(np.full(60, 1 / len(path.read_text())), SHIFTS)


class Announcing:
    @hookimpl
    def sersplat_readers(self):
        return [Entry("flat", f"{__name__}:Flat", api=1, suffixes=(".txt",))]


def test_another_packages_reader_wins_its_ending_and_may_fail_alone(tmp_path, monkeypatch):
    plugins = Registry()
    plugins.add(Announcing(), "other")
    monkeypatch.setattr("sersplat.files.loading.registry", lambda: plugins)
    fill(tmp_path, "a.TXT", "b.csv")
    fill(tmp_path, "c.txt", text="")
    source = Source(tmp_path)
    (chunk,) = source
    assert np.ptp(chunk.intensities, axis=1).astype(bool).tolist() == [False, True]
    assert "c.txt: the reader Flat failed" in source.failures[0]
    (forced,) = Source(tmp_path / "b.csv", reader=Flat())
    assert np.ptp(forced.intensities) == 0
