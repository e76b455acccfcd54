"""Writing a workbook that is fit to read."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

MEASURED_ROWS = 2000  # that the columns' widths are taken from
NUMBER_WIDTH, MOST_WIDTH = 9, 70
SHADES = {"fail": "#f8d0cb", "inconclusive": "#fdebc3"}


class Sheet(NamedTuple):
    """Cells are text, numbers, booleans or None."""

    name: str
    header: list[str]
    rows: Iterable[Sequence[Any]]


def write_workbook(path: Path, sheets: Iterable[Sheet], scratch: str) -> None:
    """Row by row, through files in `scratch`. Text is never taken for a formula."""
    import xlsxwriter

    book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
    heading = book.add_format({"bold": True, "bottom": 1})
    shades = {word: book.add_format({"bg_color": colour, "bold": True}) for word, colour in SHADES.items()}
    for name, header, given in sheets:
        sheet, rows = book.add_worksheet(name), iter(given)
        sheet.freeze_panes(1, 1)
        sheet.set_landscape()
        sheet.repeat_rows(0)
        first = list(islice(rows, MEASURED_ROWS))
        for place, width in enumerate(_widths([header, *first])):
            sheet.set_column(place, place, width)
        for place, label in enumerate(header):
            sheet.write_string(0, place, label, heading)
        verdict = header.index("verdict") if "verdict" in header else -1
        write = {str: sheet.write_string, bool: sheet.write_boolean, int: sheet.write_number, float: sheet.write_number}
        for number, cells in enumerate(chain(first, rows), start=1):
            for place, cell in enumerate(cells):
                if cell is not None and cell != "":
                    write[type(cell)](number, place, cell, shades.get(cell) if place == verdict else None)
    book.close()


def _widths(rows: list[Sequence[Any]]) -> list[int]:
    """Excel rounds a number to fit its column, and keeps all its digits."""
    widths = [0] * max(map(len, rows))
    for row in rows:
        for place, cell in enumerate(row):
            widths[place] = max(widths[place], len(cell) if isinstance(cell, str) else NUMBER_WIDTH - 2)
    return [min(width + 2, MOST_WIDTH) for width in widths]
