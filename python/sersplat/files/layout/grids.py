"""Cells that come from elsewhere than a text file: a worksheet, a Parquet table, an array."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat._core import reading as core
from sersplat.data.spectra import CHUNK_VALUES, Spectra
from sersplat.files.escaping import escape
from sersplat.files.layout.named import named_columns
from sersplat.files.layout.shapes import read_sheet
from sersplat.files.layout.table import Hints, Rows

Grid = Iterable[Sequence[Any]]


def grid_spectra(cells: Grid | NDArray[Any], laser: float | None = None) -> Iterator[Spectra]:
    """The spectra in rows of cells, titles and header included, found as in a text file."""
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "fiu":
        return read_sheet(_Array(cells), Hints(laser))
    lines, mark = [], None
    for row in cells:
        lines.append(_line(row))
        # Real numbers are spelled with points. Only a sheet of numbers stored as text can have another mark.
        mark = mark or ("." if any(isinstance(cell, float) and cell % 1 > 0 for cell in row) else None)
    return read_sheet(core.Sheet.of_tabbed("\n".join([*lines, ""]), mark), Hints(laser))


def grid_columns(cells: Grid) -> dict[str, list[str]]:
    return named_columns([(number, [_text(cell) for cell in row]) for number, row in enumerate(cells, 1)])


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        text = str(cell).removesuffix(".0")
        return "" if text == "nan" else text
    return "" if cell is None else str(cell).strip()


def _line(row: Sequence[Any]) -> str:
    """Text is escaped, since a text table's reader takes off an apostrophe that guards a formula."""
    texts = ((escape(cell) if cell.startswith("'") else cell) if isinstance(cell, str) else cell for cell in row)
    return "\t".join(
        '"' + cell.strip().replace('"', '""') + '"' if isinstance(cell, str) else _text(cell) for cell in texts
    )


class _Array:
    """An array of numbers as a sheet."""

    separator, mark = "\t", "."

    def __init__(self, values: NDArray[Any]) -> None:
        self.values = values
        # Half a chunk, as the rows are copied in double precision on their way.
        self.rows = CHUNK_VALUES // 2 // max(values.shape[1], 1) + 4
        # A row with an empty corner is a header.
        self.start = int(values.size > 0 and bool(np.isnan(values[0, 0])))

    def head(self, count: int) -> list[str]:
        return [_line(row) for row in self.values[:count].tolist()]

    def foot(self) -> list[str]:
        return []

    def glance(self) -> tuple[NDArray[np.float64], NDArray[np.uintp]]:
        top = self.values[self.start : self.start + self.rows].astype(np.float64)
        return np.where(np.isfinite(top), top, np.nan), np.zeros(top.shape[1], dtype=np.uintp)

    def next_rows(self, is_text: Sequence[bool], across: bool) -> Rows | None:
        rows, text = self.values[self.start : self.start + self.rows, : len(is_text)], np.array(is_text)
        self.start += self.rows
        once = np.ones(len(rows), dtype=np.intp)
        texts = [([_text(cell) for cell in column], once) for column in rows[:, text].T.tolist()]
        return (rows[:, ~text].astype(np.float64), texts) if len(rows) else None
