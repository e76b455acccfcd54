"""`analyze`, `evaluate` and `demo` as a user runs them."""

import contextlib
import hashlib
import os
import signal
import subprocess
import sys

import pytest
from report.cases import troubled

import sersplat
from sersplat.cli.deliver import deliver
from sersplat.cli.interrupt import interruptible
from sersplat.errors import UsageError
from sersplat.events import Unreadable, Warned, emit, listening, warn
from sersplat.report.analysis import Report

ANALYZE = ["analyze", "samples.csv", "--library", "library.csv"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and a pseudo-terminal")


def run(folder, *arguments, python=()):
    command = [sys.executable, *python, "-m", "sersplat", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, run(folder, "demo", ".")


def test_the_demo_shows_the_truth_and_writes_a_report_of_simulated_data(demo):
    folder, done = demo
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "Simulated data" in done.stdout
    assert "Simulated data" in page
    assert "truth" in done.stdout
    assert "of 15 samples exactly right" in done.stdout
    assert hashlib.sha256((folder / "samples.csv").read_bytes()).hexdigest() in page


def test_a_pipe_gets_plain_text_and_the_default_path_stays_light(demo):
    done = run(demo[0], *ANALYZE, python=["-X", "importtime"])
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "sersplat.report.answers" in imported
    assert not imported & {"plotly", "jinja2", "pandas", "torch"}
    assert "sample-15" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr
    assert "Analysing" not in done.stderr


def test_a_table_and_a_report_come_from_one_run_and_can_be_evaluated(demo, tmp_path):
    result, report, scores = (tmp_path / name for name in ("result.csv", "report.html", "scores.html"))
    assert run(demo[0], *ANALYZE, "--all", "--output", result, "--report", report).stdout == ""
    assert "sersplat analyze samples.csv --library library.csv" in report.read_text(encoding="utf-8")
    done = run(demo[0], "evaluate", result, "--truth", "truth.csv", "--report", scores)
    assert f"Accuracy {sersplat.evaluate(result, demo[0] / 'truth.csv').accuracy:.3f}" in done.stdout
    page = scores.read_text(encoding="utf-8")
    for words in ("Simulated data", "Confusion matrix", hashlib.sha256(result.read_bytes()).hexdigest()):
        assert words in page


@pytest.mark.parametrize(
    ("output", "report", "cause"),
    [
        ("same.html", "./same.html", "both name"),
        ("result.csv", "link.html", "both name"),
        ("result.csv", "nowhere/report.html", "no folder"),
        ("result.csv", "report.pdf", "must end in .html"),
        ("result.doc", "report.html", "must end in"),
    ],
)
@pytest.mark.usefixtures("symlinks")
def test_bad_paths_are_refused_before_any_work(tmp_path, output, report, cause):
    (tmp_path / "link.html").symlink_to("result.csv")
    never = (pytest.fail("the work began") for _ in range(1))
    with pytest.raises(UsageError, match=cause):
        deliver(never, tmp_path / output, tmp_path / report, False, [])
    assert [path.name for path in tmp_path.iterdir()] == ["link.html"]


def test_the_table_is_safe_if_the_report_fails(tmp_path, monkeypatch):
    monkeypatch.setattr(Report, "write", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        deliver([troubled()], tmp_path / "result.csv", tmp_path / "report.html", False, [])
    assert sersplat.Result.read(tmp_path / "result.csv").samples == troubled().samples


def test_the_report_repeats_the_warnings_and_names_the_files_that_failed(tmp_path):

    def results():
        warn("amounts are withheld because of <this>")
        yield troubled()
        emit(Unreadable("b.wdf: cut short"))

    with listening((events := []).append, Warned, Unreadable):
        deliver(results(), None, tmp_path / "report.html", False, [])
    assert [type(event) for event in events] == [Warned, Unreadable]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for words in ("because of &lt;this&gt;", "1 file could not be used", "b.wdf: cut short"):
        assert words in page


@posix
def test_the_report_is_written_though_nobody_reads_the_table(demo, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "sersplat", *ANALYZE, "--report", tmp_path / "report.html"]
    done = subprocess.run(command, cwd=demo[0], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize("then", ["goes on", "ends", "fails"])
def test_a_ctrl_c_that_a_library_swallows_still_stops_the_run(tmp_path, then):
    def results():
        yield troubled()
        with contextlib.suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        if then == "fails":
            raise ImportError
        if then == "goes on":
            yield troubled()
            (tmp_path / "went on").touch()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        deliver(results(), tmp_path / "result.csv", None, False, [])
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert list(tmp_path.iterdir()) == []


# The real command, on results that never end, so that the signal cannot come too late.
ENDLESS = """
import itertools, signal
from sersplat.cli import main
from sersplat.pipeline.method import Method
signal.signal(signal.SIGINT, signal.default_int_handler)
stream = Method.stream
Method.stream = lambda *given, **named: itertools.cycle(stream(*given, **named))
main()
"""


@posix
def test_ctrl_c_on_a_terminal_takes_the_bar_down_and_leaves_earlier_files_alone(demo, tmp_path):
    files = [tmp_path / "result.csv", tmp_path / "report.html"]
    for file in files:
        file.write_text("earlier")
    screen, terminal = os.openpty()
    command = [sys.executable, "-c", ENDLESS, *ANALYZE, "--output", files[0], "--report", files[1]]
    with subprocess.Popen(command, cwd=demo[0], stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown, interrupted = b"", False
        while piece := _read(screen):
            shown += piece
            if not interrupted and shown.count(b"Analysing") > 2:
                process.send_signal(signal.SIGINT)
                interrupted = True
    os.close(screen)
    assert process.returncode == 130
    assert b"Traceback" not in shown
    assert shown.rindex(b"\x1b[?25h") > shown.rindex(b"\x1b[?25l"), "the cursor stays hidden"
    assert {file: file.read_text() for file in tmp_path.iterdir()} == dict.fromkeys(files, "earlier")


def _read(screen):
    try:
        return os.read(screen, 4096)
    except OSError:  # how Linux says that the other end has closed
        return b""


def test_a_ctrl_c_during_a_finaliser_is_raised_later_and_not_printed(monkeypatch):
    class Finalised:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    printed = []
    monkeypatch.setattr(sys, "unraisablehook", printed.append)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), interruptible():
        Finalised()
    signal.signal(signal.SIGINT, before)
    assert printed == []
