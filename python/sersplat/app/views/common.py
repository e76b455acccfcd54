"""What every page needs."""

from __future__ import annotations

import math
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from flask import Response, current_app, jsonify, request, url_for

from sersplat.app import runs
from sersplat.app.jobs import Jobs
from sersplat.app.libraries import Libraries
from sersplat.app.workspace import Workspace
from sersplat.errors import UsageError


@dataclass(frozen=True)
class Bench:
    space: Workspace
    libraries: Libraries
    jobs: Jobs
    quit: threading.Event = field(default_factory=threading.Event)

    @classmethod
    def of(cls, space: Workspace) -> Bench:
        return cls(space, Libraries(space), Jobs(space))

    @property
    def methods(self) -> list[str]:
        return self.space.names("methods", ".sersplat")

    @property
    def limits(self) -> list[str]:
        return self.space.names("limits", ".csv")


def bench() -> Bench:
    return current_app.config["BENCH"]


def go(endpoint: str, **values: Any) -> Response:
    """The answer to a form. `app.js` sends them all, so that a refused one keeps its files."""
    return jsonify(go=url_for(endpoint, **values))


def text(name: str) -> str:
    return request.form.get(name, "").strip()


def number(typed: str, what: str) -> float | None:
    """With a point or a comma."""
    if not (typed := typed.strip()):
        return None
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", typed):
        raise UsageError(
            f"{what}: write {typed.replace(',', '')} or {typed.replace(',', '.')}, whichever {typed} means"
        )
    try:
        if math.isfinite(value := float(typed.replace(",", "."))):
            return value
    except ValueError:
        pass
    raise UsageError(f"{what} must be a number, not {typed!r}")


def laser() -> float | None:
    return number(text("laser"), "the laser line")


@contextmanager
def new_run() -> Iterator[Path]:
    """A run's folder, which is not kept if the form is refused."""
    folder = runs.new_folder(bench().space)
    try:
        yield folder
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
