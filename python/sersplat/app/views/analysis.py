"""Starting an analysis, a watch, or the demo."""

import shutil
from pathlib import Path

from flask import Blueprint, Response, render_template, request

from sersplat.app import edits, example, limits, uploads
from sersplat.app.runs import Order
from sersplat.app.views.common import bench, laser, new_run, number, text
from sersplat.app.views.runs import past, start
from sersplat.errors import UsageError
from sersplat.report.wording import counted

pages = Blueprint("analysis", __name__)

INCOMING = "incoming"
"""A folder to watch that is made when it is first chosen."""


@pages.get("/")
def form() -> str:
    recent = past(5)
    last = next((run.against for _, run in recent if run.kind in ("analysis", "watch")), "")
    return render_template("analyse.html", recent=recent, last=last)


@pages.post("/analyse")
def analyse() -> Response:
    space = bench().space
    with new_run() as folder:
        if not (samples := uploads.given(space, "samples", folder)):
            raise UsageError("drop the samples' files or folders first")
        order = _order(samples, folder)
        order.group_by, order.dilution = text("group_by"), number(text("dilution"), "the dilution")
        order.assume = [f"{key}={text(key)}" for key in ("exposure", "laser_power") if text(key)]
        if standard := uploads.given(space, "axis", folder):
            order.axis_standard = space.key(standard)
        loose = samples == folder / "samples"
        title = counted(len(request.files.getlist("samples")), "file") if loose else samples.name
        against = "" if text("against") == "none" else _against(order)
        if "search" not in request.form:
            return start(folder, "analysis", title, against, order)
        if not order.library:
            raise UsageError("choose a library to search")
        order.library, order.libraries, order.limits = "", [order.library], ""
        return start(folder, "search", title, against, order)


@pages.get("/watch")
def watch_form() -> str:
    watches = [(name, run) for name, run in past() if run.kind == "watch"]
    own = ("libraries", "methods", "limits", INCOMING)
    folders = [
        INCOMING,
        *(key for key, is_folder in bench().space.places() if is_folder and key.split("/")[0] not in own),
    ]
    return render_template("watch.html", watches=watches, folders=folders, last="")


@pages.post("/watch")
def watch() -> Response:
    space = bench().space
    if text("folder") == INCOMING:
        space.own(INCOMING).mkdir(exist_ok=True)
    if not (samples := space.path(text("folder"))).is_dir() or space.root.is_relative_to(samples):
        raise UsageError("choose a folder that holds only the instrument's files")
    with new_run() as folder:
        order = _order(samples, folder)
        return start(folder, "watch", samples.name, _against(order), order)


@pages.post("/demo")
def demo() -> Response:
    space = bench().space
    samples = example.write(space, bench().libraries)
    order = Order(samples=space.key(samples), library=space.key(bench().libraries.version(example.NAME)))
    with new_run() as folder:
        order.limits = _copied_limits(example.NAME, folder)
        return start(folder, "analysis", "Simulated pesticides", example.NAME, order)


def _order(samples: Path, folder: Path) -> Order:
    space, name = bench().space, text("limits").partition(":")[2]
    order = Order(samples=space.key(samples), laser=laser(), all="all" in request.form)
    if text("limits") == "new":
        with uploads.scratch(space) as scratch:
            if not (table := uploads.given(space, "table", scratch)):
                raise UsageError("drop the table of limits, or choose none")
            name = limits.take_in(space, table)
    order.limits = name and _copied_limits(name, folder)
    return order


def _copied_limits(name: str, folder: Path) -> str:
    """A run gets its own copy, so that later changes leave it true."""
    original = limits.file_of(bench().space, name)
    (folder / "limits").mkdir()
    return bench().space.key(shutil.copyfile(original, folder / "limits" / original.name))


def _against(order: Order) -> str:
    """Put the chosen library or method in the order, and give its name. Dropped references become a library."""
    space, libraries = bench().space, bench().libraries
    kind, _, name = text("against").partition(":")
    if kind == "method":
        order.method = space.key(space.existing("methods", name, ".sersplat"))
        return name
    if kind != "library":
        with uploads.scratch(space) as scratch:
            if not (path := uploads.given(space, "references", scratch)):
                raise UsageError("choose a library or a method, or drop the references")
            name = space.free_name("libraries", path.name if path.is_dir() else path.stem)
            libraries.create(name, edits.imported(path, order.laser))
    order.library = space.key(libraries.version(name))
    return name
