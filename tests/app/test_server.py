"""Starting and ending the app."""

import mimetypes
import re
import socket
import subprocess
import sys
import tempfile
import time
import webbrowser
from urllib.parse import urlencode, urlsplit
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest
from app import files

from sersplat.app.server import serving
from sersplat.app.site import create_site
from sersplat.app.views.common import Bench
from sersplat.app.workspace import Workspace
from sersplat.cli.windowed import windowed
from sersplat.errors import UsageError


def ask(address, path="/", **form):
    data = urlencode(form).encode() if form else None
    with build_opener(ProxyHandler({})).open(address.replace("/?", f"{path}?"), data, 60) as response:
        return response.read().decode()


def test_the_command_prints_its_address_and_ends_on_quit(tmp_path, cli):
    command = [sys.executable, "-m", "sersplat", "app", str(tmp_path / "new"), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?token=[\w-]{32}", address)
            assert "Try the demo" in ask(address)
            # A second start leads to the first.
            assert cli("app", tmp_path / "new", "--no-browser")[:2] == (0, address + "\n")
            assert "closed" in ask(address, "/quit", sure="yes")
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_with_no_terminal_a_failure_is_opened(tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["sersplat-app", str(tmp_path), "--also", str(tmp_path / "share")])
    for stream in ("stdout", "stderr"):
        monkeypatch.setattr(sys, stream, None)
    with pytest.raises(SystemExit, match="2"):
        windowed()
    (said,) = tmp_path.glob("*.txt")
    assert opened == [said.as_uri()]
    assert "share: there is no such folder" in said.read_text(encoding="utf-8")


def test_scripts_keep_their_type_whatever_the_system_calls_them(tmp_path):
    mimetypes.add_type("text/plain", ".js")
    site = create_site(Bench.of(Workspace(tmp_path)), "secret", 80)
    assert site.test_client().get("/static/app.js?token=secret", buffered=True).mimetype == "text/javascript"


def test_it_listens_on_loopback_alone_with_a_new_token_each_time(tmp_path):
    tokens = set()
    for _ in range(2):
        with serving(tmp_path) as served:
            url = urlsplit(served.address)
            own = psutil.Process().net_connections()
            assert [each.laddr.ip for each in own if each.laddr.port == url.port] == ["127.0.0.1"]
            tokens.add(url.query)
    assert len(tokens) == 2


def test_a_port_in_use_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UsageError, match="Leave --port out"):
        serving(tmp_path, taken.getsockname()[1]).__enter__()


def test_a_watch_goes_on_when_the_app_starts_again(tmp_path):
    files.batch(tmp_path / "later")
    files.library(tmp_path / "library.csv")
    (tmp_path / "incoming").mkdir()

    def answered(address, name, headline):
        (tmp_path / "later" / name).rename(tmp_path / "incoming" / name)
        for _ in range(1200):
            if headline in ask(address, "/runs/"):
                return True
            time.sleep(0.05)
        return False

    with serving(tmp_path) as served:
        ask(served.address, "/watch", folder="incoming", against="new", references_place="library.csv")
        assert answered(served.address, "sample-1.txt", "1 sample: found")
    with serving(tmp_path) as served:
        assert answered(served.address, "sample-2.txt", "2 samples")


def test_nothing_but_the_app_loads_the_web_framework():
    script = "import sys, sersplat.cli, sersplat.api; print({'flask', 'waitress', 'watchfiles'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
