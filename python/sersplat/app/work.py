"""What each kind of run asks of the Python API."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import sersplat
from sersplat.api import stream
from sersplat.app import runs
from sersplat.app.jobs import Job
from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.result import Result
from sersplat.errors import InputError, SersplatError
from sersplat.events import progress
from sersplat.files.reading import Source
from sersplat.pipeline.method import Method
from sersplat.report import page, wording
from sersplat.report.analysis import Report
from sersplat.report.answers import Answer, answers
from sersplat.report.listing import columns_for, row_html
from sersplat.report.tally import Tally

PREVIEWED = 20


def analysis(job: Job) -> None:
    order, folder = job.run.order, job.folder
    samples, limits, standard = job.space.path(order.samples), _path(job, order.limits), _path(job, order.axis_standard)
    library, method = _path(job, order.library), _path(job, order.method)
    source = Source(samples, order.laser, locate=order.group_by == "folder")
    job.announce("Preparing the references")
    how: dict[str, Any] = {
        "group_by": order.group_by or None,
        "dilution": order.dilution,
        "assume": dict(setting.split("=", 1) for setting in order.assume),
        "axis_standard": standard and Source(standard, order.laser),
        "limits": limits,
    }
    results = Method.load(method).stream(source, **how) if method else stream(source, library, **how)
    inputs = [path for path in (samples, library, method, limits, standard) if path]
    report, tally, parts = Report(folder / "report.html", inputs, _command(job)), Tally(), list[Result]()
    with progress("Analysing") as advance:
        for part in results:
            job.preview = job.preview or _table(islice(answers(part), PREVIEWED), part)
            tally.add(part)
            _summarise(job, tally)
            report.add(part)
            parts.append(replace(part, spectra=()))
            advance(len(part))
    if not parts:
        raise InputError("there are no spectra to analyse")
    result = replace(Result.concat(parts), warnings=tuple(job.warnings))
    result.save(folder / "result.csv", order.all)
    try:
        result.save(folder / "result.xlsx", order.all)
    except SersplatError as error:  # too large for a sheet
        job.run.notes.append(job.space.shortened(str(error)))
    report.write(job.failures, list(job.warnings))
    if passed := job.passed_over:
        job.run.notes.append(f"Passed over, as they hold no spectra: {wording.listed(passed, 5)}.")


def training(job: Job) -> None:
    order, space = job.run.order, job.space
    job.announce("Building the method")
    library = Library.read(space.path(order.library)) if order.library else None
    known = (space.path(order.standards), space.path(order.amounts), order.laser) if order.standards else None
    method = sersplat.train(library, order.plugin.split(), standards=known and Mixtures.read(*known))
    job.announce("Saving the method")
    method.save(space.fresh("methods", job.run.title, ".sersplat"))
    job.run.headline = f"A method for {wording.listed(list(map(wording.plain, method.substances)), 6)}"
    job.run.notes += job.warnings


def watching(job: Job) -> None:
    def show(whole: Result, _: list[Result]) -> None:
        tally = Tally()
        tally.add(whole)
        _summarise(job, tally)
        job.preview = _table(reversed(deque(answers(whole), PREVIEWED)), whole)

    order, folder = job.run.order, job.folder
    own = folder / "method.sersplat"
    if not order.method and not own.exists():
        sersplat.train(job.space.path(order.library)).save(own)
    sersplat.watch(
        job.space.path(order.samples),
        job.space.path(order.method) if order.method else own,
        folder / "result.csv",
        limits=_path(job, order.limits),
        report=folder / "report.html",
        all=order.all,
        laser=order.laser,
        stop=job.stop,
        on_update=show,
        command=_command(job),
    )


def _path(job: Job, key: str) -> Path | None:
    return job.space.path(key) if key else None


def _command(job: Job) -> str:
    return runs.commands(job.run, job.space.key(job.folder))


def _summarise(job: Job, tally: Tally) -> None:
    simulated = wording.simulation_notice(tally.simulated, tally.samples)
    job.run.headline, job.run.cautions = tally.headline(), f"{tally.cautions()} {simulated}".strip()


def _table(some: Iterable[Answer], result: Result) -> str:
    """Rows as the report has them."""
    shown, substances = list(some), len(result.substances)
    columns = columns_for(shown, substances)
    others = len(columns) < substances
    rows = "".join(row_html(answer, columns, others) for answer in shown)
    return (
        f'<table class="answer">{page.parts().head(columns, others)}<tbody>{rows}</tbody></table>{page.parts().key()}'
    )
