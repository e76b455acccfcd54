"""The report's table of samples by substances, packed in blocks as the samples stream past."""

from collections.abc import Sequence
from typing import Any

from markupsafe import Markup

from sersplat.report import page
from sersplat.report.answers import SMALL_LIBRARY, Answer
from sersplat.report.packing import pack

BLOCK = 2000
ONE_PAGE = 600
PAGE = 100
MOST_BYTES = 7_000_000


def columns_for(answers: Sequence[Answer], substances: int) -> dict[int, str]:
    """The substances that get a column, by place: all of a small library, else those found if they are few."""
    small = substances <= SMALL_LIBRARY
    named = {f.place: f.substance for answer in answers for f in answer.findings if small or f.reported or f.verdict}
    return dict(sorted(named.items())) if len(named) <= SMALL_LIBRARY else {}


def row_html(answer: Answer, columns: dict[int, str], others: bool) -> Markup:
    placed = {finding.place: finding for finding in answer.findings}
    rest = (
        [f for f in answer.findings if f.place not in columns and (f.reported or f.doubtful or f.reason)]
        if others
        else None
    )
    return page.parts().row(answer, [placed.get(place) for place in columns], rest)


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
