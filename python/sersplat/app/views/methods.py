"""Building a method, and taking in one that was built elsewhere."""

import shutil
from importlib.util import find_spec

from flask import Blueprint, Response, render_template, send_file

from sersplat.app import uploads
from sersplat.app.guards import sandboxed
from sersplat.app.runs import Order
from sersplat.app.views.common import bench, go, laser, new_run, text
from sersplat.app.views.runs import past, start
from sersplat.errors import UsageError
from sersplat.plugin.atomic import atomic_path

pages = Blueprint("methods", __name__, url_prefix="/methods")

NETWORKS = ("two_stage", "rs_mlp")


@pages.get("/")
def listed() -> str:
    built = {run.title: (name, run) for name, run in reversed(past()) if (run.kind, run.status) == ("method", "done")}
    return render_template("methods.html", built=built, networks=NETWORKS if find_spec("torch") else ())


@pages.post("/")
def build() -> Response:
    space, name, library = bench().space, text("name"), text("library")
    space.fresh("methods", name, ".sersplat")
    order = Order(plugin=text("plugin"), internal_standard=text("internal_standard"), laser=laser())
    with new_run() as folder:
        standards, amounts = (uploads.given(space, field, folder) for field in ("standards", "amounts"))
        if standards and amounts:
            order.standards, order.amounts = space.key(standards), space.key(amounts)
        elif standards or amounts:
            raise UsageError("standards need both their spectra and the table of their amounts")
        elif not library:
            raise UsageError("choose a library, or give standards with their amounts")
        order.library = library and space.key(bench().libraries.version(library))
        return start(folder, "method", name, library, order)


@pages.post("/add")
def add() -> Response:
    from sersplat.pipeline.method_file import load_method

    space = bench().space
    with uploads.scratch(space) as scratch:
        if not (path := uploads.given(space, "method", scratch)):
            raise UsageError("drop a .sersplat file first")
        load_method(path)
        name = space.free_name("methods", path.stem, ".sersplat")
        with atomic_path(space.fresh("methods", name, ".sersplat")) as temporary:
            shutil.copyfile(path, temporary)
    return go("methods.listed")


@pages.get("/<name>/validation")
def validation(name: str) -> Response:
    """Of a method from elsewhere, which has no run here."""
    from sersplat.pipeline.method import Method
    from sersplat.pipeline.method_file import load_method
    from sersplat.report.validation import save_validation

    path = bench().space.existing("methods", name, ".sersplat")
    with uploads.scratch(bench().space) as scratch:
        save_validation(Method.of(load_method(path)).validate(), scratch / "report.html", [path])
        return sandboxed((scratch / "report.html").read_bytes())


@pages.get("/<name>/file")
def download(name: str) -> Response:
    return send_file(bench().space.existing("methods", name, ".sersplat"), as_attachment=True)
