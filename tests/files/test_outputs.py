import errno
import os

import pytest

from sersplat.errors import SersplatError, UsageError
from sersplat.files.outputs import output_path
from sersplat.plugin.atomic import atomic_path


def write(path, text="new", inputs=()):
    with output_path(path, inputs) as temporary:
        temporary.write_text(text)


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.csv"
    path.write_text("old")
    return path


def test_the_old_file_stays_until_the_new_one_is_whole(old):
    with atomic_path(old) as temporary:
        temporary.write_text("new")
        assert old.read_text() == "old"
        assert temporary.name.startswith(".")
    assert old.read_text() == "new"
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), SersplatError)],
)
def test_a_failure_leaves_the_old_file_and_no_litter(old, fault, raised):
    with pytest.raises(raised), atomic_path(old) as temporary:
        temporary.write_text("half")
        raise fault
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


def test_two_writers_at_once_leave_one_whole_file(old):
    with atomic_path(old) as first, atomic_path(old) as second:
        first.write_text("first")
        second.write_text("second")
    assert old.read_text() == "first"


@pytest.mark.usefixtures("symlinks")
@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_never_replaced_under_another_name(old, link):
    other = old.with_name("other.csv")
    link(old, other)
    for output, given in [(old, old), (other, old), (old, other)]:
        with pytest.raises(UsageError, match="one of the inputs"):
            write(output, inputs=[given])
    assert old.read_text() == "old"


def test_of_an_input_folder_only_the_files_read_are_protected(tmp_path):
    (tmp_path / "day 1").mkdir()
    spectrum, report = tmp_path / "day 1" / "a.CSV", tmp_path / "report.html"
    for path in (spectrum, report, report):
        write(path, inputs=[tmp_path])
    with pytest.raises(UsageError, match="input folder"):
        write(spectrum, inputs=[tmp_path])


def test_an_impossible_place_is_refused_before_the_work(tmp_path):
    for path, cause in [(tmp_path / "no" / "a.csv", "no folder"), (tmp_path, "is a folder")]:
        with pytest.raises(UsageError, match=cause), atomic_path(path):
            pytest.fail("the work began")


def test_no_permission_is_refused_before_the_work(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # chmod would not stop root
    for path, cause in [(old, "read-only"), (old.with_name("new.csv"), "no permission")]:
        with pytest.raises(UsageError, match=cause), atomic_path(path):
            pytest.fail("the work began")


def test_permissions_are_those_of_an_ordinary_write(old):
    write(new := old.with_name("new.csv"))
    assert new.stat().st_mode == old.stat().st_mode
    old.chmod(0o600)
    private = old.stat().st_mode
    write(old)
    assert old.stat().st_mode == private


@pytest.mark.usefixtures("symlinks")
def test_a_link_is_written_through(old):
    (link := old.with_name("latest.csv")).symlink_to(old)
    write(link)
    assert link.is_symlink()
    assert old.read_text() == "new"
