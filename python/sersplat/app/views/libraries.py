"""Seeing a library, and changing it."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from flask import Blueprint, Response, jsonify, render_template, request

from sersplat.app import edits, libraries, uploads
from sersplat.app.views.common import bench, go, laser, number, text
from sersplat.data.library import Library, name_key
from sersplat.data.spectra import Spectra
from sersplat.errors import UsageError
from sersplat.report.wording import counted, plain, quantity

if TYPE_CHECKING:
    from sersplat.references.checks import LibraryCheck

pages = Blueprint("libraries", __name__, url_prefix="/libraries")

MOST_DRAWN = 40


@pages.get("/")
def listed() -> str:
    return render_template("libraries.html", names=bench().libraries.names())


@pages.post("/")
def create() -> Response:
    space = bench().space
    with uploads.scratch(space) as scratch:
        path = _dropped(scratch)
        name = text("name") or space.free_name("libraries", path.name if path.is_dir() else path.stem)
        bench().libraries.create(name, edits.imported(path, laser()))
    return go("libraries.show", name=name)


@pages.get("/<name>")
def show(name: str) -> str:
    version = bench().libraries.version(name)
    library, check, substance = libraries.read(version), _checked(version), request.args.get("substance")
    values: dict[str, Any] = {"name": name, "version": version.name, "changes": bench().libraries.changes(name)}
    if substance is None:
        noted = Counter(finding.substance for finding in check.findings)
        return render_template("library.html", **values, check=check, noted=noted, spectra=len(library.labels))
    rows = edits.rows_of(library, substance)
    findings = [f for f in check.findings if name_key(substance) in (name_key(f.substance), name_key(f.other or ""))]
    replicates = [_replicate(library, row) for row in rows]
    others = [each.name for each in check.substances if name_key(each.name) != name_key(substance)]
    return render_template(
        "substance.html", **values, substance=substance, replicates=replicates, findings=findings, others=others
    )


@pages.get("/<name>/chart")
def chart(name: str) -> Response:
    """The means of the substances named, or some replicates of one."""
    from sersplat.report import charts
    from sersplat.report.packing import pack_arrays

    library, shown = libraries.read(bench().libraries.version(name)), request.args.getlist("show")[:MOST_DRAWN]
    if substance := request.args.get("substance"):
        rows = edits.rows_of(library, substance)
        chosen = {str(n): [row] for n, row in enumerate(rows, 1) if str(n) in shown or (not shown and n <= MOST_DRAWN)}
    else:
        chosen = {each: list(edits.rows_of(library, each)) for each in shown}
    spectra = library.spectra
    means = np.array(
        [np.ma.masked_invalid(spectra.intensities[r]).mean(axis=0).filled(np.nan) for r in chosen.values()]
    )
    means = means.reshape(len(chosen), len(spectra.shifts))
    if "scaled" in request.args:
        means -= np.fmin.reduce(means, axis=1, keepdims=True)
        means /= np.fmax.reduce(means, axis=1, keepdims=True, initial=np.finfo(float).tiny)
    drawn = charts.spectra_chart(Spectra(means, spectra.shifts, list(chosen)), height=360)
    drawn["layout"]["showlegend"] = True
    return jsonify(packed=pack_arrays(drawn))


@pages.post("/<name>/add")
def add(name: str) -> Response:
    with uploads.scratch(bench().space) as scratch:
        more = edits.imported(_dropped(scratch), laser(), text("substance"))
    what = f"add {counted(len(more.labels), 'spectrum', 'spectra')}"
    bench().libraries.change(name, "", what, lambda library: Library(*library.parts, *more.parts))
    return go("libraries.show", name=name)


@pages.post("/<name>/change")
def change(name: str) -> Response:
    """Of the replicates ticked, or else of the whole substance."""
    shelf, substance, action, seen = bench().libraries, request.form["substance"], text("action"), text("version")
    numbers = request.form.getlist("show", type=int)
    which = f"replicate {', '.join(map(str, numbers))} of " * bool(numbers) + plain(substance)

    def rows(library: Library) -> list[int]:
        return [row for n, row in enumerate(edits.rows_of(library, substance), 1) if n in numbers or not numbers]

    if action == "rename":
        to = text("to")
        shelf.change(name, seen, f"rename {which} to {plain(to)}", lambda it: edits.renamed(it, rows(it), to))
        substance = to
    elif action == "amount":
        amount, unit = number(text("amount"), "the amount"), text("unit")
        shelf.change(name, seen, f"set the amount of {which}", lambda it: edits.with_amount(it, rows(it), amount, unit))
    elif action == "leave":
        shelf.change(name, seen, f"leave out {which}", lambda it: edits.without(it, rows(it)))
    else:
        raise UsageError("choose what to do")
    left = any(name_key(substance) == name_key(each.name) for each in _checked(shelf.version(name)).substances)
    return go("libraries.show", name=name, substance=substance if left and "stay" in request.form else None)


@pages.post("/<name>/undo")
def undo(name: str) -> Response:
    bench().libraries.undo(name, text("version"))
    return go("libraries.show", name=name)


def _dropped(scratch: Path) -> Path:
    if not (path := uploads.given(bench().space, "references", scratch)):
        raise UsageError("drop the references' files or folders first")
    return path


@lru_cache(4)
def _checked(version: Path) -> LibraryCheck:
    from sersplat.references.checks import check_library

    return check_library(libraries.read(version))


def _replicate(library: Library, row: int) -> dict[str, str]:
    cells = {key: cell for key, column in library.metadata.items() if (cell := column.item(row)) == cell != ""}
    amount = cells.get("amount")
    return {
        "source": plain(cells.get(edits.SOURCE, "")),
        "amount": quantity(amount, plain(cells.get("unit", ""))) if isinstance(amount, float | int) else "",
    }
