"""The verdicts of a run: their counts, and the rows of one printed page."""

from typing import NamedTuple

import numpy as np

from sersplat.data.limits import PASS, VERDICTS, Verdicts
from sersplat.data.result import Result
from sersplat.data.units import unit_factor
from sersplat.report import wording
from sersplat.report.wording import Table, counted, plain

MOST_ROWS = 20
MOST_COLUMNS = 4
MOST_LIMITS = 6
LONGEST_NAME = 36
RULE = (
    "A sample passes a limit if the whole 95% interval of its amount lies at or under it, and fails if the whole "
    "interval lies above. Otherwise, or if the measurement cannot be relied on, it is inconclusive."
)


class Cell(NamedTuple):
    substance: str
    verdict: str
    amount: str
    reason: str


class Row(NamedTuple):
    name: str
    verdict: str
    cells: list[Cell]
    flags: list[str]

    @property
    def objections(self) -> list[Cell]:
        """Failures first."""
        return sorted((c for c in self.cells if c.verdict != PASS), key=lambda cell: -VERDICTS.index(cell.verdict))


class Certificate:
    """Add each chunk of one analysis. It stays false if there are no limits.

    Attributes:
        samples: How many have each of `VERDICTS` as their worst.
    """

    def __init__(self) -> None:
        self.samples = np.zeros(len(VERDICTS), dtype=np.int64)
        self._first: list[list[tuple[int, Row]]] = [[] for _ in VERDICTS]

    def __bool__(self) -> bool:
        return bool(self.samples.any())

    def add(self, result: Result) -> None:
        if not (verdicts := result.verdicts):
            return
        if not self:
            self.limits, self._counts = verdicts.limits, np.zeros((len(VERDICTS), len(verdicts.limits)), dtype=np.int64)
        ranks, before = verdicts.ranks, int(self.samples.sum())
        for rank, first in enumerate(self._first):
            rows = np.flatnonzero(ranks.max(axis=1) == rank)
            first += [(before + row, _row(result, verdicts, row)) for row in rows[: MOST_ROWS - len(first)].tolist()]
            self.samples[rank] += len(rows)
            self._counts[rank] += (ranks == rank).sum(axis=0)

    def headline(self) -> str:
        passed, open_, failed = self.samples.tolist()
        if (total := passed + open_ + failed) == 1:
            return "The sample passes" if passed else "The sample fails" if failed else "The sample is inconclusive"
        said = [f"{count:,} {word}" for count, word in zip((passed, open_, failed), VERDICTS, strict=True) if count]
        return f"{counted(total, 'sample')}: {', '.join(said[::-1])}"

    @property
    def columns(self) -> list[tuple[str, str]]:
        """Each substance with its limit, if they are few enough for a column each."""
        return [self._limit(k) for k in range(len(self.limits))] if len(self.limits) <= MOST_COLUMNS else []

    @property
    def rows(self) -> list[Row]:
        """All in their order if they fit beside the `limit_table`, and else the worst."""
        room = MOST_ROWS if self.columns and self.samples.sum() <= MOST_ROWS else MOST_ROWS - MOST_LIMITS - 2
        worst = [entry for first in reversed(self._first) for entry in first]
        return [row for _, row in (sorted(worst) if self.samples.sum() <= room else worst[:room])]

    def limit_table(self, most: int = MOST_LIMITS) -> Table:
        order = np.lexsort(-self._counts[1:]).tolist()
        rows = [[*self._limit(k), *(f"{count:,}" for count in self._counts[::-1, k])] for k in order[:most]]
        rest = [plain(self.limits.substances[k], LONGEST_NAME) for k in order[most:]]
        note = f"Also judged, with no more failures than these: {wording.listed(rest, 8)}." if rest else ""
        return Table("", ["substance", "limit", *VERDICTS[::-1]], rows, VERDICTS, note)

    def _limit(self, column: int) -> tuple[str, str]:
        limits = self.limits
        return plain(limits.substances[column], LONGEST_NAME), wording.stated(
            limits.values[column], limits.units[column]
        )


def _row(result: Result, verdicts: Verdicts, row: int) -> Row:
    own = Verdicts(verdicts.limits, verdicts.places, verdicts.outcomes[row : row + 1])
    cells = [
        Cell(plain(name, LONGEST_NAME), word, _amount(result, row, place, unit), reason)
        for name, unit, place, word, reason in zip(
            own.limits.substances, own.limits.units, own.places, own.words[0], own.reasons[0], strict=True
        )
    ]
    foreign = ["unknown"] if "unknown" in result.flags and result.flags["unknown"][row].any() else []
    return Row(plain(result.samples[row], LONGEST_NAME), own.overall[0], cells, foreign)


def _amount(result: Result, row: int, place: int, unit: str) -> str:
    """In the limit's unit, so that the two can be compared at a glance."""
    if place < 0:
        return ""
    if np.isnan(result.amount[row, place]):
        return "found" * result.present.item(row, place)
    factor = unit_factor(result.units[place], unit) or np.nan
    amount, low, high = (factor * v[row, place] for v in (result.amount, result.amount_low, result.amount_high))
    if result.present[row, place] or low > 0:
        return f"{wording.number(amount)} ({wording.span(low, high)})"
    return f"<{wording.bound(high, '')}"
