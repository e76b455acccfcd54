"""A watch, with the test as its instrument."""

import shutil
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import watchfiles

import sersplat
from sersplat import demo
from sersplat.errors import InputError, SersplatWarning, UsageError
from sersplat.events import PassedOver, Unreadable, Warned
from sersplat.watching import arrivals, outputs, watcher

SPECTRA = demo.samples(2).spectra


def text(row):
    return "".join(f"{x},{y:.2f}\n" for x, y in zip(SPECTRA.shifts, SPECTRA.intensities[row], strict=True))


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture(scope="module")
def method():
    return sersplat.train(demo.library(3))


@pytest.fixture
def bench(tmp_path, method, monkeypatch):
    monkeypatch.setattr(arrivals, "SETTLE", 0.05)
    monkeypatch.setattr(arrivals, "PATIENCE", 0.2)
    monkeypatch.setattr(watcher, "RESCAN", 0.05)
    monkeypatch.setattr(outputs, "RETRY", 0.05)
    folder = tmp_path / "in"
    folder.mkdir()
    bench = SimpleNamespace(folder=folder, output=tmp_path / "out.csv", events=[], tables=[])

    def save(name, row):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text(row))

    @contextmanager
    def watching(method=method, **options):
        def work():
            try:
                with sersplat.listening(bench.events.append, Warned, Unreadable, PassedOver):
                    sersplat.watch(folder, method, bench.output, stop=stop, on_update=update, all=True, **options)
            except Exception as error:
                errors.append(error)

        def update(whole, new):
            bench.tables.append(whole)

        stop, errors = threading.Event(), []
        bench.tables.clear()
        (thread := threading.Thread(target=work)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            assert errors == []

    def holds(*names):
        until(lambda: bench.tables and sorted(bench.tables[-1].samples) == sorted(names))
        return sersplat.Result.read(bench.output)

    def said(kind):
        return [event.message for event in bench.events if isinstance(event, kind)]

    vars(bench).update(save=save, watching=watching, holds=holds, said=said)
    return bench


def test_the_table_is_that_of_analysing_the_folder(bench, method, tmp_path):
    bench.save("s1.txt", 0)
    with bench.watching(report=tmp_path / "report.html"):
        bench.holds("s1")
        bench.save("day 2/s2.txt", 1)
        bench.holds("s1", "s2")
        SPECTRA[2:4].to_frame().to_csv(bench.folder / "table.csv", index=False)
        watched = bench.holds("s1", "s2", *SPECTRA.names[2:4]).to_frame(all=True)
    method.analyze(bench.folder).save(tmp_path / "once.csv", all=True)
    once = sersplat.Result.read(tmp_path / "once.csv").to_frame(all=True)
    order = ["sample", "substance"]
    assert (
        watched[once.columns].sort_values(order, ignore_index=True).equals(once.sort_values(order, ignore_index=True))
    )
    assert "4 samples" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_verdicts_are_those_of_analyze_and_the_limits_may_lie_in_the_folder(bench, method):
    (limits := bench.folder / "limits.csv").write_text("substance,limit,unit\nthiram,1,µM\n", encoding="utf-8")
    for row in range(6):
        bench.save(f"s{row}.txt", row)
    with bench.watching(limits=limits):
        watched = bench.holds(*(f"s{row}" for row in range(6)))
    once = method.analyze(sorted(bench.folder.glob("*.txt")), limits=limits).verdicts.overall.tolist()
    assert sorted(zip(watched.samples, watched.verdicts.overall, strict=True)) == [
        (f"s{n}", v) for n, v in enumerate(once)
    ]
    assert {"pass", "fail"} <= set(once) and bench.events == []
    with pytest.raises(UsageError, match="one of the inputs"):
        sersplat.watch(bench.folder, method, limits, limits=limits)


@pytest.mark.usefixtures("symlinks")
def test_a_link_that_leads_out_of_the_folder_is_not_read(bench, tmp_path):
    (tmp_path / "private.txt").write_text(text(1))
    (bench.folder / "link.txt").symlink_to(tmp_path / "private.txt")
    bench.save("s1.txt", 0)
    with bench.watching():
        assert "link.txt: it links to a place outside" in until(lambda: bench.said(Unreadable))[0]
        assert bench.holds("s1").samples == ["s1"]


@pytest.mark.parametrize("cut", [0, 3, 0.4, 0.97])
def test_a_half_written_file_is_waited_for(bench, monkeypatch, cut):
    monkeypatch.setattr(arrivals, "PATIENCE", 600)
    bench.save("s1.txt", 0)
    with bench.watching():
        bench.holds("s1")
        whole = text(1)
        (bench.folder / "s2.txt").write_text(whole[: int(cut * len(whole)) if cut < 1 else cut])
        time.sleep(0.01)
        bench.save("s3.txt", 2)
        bench.holds("s1", "s3")
        (bench.folder / "s2.txt").write_text(whole)
        bench.holds("s1", "s2", "s3")
    assert all(part.shifts[-1] == SPECTRA.shifts[-1] for table in bench.tables for part in table.spectra)
    assert bench.events == []


def test_a_file_that_is_saved_again_keeps_its_place_and_gets_a_new_answer(bench, method):
    bench.save("a.txt", 0)
    with bench.watching():
        bench.holds("a")
        bench.save("b.txt", 1)
        before = bench.holds("a", "b")
        other = next(
            row for row, found in enumerate(method.analyze(SPECTRA).present) if any(found != before.present[0])
        )
        bench.save("a.txt", other)
        until(lambda: any(bench.tables[-1].present[0] != before.present[0]))
    assert sersplat.Result.read(bench.output).samples == ["a", "b"]


def test_a_bad_file_is_named_once_and_forgotten_when_mended(bench, tmp_path):
    report = tmp_path / "report.html"
    (bench.folder / "bad.wdf").write_bytes(b"WDF1 and no more")
    (bench.folder / "notes.txt").write_text("Tuesday's batch")
    (bench.folder / "far.txt").write_text("".join(f"{x},{x % 7}\n" for x in range(3000, 3500)))
    bench.save("good.txt", 0)
    with bench.watching(report=report):
        until(lambda: report.exists() and "2 files could not be used" in report.read_text(encoding="utf-8"))
        (bench.folder / "bad.wdf").unlink()
        bench.save("far.txt", 1)
        bench.holds("good", "far")
    assert "could not be used" not in report.read_text(encoding="utf-8")
    assert sorted(("bad.wdf" in said, "far.txt" in said) for said in bench.said(Unreadable)) == [(0, 1), (1, 0)]
    assert PassedOver(bench.folder / "notes.txt") in bench.events


def test_without_a_listener_a_bad_file_is_a_warning(bench, method):
    (bench.folder / "bad.wdf").write_bytes(b"WDF1")
    time.sleep(0.01)
    # Short, so that it waits as long as the bad one does.
    (bench.folder / "short.txt").write_text("".join(text(0).splitlines(keepends=True)[:800]))
    stop = threading.Event()
    with pytest.warns(SersplatWarning, match="bad.wdf"):
        sersplat.watch(bench.folder, method, bench.output, stop=stop, on_update=lambda *_: stop.set())
    assert sersplat.Result.read(bench.output).samples == ["short"]


def test_moved_renamed_and_reused_names_lose_and_double_nothing(bench):
    bench.save("1.txt", 0)
    bench.save("2.txt", 1)
    with bench.watching():
        bench.holds("1", "2")
        (bench.folder / "2.txt").rename(bench.folder / "two.txt")
        (bench.folder / "1.txt").unlink()
        bench.holds("1", "two")
        bench.save("1.txt", 2)
        bench.save("later/1.txt", 3)
        bench.holds("1", "two", "1#2", "later/1")
    (bench.folder / "two.txt").rename(bench.folder / "later" / "zwei.txt")
    shutil.copy(bench.folder / "1.txt", bench.folder / "copy.txt")
    with bench.watching():
        bench.holds("1", "zwei", "1#2", "later/1", "copy")


def test_a_restart_with_another_method_answers_every_sample_with_that(bench):
    bench.save("a.txt", 0)
    with bench.watching():
        bench.holds("a")
    (bench.folder / "a.txt").unlink()
    with bench.watching(sersplat.train(demo.library([3, 3, 0]))):
        assert bench.holds("a").substances == ["paraquat", "thiram"]


def test_a_table_that_is_open_in_excel_is_written_once_it_is_closed(bench, monkeypatch):
    def replace(self, target, replace=Path.replace):
        if held.is_set() and target.name == "out.csv":
            raise PermissionError(13, "Access is denied")  # as on Windows
        return replace(self, target)

    held = threading.Event()
    monkeypatch.setattr(Path, "replace", replace)
    bench.save("a.txt", 0)
    with bench.watching():
        bench.holds("a")
        held.set()
        bench.save("b.txt", 1)
        until(lambda: bench.said(Warned))
        assert sersplat.Result.read(bench.output).samples == ["a"]
        held.clear()
        bench.holds("a", "b")
    [warning] = bench.said(Warned)
    assert "Close it" in warning


def test_a_file_that_the_instrument_keeps_locked_is_read_once_it_is_free(bench, monkeypatch):
    def open(self, *arguments, open=Path.open, **options):
        if held.is_set() and self.name == "a.txt":
            raise PermissionError(13, "Permission denied")
        return open(self, *arguments, **options)

    bench.save("a.txt", 0)
    (held := threading.Event()).set()
    monkeypatch.setattr(Path, "open", open)
    with bench.watching():
        until(lambda: bench.said(Unreadable))
        held.clear()
        bench.holds("a")


@pytest.mark.parametrize("notifications", ["silent", "refused"])
def test_a_share_that_sends_no_notifications_and_drops_out(bench, monkeypatch, tmp_path, notifications):
    elsewhere, watch = tmp_path / ("quiet" if notifications == "silent" else "missing"), watchfiles.watch
    (tmp_path / "quiet").mkdir()
    monkeypatch.setattr(watchfiles, "watch", lambda _, **options: watch(elsewhere, **options))
    with bench.watching():
        bench.save("a.txt", 0)
        bench.holds("a")
        bench.folder.rename(tmp_path / "away")
        until(lambda: bench.said(Warned))
        (tmp_path / "away").rename(bench.folder)
        bench.save("b.txt", 1)
        assert bench.holds("a", "b").samples == ["a", "b"]


def test_the_table_may_lie_in_the_folder_but_replaces_no_spectrum(bench, method):
    bench.save("a.csv", 0)
    with pytest.raises(UsageError, match="among them"):
        sersplat.watch(bench.folder, method, bench.folder / "a.csv")
    bench.output = bench.folder / "result.csv"
    for names in ("ab", "abc"):
        with bench.watching():
            bench.save(f"{names[-1]}.csv", len(names))
            bench.holds(*names)
    assert bench.events == []


def test_one_table_has_one_watch_and_one_folder(bench, method, tmp_path):
    bench.save("a.txt", 0)
    with bench.watching():
        bench.holds("a")
        with pytest.raises(UsageError, match="another watch"):
            sersplat.watch(bench.folder, method, bench.output)
    (tmp_path / "other").mkdir()
    with pytest.raises(UsageError, match="holds the samples of"):
        sersplat.watch(tmp_path / "other", method, bench.output)
    with pytest.raises(InputError, match="no such folder"):
        sersplat.watch(tmp_path / "missing", method, bench.output)


def test_killed_and_restarted_the_command_loses_and_doubles_nothing(tmp_path, method):
    (folder := tmp_path / "in").mkdir()
    method.save(tmp_path / "m.sersplat")
    command = [
        sys.executable,
        "-m",
        "sersplat",
        "watch",
        "in",
        "--method",
        "m.sersplat",
        "--output",
        "out.csv",
        "--all",
    ]
    record, count = tmp_path / ".out.csv.watch", 60
    for number in range(count):
        (folder / f"s{number}.txt").write_text(f"# {number}\n" + text(number % len(SPECTRA)))
    expected = method.analyze(folder)

    def table():
        return sersplat.Result.read(tmp_path / "out.csv") if (tmp_path / "out.csv").exists() else ()

    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as first:
        try:
            until(lambda: len(list(record.glob("0*"))) >= 5)
        finally:
            first.kill()
    (folder / "s0.txt").unlink()
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as second:
        try:
            until(lambda: len(table()) >= count)
        finally:
            second.kill()
    order = [table().samples.index(name) for name in expected.samples]
    assert len(table()) == count
    np.testing.assert_allclose(table().share[order], expected.share)
