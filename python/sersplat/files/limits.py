"""Tables of limits."""

import re
from pathlib import Path

from sersplat.data.limits import Limits
from sersplat.errors import InputError
from sersplat.files.folders import AnyPath
from sersplat.files.layout.labels import key_of, split_quantity, split_unit, words
from sersplat.files.layout.named import to_numbers
from sersplat.files.tables import read_cells

_LIMIT = re.compile(r"(upper |max(imum)? )?limits?( value)?|max(imum)?|mrl|spec(ification)?")
_AT_MOST = re.compile(r"^(<=|[<≤]|nmt|max\.?)\s*|\s*\*", re.IGNORECASE)  # a star marks a limit set at the LOQ


def read_limits(path: AnyPath) -> Limits:
    """`substance`, `limit` and `unit`. The unit may also stand in the limit's label or cells."""
    try:
        return _limits(*read_cells(path), Path(path).absolute())
    except InputError as error:
        raise InputError(str(error) if str(error).startswith(str(path)) else f"{path}: {error}") from None


def _limits(columns: dict[str, list[str]], separator: str, source: Path) -> Limits:
    keyed = {key_of(label)[0]: cells for label, cells in reversed(columns.items())}
    labels = [label for label in columns if _LIMIT.fullmatch(words(split_unit(label)[0]))]
    names = keyed.get("substance") or keyed.get("name")
    if not names or len(labels) != 1:
        raise InputError("it needs the columns `substance`, `limit` and `unit`, once each, and a row for each limit")
    numbers, units = [], []
    for name, cell, unit in zip(names, columns[labels[0]], keyed.get("unit", [""] * len(names)), strict=True):
        number, own = split_quantity(_AT_MOST.sub("", cell.strip()))
        if not name.strip() or not number:
            lacking = f"{name!r} has no limit" if name.strip() else f"the limit {cell!r} has no substance"
            raise InputError(f"{lacking}: fill it in, or delete the row")
        numbers.append(number)
        units.append((own or unit or split_unit(labels[0])[1]).strip())
    return Limits([name.strip() for name in names], to_numbers(numbers, labels[0], separator).tolist(), units, source)
