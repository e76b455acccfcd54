"""The cells of a table in each output format, column by column."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sersplat.errors import InputError
from sersplat.files.layout import grid_columns, read_columns
from sersplat.files.layout.named import separator_of

Cells = dict[str, list[Any]]

MAX_SHEET_CELLS = 30_000_000


def read_csv(path: Path) -> Cells:
    columns = read_columns(path)
    # A spreadsheet that saves the table again may use semicolons and decimal commas.
    for name, cells in columns.items() if separator_of(path) == ";" else ():
        if all(re.fullmatch(r"(-?\d+(,\d+)?([eE][-+]?\d+)?)?", cell) for cell in cells):
            columns[name] = [cell.replace(",", ".") for cell in cells]
    return columns


def read_json(path: Path) -> Cells:
    rows = json.loads(path.read_bytes())
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise ValueError("it is not a list of rows")
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)}


def read_parquet(path: Path) -> Cells:
    import pyarrow.parquet as pq

    with path.open("rb") as file:
        return pq.ParquetFile(file).read().to_pydict()


def read_excel(path: Path) -> Cells:
    return grid_columns(next((rows for _, rows in sheets(path)), []))


def sheets(path: Path) -> Iterator[tuple[str, Iterator[list[Any]]]]:
    """The name and the rows of each visible worksheet that is not empty."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    # From an open file the library goes by the content, so a workbook with the wrong ending reads too.
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                if sheet.height * sheet.width > MAX_SHEET_CELLS:
                    raise InputError(
                        f"sheet {about.name!r} spans {sheet.height:,} × {sheet.width:,} cells, past the limit of "
                        f"{MAX_SHEET_CELLS:,}: delete any stray far cell, or save it as .csv"
                    )
                if sheet.height:
                    yield about.name, sheet.iter_rows()
