"""Results as a table in any format. A workbook also gets the samples by substances, and its provenance."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.data.result import Result, joined_flags
from sersplat.files.excel import Sheet
from sersplat.files.tables import write_table
from sersplat.report import wording
from sersplat.report.answers import SMALL_LIBRARY, per_sample

MOST_COLUMNS = 200


def write_results(path: Path, results: Iterable[Result], all: bool, inputs: Sequence[Path], command: str = "") -> None:
    overview = _Overview()

    def tables() -> Iterator[dict[str, Any]]:
        for result in results:
            if path.suffix.lower() == ".xlsx":
                overview.add(result)
            yield result.columns(all)

    def sheets() -> Iterator[Sheet]:
        from sersplat.report.provenance import provenance

        yield overview.sheet()
        made = [table for table in provenance(inputs, command, overview.method) if table.rows]
        yield Sheet("Provenance", made[0].header, [row for t in made for row in [[], t.header, *t.rows]][2:])

    write_table(path, tables(), inputs, sheets())


class _Overview:
    """A row for each sample, and a column for each substance that has a limit or was found anywhere."""

    def __init__(self) -> None:
        self._rows: list[tuple[list[str], dict[int, float | str], str]] = []
        self._places: set[int] = set()

    def add(self, result: Result) -> None:
        if not self._rows:
            self.method, self._limited = result.method, bool(result.verdicts)
            self._labels = [
                f"{name} ({unit})" if unit else name for name, unit in zip(result.substances, result.units, strict=True)
            ]
            self._places |= set(result.verdicts.places.tolist()) - {-1} if result.verdicts else set()
        reported, unsearched = result.reported, result.unsearched
        noted = reported | unsearched | (len(result.substances) <= MOST_COLUMNS)
        noted[:, list(self._places)] = True
        self._places |= set(np.flatnonzero(reported.any(axis=0)).tolist())
        flags = {name: per_sample(mask) for name, mask in result.flags.items()}
        dead = flags.get("no_signal", np.zeros(len(result), bool))
        verdicts = [result.verdicts.overall] if result.verdicts else []

        def cell(row: int, place: int) -> float | str:
            amount, most = result.amount.item(row, place), result.amount_high.item(row, place)
            if reported[row, place]:
                return "found" if np.isnan(amount) else amount
            if dead[row] or unsearched[row, place]:
                return "no signal" if dead[row] else "not looked for"
            return "not found" if np.isnan(most) else f"<{wording.bound(most, '')}"

        for row, texts in enumerate(zip(result.samples, *verdicts, joined_flags(flags, len(result)), strict=True)):
            cells = {place: cell(row, place) for place in np.flatnonzero(noted[row]).tolist()}
            self._rows.append((list(texts), cells, "no signal" if dead[row] else "not found"))

    def sheet(self) -> Sheet:
        every = len(self._labels) <= SMALL_LIBRARY
        places = list(range(len(self._labels))) if every else sorted(self._places)
        shown, rest = places[:MOST_COLUMNS], places[MOST_COLUMNS:]
        header = ["sample", *["verdict"] * self._limited, *(self._labels[place] for place in shown), "flags"]
        header += [f"{len(rest):,} more substances are only on the first sheet"] * bool(rest)
        rows = [
            [*texts[:-1], *(cells.get(place, absence) for place in shown), texts[-1]]
            for texts, cells, absence in self._rows
        ]
        return Sheet("Samples by substances", header, rows)
