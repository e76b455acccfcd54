"""Building a method, and its validation."""

import sersplat
from sersplat.app.jobs import Job
from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.report import merits
from sersplat.report.validation import save_validation


def work(job: Job) -> None:
    order, space = job.run.order, job.space
    job.announce("Building the method")
    library = Library.read(space.path(order.library)) if order.library else None
    known = (space.path(order.standards), space.path(order.amounts), order.laser) if order.standards else None
    options = {"calibration": {"internal_standard": order.internal_standard}} if order.internal_standard else None
    method = sersplat.train(library, order.plugin.split(), options=options, standards=known and Mixtures.read(*known))
    job.announce("Validating the method")
    validation = method.validate()
    job.announce("Saving the method")
    method.save(path := space.fresh("methods", job.run.title, ".sersplat"))
    inputs = [space.path(key) for key in (order.library, order.standards, order.amounts) if key]
    save_validation(validation, job.folder / "report.html", [*inputs, path], job.command)
    job.run.headline = merits.headline(validation)
    job.run.notes += job.failures
