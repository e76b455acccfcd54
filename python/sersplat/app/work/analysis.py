"""Samples against a library, a method or nothing."""

from dataclasses import replace
from itertools import islice
from typing import Any

from sersplat.api import stream
from sersplat.app import runs
from sersplat.app.jobs import Job
from sersplat.app.work.preview import PREVIEWED, Summary, table
from sersplat.data.result import Result
from sersplat.errors import InputError, SersplatError
from sersplat.events import progress
from sersplat.files.reading import Source
from sersplat.pipeline.method import Method
from sersplat.report import wording
from sersplat.report.analysis import Report
from sersplat.report.answers import answers
from sersplat.report.listing import ONE_PAGE


def work(job: Job) -> None:
    order, folder = job.run.order, job.folder
    samples, limits, standard = job.space.path(order.samples), job.path(order.limits), job.path(order.axis_standard)
    library, method = job.path(order.library), job.path(order.method)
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
    report, summary, parts = Report(folder / "report.html", inputs, job.command), Summary(job.run), list[Result]()
    with progress("Analysing") as advance:
        for part in results:
            job.preview = job.preview or table(islice(answers(part), PREVIEWED), part)
            summary.add(part)
            report.add(part)
            parts.append(replace(part, spectra=tuple(each[[]] for each in part.spectra)))
            advance(len(part))
    if not parts:
        raise InputError("there are no spectra to analyse")
    result = replace(Result.concat(parts), warnings=tuple(job.warnings))
    # The fits take far longer than the answer, which need not wait for them.
    result.save(folder / "result.csv", order.all)
    job.preview = table(islice(answers(result), ONE_PAGE), result)
    job.announce("Writing the tables")
    try:
        result.save(folder / "result.xlsx", order.all)
    except SersplatError as error:  # too large for a sheet
        job.run.notes.append(job.space.shortened(str(error)))
    if (learnt := summary.tally.learnt) and learnt.components and not method:
        learnt.save(folder / runs.COMPONENTS)
        job.run.components = [
            runs.Unknown(name=each.name, bands=wording.bands(each.bands), caveats=each.caveats)
            for each in learnt.components
        ]
    report.write(job.failures, list(job.warnings))
    if passed := job.passed_over:
        job.run.notes.append(f"Passed over, as they hold no spectra: {wording.listed(passed, 5)}.")
