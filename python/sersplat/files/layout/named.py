"""Tables that hold no spectra, as named columns of text."""

from collections import Counter
from collections.abc import Sequence
from os import PathLike

import numpy as np
from numpy.typing import NDArray

from sersplat._core import reading as core
from sersplat.errors import InputError
from sersplat.files.escaping import unescape
from sersplat.files.layout.labels import is_blank, key_of, trimmed, unescaped

Records = Sequence[tuple[int, list[str]]]
"""Each line's number and cells."""

MAX_TITLES = 200


def read_columns(path: str | PathLike[str]) -> dict[str, list[str]]:
    """Any delimited text, less the titles above its header and the notes below its rows."""
    columns = named_columns(core.records(path, separator_of(path), None))
    return {unescape(label): unescaped(cells) for label, cells in columns.items()}


def separator_of(path: str | PathLike[str]) -> str:
    """The one that gives a header its `sample`, and then the most lines the same number of cells."""

    def fit(separator: str) -> tuple[bool, int]:
        rows = [cells for _, cells in core.records(path, separator, 2 * MAX_TITLES) if len(cells) > 1]
        agreeing = max(Counter(map(len, rows)).values(), default=0)
        return any(_names_samples(cells) for cells in rows), agreeing if separator != " " else min(agreeing, 1)

    return max("\t;,| ", key=fit)


def named_columns(records: Records) -> dict[str, list[str]]:
    records = [(number, cells) for number, cells in records if any(cells)]
    if not records:
        raise InputError("it is empty")
    top = [cells for _, cells in records[:MAX_TITLES]]
    widest = max(map(_filled, top))
    # A note such as `Sample: river water` is narrower than the header.
    wide = [place for place, cells in enumerate(top) if _filled(cells) + 1 >= widest or 2 * _filled(cells) > widest + 2]
    named = [place for place in wide if _names_samples(top[place]) and _filled(top[place]) >= min(widest, 2)]
    start = max(named or wide, key=lambda place: _filled(top[place]))
    labels = [top[start][0].lstrip("# "), *top[start][1:]]
    width = max(len(trimmed(labels)), 1)
    rows = []
    for number, cells in records[start + 1 :]:
        if len(cells) < width or any(cells[width:]):
            if _filled(cells) == 1 or cells[0].startswith("#"):
                continue
            raise InputError(
                f"line {number} has {len(cells)} cells under a header of {width}: complete or delete that line, "
                "and put quotes around any cell that holds the separator"
            )
        del cells[width:]
        if cells != labels[:width] and "".join(cells).strip("-=_:+ "):
            rows.append(cells)
    columns: dict[str, list[str]] = {}
    for label, *cells in zip(labels[:width], *rows, strict=True):
        if is_blank(label) and (columns or not any(cells)):
            continue
        if label in columns:
            raise InputError(f"two columns are called {label!r}: rename or delete one")
        columns["" if is_blank(label) else label] = cells
    return columns


def to_numbers(cells: Sequence[str], name: str, separator: str = ",") -> NDArray[np.float64]:
    """With NaN for empty cells. `name` is the column's, for the message."""
    values, is_text = core.numbers(cells, separator, None)
    if is_text.any():
        raise InputError(f"the column {name!r} holds {cells[int(is_text.argmax())]!r}, which is no number: correct it")
    return values


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def _names_samples(cells: list[str]) -> bool:
    return any(key_of(cell)[0] == "sample" for cell in cells if len(cell) < 20)
