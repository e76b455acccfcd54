"""A run is a folder: what was dropped, what was asked, and what came of it."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from sersplat.app.workspace import Workspace, write_json

Status = Literal["running", "done", "failed", "cancelled", "stopped"]
COMPONENTS = "unknowns.csv"
"""In a run's folder: the spectra that it recovered, as a library."""


class Order(BaseModel):
    """What was asked for, under the names of the command's options. Paths are the workspace's keys."""

    samples: str = ""
    library: str = ""
    libraries: list[str] = []
    residual_of: str = ""
    method: str = ""
    limits: str = ""
    axis_standard: str = ""
    standards: str = ""
    amounts: str = ""
    plugin: str = ""
    internal_standard: str = ""
    group_by: str = ""
    dilution: float | None = None
    laser: float | None = None
    assume: list[str] = []
    all: bool = False

    def words(self, *keys: str) -> Iterator[str]:
        for key in keys:
            value, option = getattr(self, key), "--library" if key == "libraries" else f"--{key.replace('_', '-')}"
            for each in filter(None, value if isinstance(value, list) else [value]):
                yield from [option] if each is True else [option, str(each).removesuffix(".0" * (type(each) is float))]


class Unknown(BaseModel):
    name: str
    bands: str
    caveats: list[str]


class Run(BaseModel):
    """The content of `run.json`.

    Attributes:
        against: The name of the library or method.
        notes: Files that could not be used or were passed over, and warnings, for a run that has no report.
        unexplained: How many samples are flagged `unknown`.
        of: For a search, the analysis whose unknowns it looks for.
        hits: Substances and scores for each component, or under "" for what the samples' fits left over.
    """

    kind: Literal["analysis", "method", "watch", "search"]
    title: str
    against: str
    started: datetime
    order: Order
    status: Status = "running"
    headline: str = ""
    cautions: str = ""
    error: str = ""
    notes: list[str] = []
    components: list[Unknown] = []
    unexplained: int = 0
    of: str = ""
    hits: dict[str, list[tuple[str, float]]] = {}


def new_folder(space: Workspace) -> Path:
    space.own("runs").mkdir(exist_ok=True)
    now = f"{datetime.now():%Y-%m-%d_%H%M%S}"
    for number in count(1):
        try:
            (folder := space.own("runs", now if number == 1 else f"{now}-{number}")).mkdir()
            break
        except FileExistsError:
            continue
    return folder


def save(folder: Path, run: Run) -> None:
    write_json(folder / "run.json", run.model_dump(mode="json"))


def load(folder: Path) -> Run | None:
    try:
        return Run.model_validate(json.loads((folder / "run.json").read_bytes()))
    except (OSError, ValueError, ValidationError):
        return None


def command(run: Run, folder: str) -> str:
    """What repeats the run in the app's folder, writing there. `folder` is the key of the run's own."""
    order, table, report = run.order, ["--output", "result.csv"], ["--report", "report.html"]
    samples = f"./{order.samples}" if order.samples.startswith("-") else order.samples
    if run.kind == "analysis":
        keys = "library", "method", "limits", "group_by", "dilution", "axis_standard", "laser", "assume", "all"
        words = ["analyze", samples, *order.words(*keys), *table, *report]
    elif run.kind == "search":
        words = ["search", samples, *order.words("libraries", "residual_of", "axis_standard", "laser"), *table, *report]
    elif run.kind == "watch":
        method = order.method or f"{folder}/method.sersplat"
        words = ["watch", samples, "--method", method, *order.words("limits", "laser", "all"), *table, *report]
    else:
        options = [*order.words("library", "standards", "amounts", "plugin", "laser")]
        if order.internal_standard:
            options += ["--set", f"calibration.internal_standard={order.internal_standard}"]
        words = ["train", *options, "--output", "method.sersplat", *report]
    return " ".join(map(quoted, ["sersplat", *words]))


def quoted(word: str, powershell: bool = os.name == "nt") -> str:
    if not powershell:
        return shlex.quote(word)
    # PowerShell takes typographic quotes for plain ones.
    return word if re.fullmatch(r"[\w./:=-]+", word) else "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
