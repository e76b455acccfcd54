"""Tables of cells to spectra, by their shape."""

import csv
from pathlib import Path

from sersplat.errors import InputError
from sersplat.files.layout.cells import unescape


class NoSpectraError(InputError):
    """The file holds nothing like a table of spectra."""


def read_columns(path: Path) -> dict[str, list[str]]:
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return {name: [unescape(cell) for cell in cells] for name, *cells in zip(*csv.reader(file), strict=True)}
