"""Where the results of `analyze` go."""

import os
import shlex
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from sersplat.cli.interrupt import interruptible
from sersplat.cli.messages import say
from sersplat.data.result import Result
from sersplat.errors import InputError, UsageError
from sersplat.events import Unreadable, listening, progress, warnings_overheard
from sersplat.report.certificate import Certificate
from sersplat.report.tally import Tally
from sersplat.report.wording import by_gravity, counted


def deliver(
    results: Iterable[Result],
    output: Path | None,
    report: Path | None,
    all: bool,
    inputs: Sequence[Path],
) -> None:
    """Pass each chunk to the terminal or the file, and to the report. Both paths are checked before the first."""
    if not report:
        _tabulate(results, output, all, inputs)
        return
    check_apart(output, report)
    from sersplat.report.analysis import Report

    page = Report(report, inputs, command_line())
    failures: list[Unreadable] = []
    with warnings_overheard() as said, listening(failures.append, Unreadable, onward=True):
        _tabulate(_passed_to(page.add, results), output, all, inputs)
    # Last, so that the table is safe whatever becomes of the report.
    page.write([failure.message for failure in failures], list(said))
    say("note", f"wrote the report to {report}")


def check_apart(output: Path | None, report: Path) -> None:
    if output and os.path.realpath(output) == os.path.realpath(report):
        raise UsageError(f"--output and --report both name {report}: give each a file of its own")


def command_line() -> str:
    return shlex.join(["sersplat", *sys.argv[1:]])


def _tabulate(results: Iterable[Result], output: Path | None, all: bool, inputs: Sequence[Path]) -> None:
    # Closed on the way out, so that an error or a Ctrl-C takes the bar down and gives the cursor back.
    with interruptible() as check, closing(_with_progress(results, check)) as chunks:
        if output:
            _write(chunks, output, all, inputs)
        else:
            from sersplat.cli.display import show_results

            show_results(chunks, all)


def _write(chunks: Iterable[Result], output: Path, all: bool, inputs: Sequence[Path]) -> None:
    from sersplat.report.workbook import write_results

    tally, certificate = Tally(), Certificate()
    write_results(output, _passed_to(certificate.add, _passed_to(tally.add, chunks)), all, inputs, command_line())
    if certificate:
        say("note", certificate.headline())
    if tally.learnt and (count := len(tally.learnt.components)):
        say("note", f"recovered {counted(count, 'component')} from the run: --report shows their spectra")
    flags = ", ".join(f"{tally.flags[flag]:,} {flag}" for flag in by_gravity(tally.flags))
    say("note", f"wrote {counted(tally.samples, 'sample')} to {output}" + (f" (flags: {flags})" if flags else ""))


def _with_progress(results: Iterable[Result], check: Callable[[], None]) -> Generator[Result, None, None]:
    chunks = iter(results)
    # Training has its own bars, and is over when the first chunk comes.
    if not (first := list(islice(chunks, 1))):
        raise InputError("there are no spectra to analyse")
    with progress("Analysing") as advance:
        for result in chain(first, chunks):
            check()
            advance(len(result))
            yield result
    check()


def _passed_to(take: Callable[[Result], None], chunks: Iterable[Result]) -> Iterator[Result]:
    for result in chunks:
        take(result)
        yield result
