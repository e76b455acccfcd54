import threading

import pytest
from synthetic import library, mixed

import sersplat
from sersplat.errors import InputError, SersplatWarning
from sersplat.events import PassedOver, Progress, Unreadable, Warned, listening, progress, warn


@pytest.fixture
def folder(tmp_path):
    mixed([[1, 0, 0, 0]]).to_frame().to_csv(tmp_path / "good.csv", index=False)
    (tmp_path / "bad.wdf").write_bytes(b"WDF1")
    (tmp_path / "photo.png").write_bytes(b"")
    return tmp_path


def test_an_unreadable_file_is_an_error_unless_someone_takes_it(folder):
    with pytest.raises(InputError, match=r"bad\.wdf"):
        sersplat.analyze(folder, library())
    with listening((events := []).append, Unreadable, PassedOver):
        assert len(sersplat.analyze(folder, library())) == 1
    assert events[0] == PassedOver(folder / "photo.png")
    assert "bad.wdf" in events[1].message


def test_the_innermost_listener_takes_an_event_unless_it_only_overhears():
    outer, inner, overheard = [], [], []
    with listening(outer.append), listening(overheard.append, onward=True):
        with listening(inner.append, Warned):
            warn("first")
        warn("second")
    assert (inner, overheard, outer) == ([Warned("first")], [Warned("second")], [Warned("second")])
    with pytest.warns(SersplatWarning, match="third"):
        warn("third")


def test_each_thread_has_its_own_listeners():
    mine, theirs = [], []

    def work():
        with listening(theirs.append):
            warn("theirs")

    with listening(mine.append):
        (thread := threading.Thread(target=work)).start()
        thread.join()
        warn("mine")
    assert (mine, theirs) == ([Warned("mine")], [Warned("theirs")])


def test_progress_is_counted_and_a_listener_can_cancel_it():
    with listening((events := []).append, Progress), progress("Work", 3) as advance:
        advance(1)
        advance(2)
    assert [(event.done, event.finished) for event in events] == [(0, False), (1, False), (3, False), (3, True)]
    with pytest.raises(ZeroDivisionError), listening(lambda event: 1 / (1 - event.done)), progress("Work") as advance:
        advance(1)
