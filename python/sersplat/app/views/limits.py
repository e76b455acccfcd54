"""Typing limits, and changing them."""

from flask import Blueprint, Response, render_template, request

from sersplat.app import libraries, limits
from sersplat.app.views.common import bench, go, number, text
from sersplat.data.library import name_key
from sersplat.data.limits import Limits
from sersplat.errors import UsageError
from sersplat.files.limits import read_limits

pages = Blueprint("limits", __name__, url_prefix="/limits")

MOST_OFFERED, EMPTY_ROWS = 12, 3


@pages.get("/")
def form() -> str:
    rows: list[tuple[str, str, str]] = []
    version = ""
    if name := request.args.get("name", ""):
        path = limits.file_of(bench().space, name)
        kept, version = read_limits(path), limits.version(path)
        rows += zip(kept.substances, (repr(value).removesuffix(".0") for value in kept.values), kept.units, strict=True)
    shelf = bench().libraries
    known = {name_key(each): each for own in shelf.names() for each in libraries.read(shelf.version(own)).substances}
    if not name and len(known) <= MOST_OFFERED:
        rows += ((each, "", "") for each in known.values())
    rows += [("", "", "")] * EMPTY_ROWS
    return render_template("limits.html", name=name, version=version, rows=rows, known=known.values())


@pages.post("/")
def save() -> Response:
    typed = zip(*([cell.strip() for cell in request.form.getlist(key)] for key in ("substance", "limit", "unit")))  # noqa: B905
    substances, values, units = list[str](), list[float](), list[str]()
    for substance, limit, unit in typed:
        if (value := number(limit, f"the limit of {substance!r}")) is None:
            continue
        if not (substance and unit):
            raise UsageError(f"the limit {limit} needs a substance and a unit")
        substances, values, units = [*substances, substance], [*values, value], [*units, unit]
    seen = text("version") if text("name") == text("was") else ""
    limits.save(bench().space, text("name"), Limits(substances, values, units), seen)
    return go("limits.form", name=text("name"), saved="")
