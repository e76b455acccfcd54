"""Tables for the terminal."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from sersplat.files.escaping import printable
from sersplat.report import wording
from sersplat.report.wording import Table

if TYPE_CHECKING:
    from sersplat.data.discovery import Discovery
    from sersplat.data.result import Result
    from sersplat.data.validation import Validation
    from sersplat.evaluation import Evaluation
    from sersplat.report.answers import Answer, Finding
    from sersplat.report.certificate import Certificate
    from sersplat.report.tally import Tally

MOST_SAMPLES = 60
MOST_ROWS = 2500
MOST_LISTED = 30
MOST_NOTABLE = 8
ENDLESS = 10_000
VERDICT_STYLES = {"fail": "bold red", "inconclusive": "yellow"}
STYLES = {"flags": "red", "flag": "red", "wrong": "red"}


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Every cell is shown as the text that it is."""
    _show(Table("", list(header), [list(row) for row in rows]))


def show_tables(tables: Iterable[Table]) -> None:
    for table in tables:
        _show(table, grouped=table.header[0] == "sample")


def show_results(results: Iterable[Result], all: bool) -> None:
    """A table of a few samples, or a summary of many. Nothing is printed until the last has come."""
    from sersplat.report.answers import answers
    from sersplat.report.certificate import Certificate
    from sersplat.report.tally import Tally

    tally, first, notable, rows = Tally(), list["Answer"](), list["Answer"](), 0
    certificate = Certificate()
    for result in results:
        before = tally.flagged + tally.doubtful
        tally.add(result)
        certificate.add(result)
        if tally.samples <= MOST_SAMPLES and rows <= MOST_ROWS:
            rows += result.present.size if all else int(result.present.sum())
            first += answers(result, all=all) if rows <= MOST_ROWS else ()
        if len(notable) < MOST_NOTABLE and tally.flagged + tally.doubtful > before:
            notable += (answer for answer in answers(result) if answer.flags or answer.doubtful)
            del notable[MOST_NOTABLE:]
    if not tally.samples:
        return
    _show_headline(tally)
    if len(first) == tally.samples:
        _show_answers("", first, all)
    else:
        _show(tally.substance_table(MOST_LISTED)._replace(title=""))
        _show_answers("The first samples that are flagged or uncertain", notable, all=False)
    show_learnt(tally.learnt)
    _show(tally.flag_table())
    if certificate:
        _show_verdicts(certificate)
    if len(first) < tally.samples:
        _say("\nThis is a summary: --output FILE.csv writes a row for every sample.")


def show_learnt(found: Discovery | None, always: bool = False) -> None:
    """Unless `always`, only if it changed the analysis."""
    from sersplat.report import learnt

    if found and (always or found.components or found.correction):
        if always:
            _say(learnt.headline(found), "bold")
        _show(learnt.component_table(found))
        _say("\n" + " ".join(learnt.remarks(found)))


def show_evaluation(evaluation: Evaluation) -> None:
    from sersplat.report import scores

    def show(*tables: Callable[[Evaluation, int], Table]) -> None:
        for table in tables:
            if (made := table(evaluation, MOST_LISTED)).rows:
                _show(made)

    if headline := scores.amount_headline(evaluation):
        _say(headline, "bold")
        show(scores.amount_table, scores.verdict_table)
        _say("")
    _say(scores.headline(evaluation), "bold")
    show(scores.substance_table, scores.class_table, scores.mistake_table)
    if calibration := scores.calibration(evaluation):
        _say(f"\n{calibration}")


def show_validation(validation: Validation) -> None:
    from sersplat.report import merits

    _say(merits.headline(validation), "bold")
    _show(merits.summary_table(validation, MOST_LISTED))
    for caution in merits.cautions(validation)[len(validation.suspects) :]:  # training has warned of those
        _say(caution)


def show_beside_truth(result: Result, evaluation: Evaluation) -> None:
    """Each substance that was found or is there."""
    from sersplat.report import scores
    from sersplat.report.answers import answers
    from sersplat.report.tally import Tally

    rows = []
    for answer, true in zip(answers(result, all=True), evaluation.true_amount, strict=True):
        shown = sorted((f for f in answer.findings if f.present or true[f.place] > 0), key=lambda f: f.place)
        rows += [
            [
                answer.name,
                f.substance,
                wording.chance(f.probability),
                f.quantity if f.present else "",
                wording.quantity(true[f.place], f.unit) if true[f.place] > 0 else "none",
                "missed" if not f.present else "" if true[f.place] > 0 else "false call",
                _flags(answer, f),
            ]
            for f in shown
        ] or [[answer.name, "(nothing)", "", "", "nothing", "", _flags(answer, None)]]
    tally = Tally()
    tally.add(result)
    _show_headline(tally)
    header = ["sample", "substance", "probability", "amount (95% interval)", "truth", "wrong", "flags"]
    _show(Table("", header, rows, ("probability",)), grouped=True)
    _show(tally.flag_table())
    _say(f"\n{scores.headline(evaluation)}", "bold")


def show_simulated(simulated: int, samples: int) -> None:
    if notice := wording.simulation_notice(simulated, samples):
        _say(notice, "magenta")


def _show_headline(tally: Tally) -> None:
    show_simulated(tally.simulated, tally.samples)
    _say(tally.headline(), "bold")
    _say(tally.cautions())


def _show_verdicts(certificate: Certificate) -> None:
    """Last, so that they stay on the screen."""
    _say(f"\n{certificate.headline()}", "bold")
    _show(certificate.limit_table(MOST_LISTED))
    objections = [
        [row.name, cell.substance, cell.amount, cell.verdict + (cell.reason and f": {cell.reason}")]
        for row in certificate.rows
        for cell in row.objections[:MOST_NOTABLE]
    ]
    more = int(certificate.samples[1:].sum()) - sum(bool(row.objections) for row in certificate.rows)
    note = f"{wording.counted(more, 'more sample')} did not pass." if more else ""
    _show(
        Table("Not passed", ["sample", "substance", "amount, in the limit's unit", "verdict"], objections, note=note),
        True,
    )


def _show_answers(title: str, shown: Sequence[Answer], all: bool) -> None:
    rows = []
    for answer in shown:
        rows += [
            [
                answer.name,
                f.substance,
                ("yes" if f.present else "" if f.unsearched else "no") if all or answer.verdict else "",
                "" if f.unsearched else wording.chance(f.probability),
                wording.percent(f.share) if f.present else "",
                f.quantity,
                f.verdict,
                _flags(answer, f),
            ]
            for f in answer.findings
            if all or f.reported or f.verdict
        ] or [[answer.name, "(nothing)", "", "", "", "", "", _flags(answer, None)]]
    header = ["sample", "substance", "found", "probability", "share", "amount (95% interval)", "verdict", "flags"]
    _show(Table(title, header, rows, ("probability", "share")), grouped=True)
    remarks = [[answer.name, remark] for answer in shown for remark in _remarks(answer)]
    _show(Table("", ["sample", "remarks"], remarks), grouped=True)


def _flags(answer: Answer, finding: Finding | None) -> str:
    return wording.plain(" ".join(answer.flags if finding is None else [*answer.own_flags, *finding.flags]))


def _remarks(answer: Answer) -> Iterator[str]:
    from sersplat.report.answers import NOTABLE_UNEXPLAINED

    large = answer.unexplained >= NOTABLE_UNEXPLAINED or answer.leftover_bands or "unknown" in answer.flags
    if large and (share := wording.percent(answer.unexplained)):
        yield f"{share} unexplained"
    yield from answer.remarks
    if possible := [f"{f.substance} ({wording.chance(f.probability)})" for f in answer.possible]:
        yield f"not found, but possible: {wording.listed(possible, 5)}"
    if unsearched := [f.substance for f in answer.findings if f.unsearched]:
        yield f"not looked for, being out of range: {wording.listed(unsearched, 5)}"
    others = [f for f in answer.findings if f.flags and not (f.reported or f.unsearched or f.verdict)]
    if flagged := [f"{f.substance} ({' '.join(f.flags)})" for f in others]:
        yield f"not found, and flagged: {wording.listed(flagged, 5)}"


def _show(table: Table, grouped: bool = False) -> None:
    """Without its empty columns. On a terminal, `grouped` rows name their sample once and long cells fold."""
    console = _console()
    if table.rows:
        filled = [i for i in range(len(table.header)) if any(row[i] for row in table.rows)]
        drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name in (table.header[i] for i in filled):
            numeric = name in table.numeric
            drawn.add_column(
                Text(name), justify="right" if numeric else "left", overflow="fold", style=STYLES.get(name)
            )
        for above, row in zip([None, *table.rows], table.rows, strict=False):
            repeated = grouped and console.is_terminal and above and above[0] == row[0]
            cells = [Text("" if repeated and i == 0 else printable(row[i])) for i in filled]
            if "verdict" in (names := [table.header[i] for i in filled]):
                cell = cells[names.index("verdict")]
                cell.style = VERDICT_STYLES.get(cell.plain.partition(":")[0], "")
            drawn.add_row(*cells)
        _say(f"\n{table.title}" if table.title else "", "bold")
        for line in console.render_lines(drawn, pad=False):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()
            console.print(text, soft_wrap=True)
    if table.note:
        _say(table.note)


def _say(text: str, style: str = "") -> None:
    _console().print(Text(text, style))


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """After `| head` the work goes on unseen, since a report may still be due."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _console() -> Console:
    """In a pipe, each row is one whole line however long, so that `grep` finds it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    return _Console(width=None if sys.stdout.isatty() else ENDLESS)
