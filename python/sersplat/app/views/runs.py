"""A run's page while it works and afterwards, its files, and the list of past runs."""

from datetime import datetime
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, abort, jsonify, render_template, send_file

from sersplat.app import libraries, runs
from sersplat.app.guards import sandboxed
from sersplat.app.jobs import Job
from sersplat.app.runs import Order, Run
from sersplat.app.views.common import Bench, bench, go, new_run
from sersplat.app.workspace import is_name
from sersplat.files.folders import natural

pages = Blueprint("runs", __name__, url_prefix="/runs")

DOWNLOADS = {"result.xlsx": "Excel", "result.csv": "CSV", "report.html": "Report", runs.COMPONENTS: "Unknowns"}
# The app has a header of its own, and may take a part of the window.
FRAMED = b"""<style>
@media screen { header .brand { visibility: hidden; } }
@media screen and (max-width: 1100px) { .hits .account { grid-template-columns: minmax(0, 1fr); } }
</style>"""


def start(folder: Path, kind: Any, title: str, against: str, order: Order, of: str = "") -> Response:
    now = datetime.now().replace(microsecond=0)
    run = Run(kind=kind, title=title, against=against, started=now, order=order, of=of)
    bench().jobs.start(folder, run, _work)
    return go("runs.show", name=folder.name)


def _work(job: Job) -> None:
    # Imported here, so that the first page does not wait for the analysis's code.
    import_module(f"sersplat.app.work.{job.run.kind}").work(job)


def resume_watches(on: Bench) -> None:
    for folder in _folders(on):
        if (run := runs.load(folder)) and (run.kind, run.status) == ("watch", "running"):
            on.jobs.start(folder, run, _work)


def past(most: int | None = None) -> list[tuple[str, Run]]:
    """Newest first."""
    return list(islice(((folder.name, run) for folder in _folders(bench()) if (run := _current(folder))), most))


def found(name: str) -> tuple[Path, Run]:
    if not (is_name(name) and (run := _current(folder := bench().space.own("runs", name)))):
        abort(404, "There is no such run.")
    return folder, run


def _folders(on: Bench) -> list[Path]:
    folders = (folder for folder in on.space.own("runs").glob("*") if is_name(folder.name) and on.space.holds(folder))
    return sorted(folders, key=lambda folder: natural(folder.name), reverse=True)


def _current(folder: Path) -> Run | None:
    if job := bench().jobs.get(folder.name):
        return job.run
    if (run := runs.load(folder)) and run.status == "running":
        run.status, run.error = "failed", "the app was closed before this run ended"
    return run


@pages.get("/")
def listed() -> str:
    return render_template("runs.html", runs=past())


@pages.get("/<name>")
def show(name: str) -> str:
    folder, run = found(name)
    ready = run.status == "done" or run.kind == "watch"
    of = runs.load(bench().space.own("runs", run.of)) if is_name(run.of) else None
    shelf = bench().libraries
    return render_template(
        "run.html",
        of=of,
        held=libraries.read(shelf.version(of.against)).substances if of and _has_library(of) else (),
        name=name,
        run=run,
        job=bench().jobs.get(name),
        command=runs.command(run, bench().space.key(folder)),
        downloads={file: label for file, label in DOWNLOADS.items() if ready and (folder / file).exists()},
    )


@pages.get("/<name>/state")
def state(name: str) -> Response:
    folder, run = found(name)
    if not (job := bench().jobs.get(name)):
        return jsonify(running=False)
    files = [file for file in DOWNLOADS if (folder / file).exists()]
    live = render_template("live.html", run=run, job=job)
    return jsonify(running=True, progress=vars(job.progress), live=live, files=files)


@pages.post("/<name>/stop")
def stop(name: str) -> Response:
    if job := bench().jobs.get(name):
        job.stop.set()
    return jsonify(stay=True)


@pages.post("/<name>/again")
def again(name: str) -> Response:
    """A watch goes on. Anything else becomes a new run, with the library as it is now."""
    folder, run = found(name)
    if run.kind == "watch":
        bench().jobs.start(folder, run, _work)
        return go("runs.show", name=name)
    order = run.order.model_copy()
    if _has_library(run):
        key = bench().space.key(bench().libraries.version(run.against))
        order.library, order.libraries = ("", [key]) if run.kind == "search" else (key, [])
    with new_run() as folder:
        return start(folder, run.kind, run.title, run.against, order)


def _has_library(run: Run) -> bool:
    return not run.order.method and run.against in bench().libraries.names()


@pages.get("/<name>/report")
def report(name: str) -> Response:
    return sandboxed(_file(name, "report.html").read_bytes().replace(b"</head>", FRAMED + b"</head>", 1))


@pages.get("/<name>/files/<file>")
def download(name: str, file: str) -> Response:
    return send_file(_file(name, file), as_attachment=True, download_name=f"{name} {file}")


def _file(name: str, file: str) -> Path:
    found(name)
    if file not in DOWNLOADS or not (path := bench().space.own("runs", name, file)).is_file():
        abort(404, "The run has no such file.")
    return path
