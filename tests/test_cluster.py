"""On a real Dask cluster of two worker processes, which these tests start on the loopback interface."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import dask
import distributed
import numpy as np
import pandas as pd
import psutil
import pytest
from instrument_files import spc

import sersplat
from sersplat import demo
from sersplat.cluster import job
from sersplat.errors import InputError, PluginError, SersplatError, UsageError
from sersplat.events import PassedOver, Unreadable, Warned, listening
from sersplat.files.loading import Loader
from sersplat.files.reading import Source
from sersplat.pipeline import method as method_module
from sersplat.plugin import Preprocessor
from sersplat.testing import isolated

pytestmark = pytest.mark.xdist_group("cluster")

SPECTRA = demo.samples(per_class=60).spectra


def local_cluster(**arguments):
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(
        host="127.0.0.1", protocol="tcp", scheduler_port=0, dashboard_address=None, scheduler_kwargs=quiet, **arguments
    )


@pytest.fixture(scope="module")
def client():
    with (
        # Else LocalCluster gives up on a worker that is being restarted 15 s after an earlier death.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        local_cluster(n_workers=2, threads_per_worker=2, memory_limit=0) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def method():
    return sersplat.train(demo.library(4))


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    monkeypatch.setattr(method_module, "CHUNK_VALUES", 16 * len(SPECTRA.shifts))


@pytest.fixture
def folder(tmp_path):
    """Small files with repeated names in two folders, a large table, a damaged file and a stray one."""
    for row in range(12):
        (path := tmp_path / "spots" / "ab"[row % 2] / f"spot{row // 2}.txt").parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path, np.column_stack([SPECTRA.shifts, SPECTRA.intensities[row]]))
        path.with_suffix(".spc").write_bytes(spc(SPECTRA.intensities[[row, -row]], SPECTRA.shifts))
    SPECTRA[:70].to_frame().assign(exposure=2.0).to_csv(tmp_path / "spots/a/large.csv", index=False)
    (tmp_path / "spots/a/damaged.wdf").write_bytes(b"WDF1" + bytes(30))
    (tmp_path / "spots/notes.txt").write_text("measured on Monday\n")
    return tmp_path / "spots"


def same(first, second):
    pd.testing.assert_frame_equal(first.to_frame(all=True), second.to_frame(all=True), check_exact=True)


def runs_on(client):
    held = client.run(lambda dask_worker: [name for name in dask_worker.plugins if name.startswith("sersplat")])
    scheduler = client.cluster.scheduler
    kept = [name for name in (*scheduler.worker_plugins, *scheduler.plugins) if name.startswith("sersplat")]
    return [*kept, *(name for names in held.values() for name in names)]


def until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("the cluster never got there")


@contextmanager
def tasks_run(client):
    """Yields a list that afterwards holds the kind and the worker of each task."""
    done = []
    with distributed.get_task_stream(client) as stream:
        yield done
    done += [(task["key"].partition("-")[0], task["worker"]) for task in stream.data]


@pytest.mark.parametrize("form", ["address", "client", "cluster"])
def test_a_map_comes_back_as_from_a_local_run(client, method, form):
    scheduler = {"address": client.scheduler.address, "client": client, "cluster": client.cluster}[form]
    spectra = SPECTRA.replace(shape=(20, 21))
    result, local = method.analyze(spectra, scheduler=scheduler), method.analyze(spectra)
    same(result, local)
    assert result.image("thiram").shape == (20, 21)
    assert np.array_equal(result.fit(400).fitted, local.fit(400).fitted, equal_nan=True)
    assert client.status == "running" and not runs_on(client)


def test_learning_from_a_map_gives_the_answers_of_a_local_run(client):
    spectra = SPECTRA.replace(shape=(20, 21))
    library = sersplat.Library(*(part[np.array(part.names) != "thiram"] for part in demo.library(4).parts))
    result = sersplat.analyze(spectra, library, scheduler=client)
    assert result.method.learnt.components
    same(result, sersplat.analyze(spectra, library))


@pytest.mark.parametrize("group_by", [None, "folder", "re:spot\\d"])
def test_files_give_the_same_names_order_warnings_and_failures(client, method, folder, group_by):
    def analysed(scheduler):
        source = Source([folder], locate=group_by == "folder")
        with listening((events := []).append):
            result = method.analyze(source, group_by=group_by, dilution=2, scheduler=scheduler)
        return result, *([e for e in events if isinstance(e, kind)] for kind in (Warned, Unreadable, PassedOver))

    with tasks_run(client) as done:
        result, *rest = analysed(client)
    local, *expected = analysed(None)
    same(result, local)
    assert rest == expected and rest[1] and rest[2] and (rest[0] or group_by)
    assert {kind for kind, _ in done} == {"parse", "judge"}


def test_workers_parse_small_files_without_seeing_this_machines_disk(client, method, folder, monkeypatch):
    monkeypatch.chdir(folder)
    files = [f"b/spot{number}.spc" for number in range(6)]
    local = method.analyze(files)
    assert not any(client.run(os.path.exists, files[0]).values())
    monkeypatch.setattr(job, "BATCH_FILES", 4)
    monkeypatch.setattr(Loader, "load", lambda *_: pytest.fail("the client parsed a small file"))
    same(method.analyze(files, scheduler=client), local)


def test_an_error_comes_after_the_results_before_it(client, method):
    far = sersplat.Spectra(SPECTRA.intensities[0], SPECTRA.shifts + 5000)
    names = []
    with pytest.raises(InputError, match="no spectral range in common"):
        for result in method.stream([SPECTRA[:40], far], scheduler=client):
            names += result.samples
    assert names == SPECTRA.names[:40] and not runs_on(client)


def test_reading_keeps_only_a_few_chunks_ahead_of_the_results(client, method):
    read = []
    endless = (read.append(1) or SPECTRA[:2] for _ in iter(int, 1))
    results = method.stream(endless, scheduler=client)
    for taken in range(1, 21):
        next(results)
        assert 1 < len(read) - taken <= 6
    results.close()
    assert not runs_on(client)
    until(lambda: not client.cluster.scheduler.tasks)


@contextmanager
def dying(client, deaths):
    """Kills so many workers once one has a chunk in hand, and afterwards waits for their successors."""
    if os.name != "posix":
        pytest.skip("needs signals")
    pids, workers = client.run(os.getpid), client.cluster.scheduler.workers

    def busy(worker):
        # An earlier task may be done already, with the word of it still on its way.
        return any(task.key not in earlier for task in list(workers[worker].processing))

    def kill():
        victims = list(pids)
        try:
            until(lambda: any(map(busy, pids)))
            victims = sorted(pids, key=lambda worker: not busy(worker))[:deaths]
        finally:
            for worker, pid in pids.items():
                os.kill(pid, signal.SIGKILL if worker in victims else signal.SIGCONT)

    # Stopped first, or the chunk could be done before the signal comes.
    for pid in pids.values():
        os.kill(pid, signal.SIGSTOP)
    earlier = set(client.cluster.scheduler.tasks)
    with ThreadPoolExecutor() as thread:
        killed = thread.submit(kill)
        yield
        killed.result()
    until(lambda: len(client.nthreads().keys() - pids) == deaths)


@pytest.mark.parametrize("deaths", [1, 2])
@pytest.mark.filterwarnings("ignore:the Dask scheduler has no workers")
def test_killed_workers_lose_nothing_and_each_worker_gets_the_method_once(client, method, deaths):
    results = method.stream(SPECTRA, scheduler=client)
    parts, started = [next(results)], f"Starting Worker plugin {runs_on(client)[0]}"
    with dying(client, deaths):
        parts += islice(results, 20)
    deliveries = client.run(lambda dask_worker: sum(started in line for _, line in dask_worker.get_logs()))
    assert list(deliveries.values()) == [1, 1]
    same(sersplat.Result.concat([*parts, *results]), method.analyze(SPECTRA))


def test_too_many_deaths_stop_the_run_with_a_message(client, method, monkeypatch):
    monkeypatch.setattr(client.cluster.scheduler, "allowed_failures", 0)
    results = method.stream(SPECTRA, scheduler=client)
    next(results)
    with dying(client, 1), pytest.raises(SersplatError, match="died on the same chunk"):
        list(results)


def test_a_client_that_vanishes_leaves_no_method_behind(client, method):
    other = distributed.Client(client.scheduler.address, set_as_default=False)
    results = method.stream(SPECTRA, scheduler=other)
    next(results)
    assert runs_on(client)
    other.close()
    until(lambda: not runs_on(client))
    with pytest.raises(SersplatError, match="scheduler was lost"):
        list(results)


def test_a_scheduler_that_dies_is_one_message(method, tmp_path):
    method.save(tmp_path / "m.sersplat")
    SPECTRA[:20].to_frame().to_csv(tmp_path / "samples.csv", index=False)
    with local_cluster(n_workers=0) as cluster:
        command = f"-m sersplat analyze samples.csv -m m.sersplat --scheduler {cluster.scheduler_address}"
        run = subprocess.Popen([sys.executable, *command.split()], cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        assert "no workers" in run.stderr.readline()
    said = run.communicate()[1]
    assert run.returncode == 1
    assert said == "error: the Dask scheduler was lost, or cancelled the work: run it again\n"


class Same(Preprocessor):
    def apply(self, spectra):
        return spectra


def test_a_worker_that_lacks_a_plugin_says_which(client):
    with isolated(same=Same), pytest.raises(PluginError, match=r"on the worker tcp://.*needs the plugin 'same'"):
        sersplat.analyze(SPECTRA[:2], demo.library(2), ["same"], scheduler=client)


def test_a_worker_with_another_version_is_refused(client, method, monkeypatch):
    monkeypatch.setattr(method_module, "version", lambda _: "0.0.0")
    with pytest.raises(PluginError, match=r"this machine has 0\.0\.0: install the same version"):
        method.analyze(SPECTRA[:2], scheduler=client)


def test_it_waits_for_a_first_worker_which_may_share_this_process(method):
    with local_cluster(n_workers=0, processes=False, threads_per_worker=1, memory_limit=0) as cluster:
        said = []
        with listening(lambda event: (said.append(event.message), cluster.scale(1)), Warned):
            result = method.analyze(SPECTRA[:40], scheduler=cluster)
        assert "the Dask scheduler has no workers: waiting for one to join" in said
    same(result, method.analyze(SPECTRA[:40]))


def test_the_command_line_writes_the_same_table_and_messages(client, method, folder):
    method.save(folder.parent / "m.sersplat")

    def run(*more):
        command = "-m sersplat analyze spots --method m.sersplat --all --output out.csv --report out.html"
        done = subprocess.run([sys.executable, *command.split(), *more], cwd=folder.parent, capture_output=True)
        table, report = ((folder.parent / name) for name in ("out.csv", "out.html"))
        written = table.read_bytes(), report.stat().st_size
        table.unlink(), report.unlink()
        return done.returncode, done.stderr, *written

    local, spread = run(), run("--scheduler", client.scheduler.address)
    assert spread[:3] == local[:3] and local[0] == 1 and b"damaged.wdf" in local[1]
    assert spread[3] == pytest.approx(local[3], rel=0.001)


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_the_commands_in_the_docs_start_a_cluster_on_loopback_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SPECTRA[:20].to_frame().to_csv("samples.csv", index=False)
    demo.library(2).spectra.to_frame().rename(columns={"sample": "substance"}).to_csv("library.csv", index=False)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    page = (Path(__file__).parents[1] / "docs/cluster.md").read_text(encoding="utf-8").replace("8786", port)
    *servers, analyze = (
        [sys.executable, "-m", *line.split()] for line in page.splitlines() if line.startswith(("dask ", "sersplat "))
    )
    started = [psutil.Popen(command, start_new_session=True) for command in servers]
    try:
        subprocess.run(analyze, check=True)
        example = {}
        exec(page.split("```python")[1].split("```")[0], example)
        assert example["result"].samples == sersplat.Result.read("result.csv").samples == SPECTRA.names[:20]
        family = [process for parent in started for process in (parent, *parent.children(recursive=True))]
        assert {link.laddr.ip for process in family for link in process.net_connections()} == {"127.0.0.1"}
    finally:
        for process in started:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def test_a_scheduler_that_does_not_answer_is_named_before_any_training():
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(SersplatError, match=f"no Dask scheduler answers at {address}"):
            sersplat.analyze(SPECTRA, None, scheduler=address)


@pytest.mark.parametrize("scheduler", ["", " ", 8786, True, "nonsense://127.0.0.1:0"])
def test_what_is_no_scheduler_is_refused(method, scheduler):
    with pytest.raises(UsageError, match="a scheduler is an address"):
        method.analyze(SPECTRA, scheduler=scheduler)


def test_without_dask_the_message_names_the_package(method, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(UsageError, match=r"dask\[distributed\]"):
        method.analyze(SPECTRA, scheduler="anything")
    assert len(method.analyze(SPECTRA[:2])) == 2
