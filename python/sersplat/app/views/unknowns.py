"""From an unknown to a name: searching the libraries for it, and adding it to the run's own."""

from pathlib import Path

import numpy as np
from flask import Blueprint, Response, abort

from sersplat.app import edits, libraries, runs
from sersplat.app.runs import COMPONENTS, Order, Run
from sersplat.app.views.common import bench, go, new_run, text
from sersplat.app.views.runs import found, start
from sersplat.data.library import Library
from sersplat.report.wording import plain

pages = Blueprint("unknowns", __name__, url_prefix="/runs")


@pages.post("/<name>/search")
def search(name: str) -> Response:
    """In every library: for the components that the run recovered, or else for what its fits left over."""
    (folder, run), space, shelf = found(name), bench().space, bench().libraries
    order = Order(libraries=[space.key(shelf.version(each)) for each in shelf.names()])
    if run.components:
        order.samples = space.key(folder / COMPONENTS)
    else:
        own = run.order
        order.samples, order.laser, order.axis_standard = own.samples, own.laser, own.axis_standard
        order.residual_of = own.library or own.method
    with new_run() as folder:
        return start(folder, "search", run.title, "", order, of=name)


@pages.post("/<name>/name")
def add(name: str) -> Response:
    """`name` is that of a search. The spectrum is the recovered one, or else the hit's own reference."""
    search, component, substance = found(name)[1], text("component"), text("substance")
    folder, run = found(search.of)
    if run.order.method:
        abort(400, "A method is fixed: add the substance to a library, and build the method again.")
    if component:
        more = edits.taken(Library.read(folder / COMPONENTS), component, substance, source(search.of, component))
    else:
        searched = Library.read(*map(bench().space.path, search.order.libraries))
        more = edits.taken(searched, substance, substance, source(search.of, substance))
    if run.against:
        bench().libraries.change(run.against, "", f"add {plain(substance)}", lambda it: edits.with_new(it, more))
    else:
        _start_library(folder, run, more)
    return go("runs.show", name=name)


@pages.app_template_global()
def named(of: str, run: Run, what: str) -> str:
    """What the library calls it now, if it was added."""
    if run.order.method or run.against not in bench().libraries.names():
        return ""
    library = libraries.read(bench().libraries.version(run.against))
    rows = np.flatnonzero(library.metadata.get(edits.SOURCE, np.empty(0, object)) == source(of, what))
    return [name for part in library.parts for name in part.names][rows[0]] if len(rows) else ""


def source(of: str, what: str) -> str:
    return f"{what} of run {of}"


def _start_library(folder: Path, run: Run, first: Library) -> None:
    """For a run that had none."""
    name = bench().space.free_name("libraries", f"From {run.title}")
    bench().libraries.create(name, first)
    runs.save(folder, run.model_copy(update={"against": name}))
