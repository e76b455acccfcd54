"""The report's table of samples by substances, packed in blocks as the samples stream past."""

from collections.abc import Sequence
from html import escape
from typing import Any

from markupsafe import Markup

from sersplat.report.answers import SMALL_LIBRARY, Answer, Finding
from sersplat.report.packing import pack
from sersplat.report.wording import percent, plain

BLOCK = 2000
ONE_PAGE = 600
PAGE = 100
MOST_OTHERS = 12
MOST_BYTES = 7_000_000


def columns_for(answers: Sequence[Answer], substances: int) -> dict[int, str]:
    """The substances that get a column, by place: all of a small library, else those found if they are few."""
    small = substances <= SMALL_LIBRARY
    named = {f.place: f.substance for answer in answers for f in answer.findings if small or f.reported or f.verdict}
    return dict(sorted(named.items())) if len(named) <= SMALL_LIBRARY else {}


def row_html(answer: Answer, columns: dict[int, str], others: bool) -> Markup:
    """Written for each of 100,000 samples, for which a template is too slow. Every text goes through `_text`."""
    placed = {finding.place: finding for finding in answer.findings}
    badge = answer.verdict and f' <span class="verdict {answer.verdict}">{answer.verdict}</span>'
    cells = [_cell(placed[place]) if place in placed else f"<td>{answer.absence}</td>" for place in columns]
    if others:
        rest = [f for f in answer.findings if f.place not in columns and (f.reported or f.doubtful or f.reason)]
        more = f"and {len(rest) - MOST_OTHERS} more" if len(rest) > MOST_OTHERS else ""
        cells.append(f'<td class="others">{"".join(map(_chip, rest[:MOST_OTHERS])) or answer.absence}{more}</td>')
    remarks = _marked(answer.flags if others else answer.own_flags) + _lines(answer.remarks)
    cells += [f'<td class="number">{_text(percent(answer.unexplained))}</td>', f"<td>{remarks}</td>"]
    return Markup(f"<tr><th>{_text(answer.name)}{badge}</th>{''.join(cells)}</tr>")


def _cell(f: Finding) -> str:
    return f'<td class="{f.style}">{_text(f.heading)}{_lines(f.details)}{_marked(f.flags)}</td>'


def _chip(f: Finding) -> str:
    return f'<span class="{f.style}"><b>{_text(f.substance)}</b> {_text(f.heading)}{_lines(f.details)}</span> '


def _lines(texts: list[str]) -> str:
    return "".join([f"<small>{_text(text)}</small>" for text in texts])


def _marked(flags: list[str]) -> str:
    return "".join([f"<mark>{_text(plain(flag))}</mark> " for flag in flags]) if flags else ""


def _text(text: str) -> str:
    return escape(text, quote=False)


class Listing:
    """Every sample, until the blocks fill `MOST_BYTES`. The first block decides the columns.

    Attributes:
        first_page: Rows that are written out in the page, so that it shows the answer without scripts too.
        others: Whether there is a column for the substances without one of their own.
        complete_to: Every sample before this row is listed.
    """

    def __init__(self, substances: int) -> None:
        self.columns: dict[int, str] = {}
        self.others = False
        self.first_page: list[Markup] = []
        self.blocks: list[dict[str, Any]] = []
        self.complete_to = self.listed = self._bytes = 0
        self._substances = substances
        self._waiting: list[Answer] = []
        self._findings = 0

    def add(self, answer: Answer) -> None:
        if self._bytes < MOST_BYTES:
            self._waiting.append(answer)
            self._findings += len(answer.findings)
            self.complete_to = answer.row + 1
            if len(self._waiting) == BLOCK or self._findings > 10 * BLOCK:
                self._flush()

    def finish(self, kept: Sequence[Answer]) -> None:
        """Samples whose fits are `kept` are listed even if they came too late."""
        self._waiting += sorted((a for a in kept if a.row >= self.complete_to), key=lambda answer: answer.row)
        if self._waiting:
            self._flush()

    def _flush(self) -> None:
        answers, self._waiting, self._findings = self._waiting, [], 0
        if not self.blocks:
            self.columns = columns_for(answers, self._substances)
            self.others = len(self.columns) < self._substances
        rows = [row_html(answer, self.columns, self.others) for answer in answers]
        self.first_page = self.first_page or (rows if len(rows) <= ONE_PAGE else rows[:PAGE])
        block = {
            "skipped": [answer.row - answers[0].row - place for place, answer in enumerate(answers)],
            "flagged": [int(bool(answer.flags)) for answer in answers],
            "doubtful": [int(answer.doubtful) for answer in answers],
            "names": [answer.name for answer in answers],
            "words": [
                " ".join([*(f.substance for f in answer.found), *answer.flags, answer.verdict]) for answer in answers
            ],
            "html": rows,
        }
        self.blocks.append({"first": answers[0].row, "packed": pack(block)})
        self.listed += len(answers)
        self._bytes += len(self.blocks[-1]["packed"])
