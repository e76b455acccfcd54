"""Serving the app on this computer alone."""

import hashlib
import logging
import os
import secrets
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import platformdirs
import waitress
from filelock import FileLock, Timeout
from waitress import wasyncore

from sersplat.app import uploads
from sersplat.app.site import create_site
from sersplat.app.views.common import Bench
from sersplat.app.views.runs import resume_watches
from sersplat.app.workspace import Workspace
from sersplat.errors import UsageError


@dataclass(frozen=True)
class Serving:
    """`quit` is set by the page's button. It is None if the address is that of an app which was running already."""

    address: str
    quit: threading.Event | None


@contextmanager
def serving(folder: Path, port: int = 0, elsewhere: Sequence[Path] = ()) -> Iterator[Serving]:
    """One app serves a folder at a time."""
    space = Workspace(folder, elsewhere)
    note = _address_file(space.root)
    lock = FileLock(space.own(".app.lock"), timeout=0)
    try:
        lock.acquire()
    except Timeout:
        if not note.exists() or port or elsewhere:
            raise UsageError(f"another app is serving {folder}: quit it, or choose another folder") from None
        yield Serving(note.read_text(encoding="utf-8"), None)
        return
    try:
        with _served(Bench.of(space), port) as served:
            note.parent.mkdir(parents=True, exist_ok=True)
            note.touch(0o600)
            note.write_text(served.address, encoding="utf-8")
            yield served
    finally:
        note.unlink(missing_ok=True)
        lock.release()


@contextmanager
def _served(bench: Bench, port: int) -> Iterator[Serving]:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise UsageError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}. Leave --port out") from None
    token, port = secrets.token_urlsafe(24), listener.getsockname()[1]
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    channels: dict[int, socket.socket] = {}
    # The allowance is for the form around the files.
    most = uploads.MOST_BYTES + (1 << 24)
    site = create_site(bench, token, port)
    server = waitress.create_server(site, channels, sockets=[listener], threads=8, max_request_body_size=most)
    (thread := threading.Thread(target=server.run, daemon=True)).start()
    resume_watches(bench)
    threading.Thread(target=_warm, daemon=True).start()
    try:
        yield Serving(f"http://127.0.0.1:{port}/?token={token}", bench.quit)
    finally:
        bench.jobs.close()
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
        thread.join(5)


def _warm() -> None:
    """While the user is still choosing files."""
    from sersplat.files.loading import Loader
    from sersplat.report import page

    Loader().reader_for(".csv")
    page.parts()
    import_module("sersplat.app.work.analysis")


def _address_file(root: Path) -> Path:
    """Among the user's own files, since the app's folder may be shared."""
    cache = os.environ.get("SERSPLAT_CACHE") or platformdirs.user_cache_dir("sersplat")
    return Path(cache, "apps", hashlib.sha256(os.fsencode(root)).hexdigest()[:16])
