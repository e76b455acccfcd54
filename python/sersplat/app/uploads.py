"""Files that a form gives: dropped ones, which are copied, or a place in the app's folders."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import request

from sersplat.app.workspace import Workspace, is_device
from sersplat.errors import UsageError

MOST_BYTES = 1 << 30
MOST_FILES = 10_000
LIMIT = f"{MOST_BYTES >> 30} GB or {MOST_FILES:,} files"

_FORBIDDEN = re.compile(r'[\x00-\x1f<>:"|?*]|[ .]$')


def given(space: Workspace, field: str, copies: Path) -> Path | None:
    """Dropped files go to `copies / field`. If that is one file or one folder, it is what is returned."""
    files = [file for file in request.files.getlist(field) if file.filename]
    if not files:
        return space.path(key) if (key := request.form.get(f"{field}_place")) else None
    places = [_parts(file.filename or "") for file in files]
    for file, parts in zip(files, places, strict=True):
        path = copies.joinpath(field, *parts)
        path.parent.mkdir(parents=True, exist_ok=True)
        names = (path.with_stem(f"{path.stem} ({number})") if number > 1 else path for number in count(1))
        file.save(next(name for name in names if not name.exists()))
    entries = list((copies / field).iterdir())
    return entries[0] if len(entries) == 1 else copies / field


@contextmanager
def scratch(space: Workspace) -> Iterator[Path]:
    """For copies that are read once."""
    space.own(".dropped").mkdir(exist_ok=True)
    with TemporaryDirectory(dir=space.own(".dropped"), ignore_cleanup_errors=True) as folder:
        yield Path(folder)


def _parts(name: str) -> list[str]:
    """Names are kept, since they name samples and substances, but for what Windows forbids."""
    parts = re.split(r"[/\\]", name)
    if {"", ".", ".."} & set(parts):
        raise UsageError(f"{name!r} cannot be the name of a dropped file")
    return [_FORBIDDEN.sub("_", f"_{part}" if is_device(part) else part) for part in parts]
