"""The text of single cells."""

import re

# A spreadsheet runs a cell that starts like this. Apostrophes in front count too, so that unescaping is exact.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def escape(text: str) -> str:
    """The cell to write to a CSV file so that a spreadsheet shows it as text."""
    return f"'{text}" if _FORMULA.match(text) else text


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
