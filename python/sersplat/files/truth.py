"""Tables of what samples are known to hold."""

import re
from pathlib import Path

import numpy as np

from sersplat._core import reading as core
from sersplat.data.library import name_key
from sersplat.data.mixtures import Truth
from sersplat.data.units import unit_factor
from sersplat.errors import InputError
from sersplat.events import warn
from sersplat.files.bulk_tables import Coded, read_bulk
from sersplat.files.folders import AnyPath
from sersplat.files.layout.labels import are_words, is_blank, is_total, key_of, split_quantity, split_unit
from sersplat.files.tables import read_cells

Columns = dict[str, list[str]]

_ANSWERS = dict.fromkeys(["true", "yes", "y", "present", "x", "+", "wahr", "vrai"], "1")
_ANSWERS |= dict.fromkeys(["false", "no", "n", "absent", "n.d.", "nd", "", "-", "–", "falsch", "faux"], "0")
# Brackets in a name, as in iron(III) or poly(styrene), are no unit.
_UNIT = re.compile(
    r"[mµμunpf]?M|pp[mbt]v?|(wt|vol|mol|w/w|v/v|w/v)?\.? ?%( ?(w/w|v/v|w/v))?|([mµμunpk]?(mol|g|[lL])|[wv])(/| per )\w+"
    r"|[mµμunpk]?(mol|g) ?[a-zA-Zµμ]+(-1|⁻¹)|[mµμunp]?(mol|g)|\w* ?fraction|CFU.*"
)


def read_truth(path: AnyPath) -> Truth:
    """`sample`, then a column for each substance with its amount, or with whether it is present.

    An empty cell is none of the substance. The unit may stand in a column `unit`, the labels or the cells.
    """
    try:
        return _bulk_truth(Path(path)) or _truth(*read_cells(path))
    except InputError as error:
        raise InputError(str(error) if str(error).startswith(str(path)) else f"{path}: {error}") from None


def _bulk_truth(path: Path) -> Truth | None:
    """A large table that holds nothing but names and plain amounts in one unit. None for any other."""
    columns = read_bulk(path, lambda label: label != "sample") or {}
    samples, labels = columns.pop("sample", None), [_substance(label.strip()) for label in columns]
    if not isinstance(samples, Coded) or len(samples.labels) < len(samples.codes) or len({u for _, u in labels}) != 1:
        return None
    amounts = np.nan_to_num(np.column_stack([*map(np.asarray, columns.values())]), copy=False, posinf=-1)
    if amounts.min() < 0 or any(is_blank(label) or key_of(label)[0] or _is_remarks(label, []) for label in columns):
        return None
    _check_distinct([name_key(name) for name, _ in labels], "substance")
    return Truth(samples.labels, [name for name, _ in labels], amounts, labels[0][1].replace("μ", "µ"))


def _truth(columns: Columns, separator: str) -> Truth:
    columns = dict(columns)
    samples = _take(columns, "sample", "name") or columns.pop("", None)
    if not samples:
        raise InputError("it needs a column `sample`, a column for each substance, and a row for each sample")
    columns.pop("", None)
    units = _take(columns, "unit") or [""] * len(samples)
    if any(key_of(label)[0] == "substance" for label in columns):
        samples, columns = _widened(samples, columns, units)
        units = [""] * len(samples)
    below = dict.fromkeys(columns, "")
    if samples[0] == "" and all(_UNIT.fullmatch(cells[0].strip("()[]")) or not cells[0] for cells in columns.values()):
        below = {label: cells[0].strip("()[]") for label, cells in columns.items()}
        samples, units, columns = samples[1:], units[1:], {label: cells[1:] for label, cells in columns.items()}
    columns = {label: cells for label, cells in columns.items() if not _is_remarks(label, cells)}
    if not columns or not samples:
        raise InputError("it needs a column of amounts for each substance, and a row for each sample")
    labels = [(name, unit or below[label]) for label in columns for name, unit in [_substance(label)]]
    substances = [name for name, _ in labels]
    if len(samples) > 2 and is_total(samples[-1]):
        samples, columns = samples[:-1], {label: cells[:-1] for label, cells in columns.items()}
    _check_distinct(samples, "sample")
    _check_distinct([name_key(name) for name in substances], "substance")

    cells = [cell for row in zip(*columns.values(), strict=True) for cell in row]
    parts = {cell: _amount(cell) for cell in set(cells)}
    values, _ = core.numbers([parts[cell][0] for cell in cells], separator, None)
    if not (values >= 0).all() or np.isinf(values).any():
        row, column = divmod(int(np.argmin((values >= 0) & np.isfinite(values))), len(substances))
        raise InputError(
            f"{samples[row]!r} has {cells[row * len(substances) + column]!r} of {substances[column]!r}: "
            "write an amount of 0 or more, or true or false. If it is not known, delete the sample's row"
        )
    # A cell's own unit counts before its column's, and that before its row's.
    own = [parts[cell][1] or labels[i % len(labels)][1] or units[i // len(labels)] for i, cell in enumerate(cells)]
    stated = list(dict.fromkeys(filter(None, own)))
    factors = {unit: unit_factor(unit, stated[0]) for unit in stated}
    if None in factors.values():
        raise InputError(f"it mixes the units {' and '.join(sorted(stated))}: give every amount in one")
    if len(set(factors.values())) > 1:
        if bare := [cell for cell, unit, value in zip(cells, own, values, strict=True) if value and not unit]:
            raise InputError(f"it has the units {' and '.join(stated)}, and {bare[0]!r} has none: add its unit")
        values = values * [factors.get(unit, 1.0) for unit in own]
    return Truth(samples, substances, values.reshape(len(samples), -1), stated[0].replace("μ", "µ") if stated else "")


def _take(columns: Columns, *keys: str) -> list[str] | None:
    label = next((label for key in keys for label in columns if key_of(label)[0] == key), None)
    return None if label is None else columns.pop(label)


def _widened(samples: list[str], columns: Columns, units: list[str]) -> tuple[list[str], Columns]:
    """From a row for each sample and substance, with its `amount` or with only what is present."""
    substances = _take(columns, "substance") or []
    unit = next((key_of(label)[1] for label in columns if key_of(label)[0] == "amount"), "")
    present = next((cells for label, cells in columns.items() if name_key(label) == "present"), None)
    given = _take(columns, "amount")
    if given is None and present is None and not all(_is_remarks(*column) for column in columns.items()):
        raise InputError("beside `sample` and `substance` it needs a column `amount`")
    amounts = given if given and any(given) else present or ["1"] * len(samples)
    rows = {sample: row for row, sample in enumerate(dict.fromkeys(samples))}
    wide: dict[str, tuple[str, list[str]]] = {}
    for sample, substance, amount, own in zip(samples, substances, amounts, units, strict=True):
        if substance:
            _, cells = wide.get(name_key(substance)) or wide.setdefault(
                name_key(substance), (substance, [""] * len(rows))
            )
            if cells[rows[sample]]:
                raise InputError(f"{sample!r} has two rows for {substance!r}: delete one")
            cells[rows[sample]] = f"{amount}\0{own}" if own and amounts is given else amount
    return list(rows), {f"{name} ({unit})" if _UNIT.fullmatch(unit) else name: cells for name, cells in wide.values()}


def _substance(label: str) -> tuple[str, str]:
    name, unit = split_unit(label)
    return (name, unit) if _UNIT.fullmatch(unit) else (label, "")


def _amount(cell: str) -> tuple[str, str]:
    """A long table's cell has its row's unit behind a NUL, whatever that unit is."""
    cell, _, own = cell.partition("\0")
    number, unit = split_quantity(cell)
    return (number, unit) if _UNIT.fullmatch(unit) else (_ANSWERS.get(cell.lower(), cell), own)


def _is_remarks(label: str, cells: list[str]) -> bool:
    """A column of notes, dates or places, in which no cell is an amount."""
    if re.fullmatch(r"notes?|comments?|remarks?|date|operator|file|folder|replicate|batch|well", name_key(label)):
        return True
    filled = {cell for cell in cells if cell}
    if any(cell.lower() in _ANSWERS for cell in filled):
        return False
    textual = are_words([_amount(cell)[0] for cell in filled])
    remarks = (
        bool(filled) and bool(textual.all()) and not any(re.match(r"[<>~≈]? ?[\d.,]+ ?\D*$", cell) for cell in filled)
    )
    if remarks:
        warn(f"the column {label!r} of the known amounts holds only words, such as {min(filled)!r}, and is left out")
    return remarks


def _check_distinct(names: list[str], what: str) -> None:
    seen = set()
    for name in names:
        if not name or name in seen:
            cause = f"the {what} {name!r} stands twice: keep one" if name else f"a {what} has no name: fill it in"
            raise InputError(cause)
        seen.add(name)
