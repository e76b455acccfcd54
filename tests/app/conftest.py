import shlex
import threading
import time

import pytest
from app import files

from sersplat.app import runs
from sersplat.app.site import create_site
from sersplat.app.views.common import Bench
from sersplat.app.workspace import Workspace
from sersplat.events import progress
from sersplat.pipeline.method import Method


class User:
    """Sends what the pages send, with no server and no browser."""

    def __init__(self, root, elsewhere=()):
        self.bench = Bench.of(Workspace(root, elsewhere))
        self.root, self.site = self.bench.space.root, create_site(self.bench, "secret", 80)
        self.client = self.site.test_client()
        self.get("/?token=secret")

    def get(self, url):
        response = self.client.get(url, buffered=True)
        assert response.status_code == 200, response.text
        return response

    def send(self, url, **fields):
        return self.client.post(url, data=fields, buffered=True)

    def post(self, url, **fields):
        response = self.send(url, **fields)
        assert response.status_code == 200, response.text
        return response.json.get("go")

    def refused(self, url, **fields):
        response = self.send(url, **fields)
        assert 400 <= response.status_code < 500, response.text
        return response.json["error"]

    def run(self, url, **fields):
        """Returns the run's address, its folder and its record, once it has ended."""
        address = self.post(url, **fields)
        while self.get(f"{address}/state").json["running"]:
            time.sleep(0.01)
        folder = self.root / address.lstrip("/")
        return address, folder, runs.load(folder)


@pytest.fixture
def new_user(tmp_path):
    """With an empty folder, and share/ given beside it."""
    (tmp_path / "share").mkdir()
    yield (user := User(tmp_path / "bench", [tmp_path / "share"]))
    user.bench.jobs.close()


@pytest.fixture
def user(new_user):
    """With library.csv and batch/ in the app's folder, and the library `lab`."""
    user = new_user
    files.library(user.root / "library.csv")
    user.truth = files.batch(user.root / "batch")
    user.post("/libraries/", name="lab", references_place="library.csv")
    return user


@pytest.fixture
def repeat(user, cli, monkeypatch):
    """Runs the command that a run shows."""
    monkeypatch.chdir(user.root)

    def repeat(folder):
        status, _, said = cli(*shlex.split(runs.command(runs.load(folder), f"runs/{folder.name}"))[1:])
        assert status == 0, said

    return repeat


@pytest.fixture
def gate(monkeypatch):
    """Holds every analysis at work until it is set."""
    gate, stream = threading.Event(), Method.stream

    def held(*arguments, **options):
        with progress("Held") as advance:
            while not gate.wait(0.02):
                advance(0)
        yield from stream(*arguments, **options)

    monkeypatch.setattr(Method, "stream", held)
    yield gate
    gate.set()
