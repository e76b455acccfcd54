"""Analysing each file of a folder as the instrument saves it."""

import os
import threading
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sersplat.data.backends import FilePath
from sersplat.data.limits import Limits
from sersplat.data.result import Result
from sersplat.errors import InputError, UsageError
from sersplat.files.limits import read_limits
from sersplat.files.tables import output_suffix
from sersplat.pipeline.method import Method
from sersplat.pipeline.verdicts import check_limits
from sersplat.watching.record import Record
from sersplat.watching.watcher import Watcher


def watch(
    folder: FilePath,
    method: Method | FilePath,
    output: FilePath,
    *,
    limits: Limits | FilePath | None = None,
    report: FilePath | None = None,
    all: bool = False,
    laser: float | None = None,
    stop: threading.Event | None = None,
    on_update: Callable[[Result, list[Result]], object] = lambda whole, new: None,
    command: str = "",
) -> None:
    """Keep a table, and a report, of every file that is or comes into `folder`, until `stop` is set.

    The spectra are also kept in a hidden folder beside `output`, so a later call goes on where this one ended.
    A bad file never ends the watch.

    Args:
        limits: Upper limits, or their table, for a verdict on each. The table is read once, at the start.
        all: A row for every substance, found or not.
        laser: The laser line in nm, for axes in nanometres.
        on_update: Called after each writing of the table, with its whole result and that of each new file.
        command: What the report gives as the way to repeat it.
    """
    if not os.path.isdir(folder):  # noqa: PTH112  (Path.is_dir raises where a name is too long)
        raise InputError(f"{folder}: there is no such folder to watch")
    output_suffix(output)
    if report and os.path.realpath(output) == os.path.realpath(report):
        raise UsageError(f"the table and the report are both {report}: give each a file of its own")
    trained = method if isinstance(method, Method) else Method.load(method)
    inputs = list(trained.inputs)
    if limits is not None:
        limits = limits if isinstance(limits, Limits) else read_limits(limits)
        check_limits(limits, trained.substances)
        inputs += filter(None, [limits.source])
    paths = Path(folder), Path(output), Path(report) if report else None
    with closing(Record(paths[1], paths[0], inputs)) as record:
        Watcher(*paths, trained, limits, record, all, laser, command, stop or threading.Event(), on_update).run()
