"""A watched folder. A library becomes a method first, so that every sample is judged alike."""

from collections import deque

import sersplat
from sersplat.app.jobs import Job
from sersplat.app.work.preview import PREVIEWED, Summary, table
from sersplat.data.result import Result
from sersplat.report.answers import answers


def work(job: Job) -> None:
    def show(whole: Result, _: list[Result]) -> None:
        Summary(job.run).add(whole)
        job.preview = table(reversed(deque(answers(whole), PREVIEWED)), whole)

    order, folder = job.run.order, job.folder
    own = folder / "method.sersplat"
    if not order.method and not own.exists():
        sersplat.train(job.space.path(order.library)).save(own)
    sersplat.watch(
        job.space.path(order.samples),
        job.space.path(order.method) if order.method else own,
        folder / "result.csv",
        limits=job.path(order.limits),
        report=folder / "report.html",
        all=order.all,
        laser=order.laser,
        stop=job.stop,
        on_update=show,
        command=job.command,
    )
