"""The app's limits: tables in `limits/` that `--limits` reads."""

import hashlib
from pathlib import Path

import numpy as np

from sersplat.app import uploads
from sersplat.app.workspace import Workspace
from sersplat.data.limits import Limits
from sersplat.errors import InputError, UsageError
from sersplat.files.limits import read_limits
from sersplat.files.tables import write_table


def file_of(space: Workspace, name: str) -> Path:
    return space.existing("limits", name, ".csv")


def version(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:12]


def save(space: Workspace, name: str, limits: Limits, seen: str = "") -> None:
    """A new table, or with `seen` in place of that version of it."""
    with uploads.scratch(space) as scratch:
        if seen:
            if version(path := file_of(space, name)) != seen:
                raise UsageError("these limits have changed since this page was opened: reload the page")
            if version(_write(read_limits(path), scratch / "before.csv")) != seen:
                raise UsageError(f"{space.key(path)} was written by hand, and stays as it is: choose another name")
        else:
            path = space.fresh("limits", name, ".csv")
        if read_limits(_write(limits, scratch / "new.csv")) != limits:
            raise InputError("these names cannot be kept in a table as they are: choose plainer ones")
        _write(limits, path)


def take_in(space: Workspace, path: Path) -> str:
    """Returns the name under which it is kept. A table that is dropped every day is kept once."""
    limits = read_limits(path)
    name = space.free_name("limits", path.stem, ".csv")
    with uploads.scratch(space) as scratch:
        wanted = version(_write(limits, scratch / "new.csv"))
    if same := [each for each in space.names("limits", ".csv") if version(file_of(space, each)) == wanted]:
        return same[0]
    save(space, name, limits)
    return name


def _write(limits: Limits, path: Path) -> Path:
    names, units = (np.array(texts, object) for texts in (limits.substances, limits.units))
    write_table(path, [{"substance": names, "limit": np.array(limits.values, float), "unit": units}])
    return path
