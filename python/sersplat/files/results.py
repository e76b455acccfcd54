"""A result back from its table."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.limits import FAIL, OUTCOMES, PASS, REASONS, Limits, Verdicts
from sersplat.data.result import COLUMNS, DETAILS, FIGURES, NOTES, VERDICT_COLUMNS, Result
from sersplat.errors import InputError
from sersplat.files.bulk_tables import Coded, read_bulk
from sersplat.files.table_writers import spelled
from sersplat.files.tables import TEXT_COLUMNS, column_key, read_table, typed

TEXTS = (*TEXT_COLUMNS, *NOTES, "quantifier", "verdict", "limit_unit", "verdict_reason")
NUMBERS = (*FIGURES, "unexplained", *DETAILS, "limit")
OWN = (*COLUMNS, *NOTES, *DETAILS, "quantifier", *VERDICT_COLUMNS)


def read_result(path: str | PathLike[str]) -> Result:
    table = _Table(Path(path))
    given, samples, substances = set(table.columns), table.samples, table.substances
    flags = table.text("flags")
    raised = {flag for cell in flags.labels for flag in cell.split(";") if flag}
    figures: dict[str, Any] = {key: table.grid(table.numbers(key), np.nan) for key in FIGURES}
    return Result(
        samples=samples,
        substances=substances,
        present=table.grid(table.text("present").mapped(lambda cell: cell.lower() in ("true", "1"), bool), False),
        units=table.by_substance("unit"),
        quantifiers=table.by_substance("quantifier") if "quantifier" in given else None,
        unexplained=table.numbers("unexplained")[table.first],
        flags={flag: table.placed(_holding(flags, flag), False) for flag in sorted(raised)},
        notes={key: table.note(key) for key in (*NOTES, *DETAILS) if key in given},
        verdicts=_verdicts(table) if "verdict" in given else None,
        metadata={key: table.metadata(key) for key in table.columns if key not in OWN},
        **figures,
    )


class _Table:
    """Rows of samples and substances. Each column can be taken once, and is then let go."""

    def __init__(self, path: Path) -> None:
        self.path, self.columns = path, dict[str, Any]()
        for label, column in (read_bulk(path, NUMBERS.__contains__) or read_table(path, TEXTS)).items():
            key = column_key(label)
            self.columns[key if key in OWN and key not in self.columns else label] = column
        if missing := [key for key in ("sample", "substance", "present") if key not in self.columns]:
            raise InputError(f"{path}: no column {missing[0]!r}: give a table that `sersplat analyze --output` wrote")
        self.samples, self.rows = self.text("sample")
        if not self.samples:
            raise InputError(f"{path}: it has no rows: analyse the samples again")
        named = self.text("substance")
        self.substances = list(filter(None, named.labels))
        places = {name: place for place, name in enumerate(self.substances)}
        self.places = named.mapped(lambda name: places.get(name, -1), np.int32)
        self.first = np.flatnonzero(np.diff(np.maximum.accumulate(self.rows), prepend=-1))

    def text(self, key: str) -> Coded:
        column = self.columns.pop(key, None)
        if column is None:
            return Coded([""], np.zeros(len(self.rows), np.int32))
        return column if isinstance(column, Coded) else Coded.of(map(spelled, column.tolist()))

    def numbers(self, key: str) -> NDArray[np.float64]:
        if isinstance(column := self.columns.get(key), np.ndarray) and column.dtype.kind == "f":
            return self.columns.pop(key)
        try:
            return self.text(key).mapped(lambda cell: float(cell or "nan"), float)
        except ValueError as error:
            raise InputError(f"{self.path}: the column {key!r} must hold numbers ({error})") from None

    def grid(self, values: NDArray[Any], empty: Any) -> NDArray[Any]:
        """Samples by substances. A last column takes the rows that name no substance, and is cut off."""
        cells = np.full((len(self.samples), len(self.substances) + 1), empty, dtype=values.dtype)
        cells[self.rows, self.places] = values
        return cells[:, :-1]

    def placed(self, values: NDArray[Any], empty: Any) -> NDArray[Any]:
        """By sample where all of each sample's rows agree, else by sample and substance."""
        alike = np.array_equal(values, values[self.first][self.rows], equal_nan=values.dtype.kind == "f")
        return values[self.first] if alike else self.grid(values, empty)

    def note(self, key: str) -> NDArray[Any]:
        if key in DETAILS:
            return self.placed(self.numbers(key), np.nan)
        labels, codes = self.text(key)
        return np.array([*labels, ""], dtype=object)[self.placed(codes, -1)]

    def by_substance(self, key: str) -> list[str]:
        column, codes = self.text(key), np.full(len(self.substances) + 1, -1)
        stated = column.mapped(bool, bool)
        codes[self.places[stated]] = column.codes[stated]
        return [column.labels[code] if code >= 0 else "" for code in codes[:-1].tolist()]

    def metadata(self, key: str) -> NDArray[Any]:
        column = self.columns[key]
        return typed(column.at(self.first).tolist()) if isinstance(column, Coded) else column[self.first]


def _holding(flags: Coded, flag: str) -> NDArray[np.bool_]:
    return flags.mapped(lambda cell: flag in cell.split(";"), bool)


def _verdicts(table: _Table) -> Verdicts | None:
    words, reasons = table.text("verdict"), table.text("verdict_reason")
    if not len(judged := np.flatnonzero(words.mapped(bool, bool) & (table.places >= 0))):
        return None
    places, first = np.unique(table.places[judged], return_index=True)
    values, units = table.numbers("limit")[judged[first]], table.text("limit_unit").at(judged[first])
    limits = Limits([table.substances[place] for place in places], values.tolist(), units.tolist())
    codes, unknown = (
        {text: code for code, text in enumerate([PASS, FAIL, *REASONS.values()])},
        OUTCOMES.index("uncalibrated"),
    )
    decided = words.mapped(lambda word: codes.get(word, -1), np.int8)
    outcomes = np.where(decided < 0, reasons.mapped(lambda reason: codes.get(reason, unknown), np.int8), decided)
    return Verdicts(limits, places.astype(np.intp), table.grid(outcomes, unknown)[:, places])
