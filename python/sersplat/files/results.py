"""A result to a file and back."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.limits import FAIL, PASS, REASONS, Limits, Verdicts
from sersplat.data.result import COLUMNS, DETAILS, FIGURES, NOTES, VERDICT_COLUMNS, Result
from sersplat.errors import InputError
from sersplat.files.tables import TEXT_COLUMNS, column_key, read_table

TEXTS = (*TEXT_COLUMNS, *NOTES, "quantifier", "verdict", "limit_unit", "verdict_reason")
OWN = (*COLUMNS, *NOTES, *DETAILS, "quantifier", *VERDICT_COLUMNS)


def read_result(path: str | PathLike[str]) -> Result:
    table: dict[str, NDArray[Any]] = {}
    for label, column in read_table(Path(path), TEXTS).items():
        key = column_key(label)
        table[key if key in OWN and key not in table else label] = column
    if missing := [key for key in ("sample", "substance", "present") if key not in table]:
        raise InputError(f"{path}: no column {missing[0]!r}: give a table that `sersplat analyze --output` wrote")
    if not len(table["sample"]):
        raise InputError(f"{path}: it has no rows: analyse the samples again")
    text = {key: _text(table, key) for key in ("present", *TEXTS)}
    samples = {name: row for row, name in enumerate(dict.fromkeys(text["sample"]))}
    substances = {name: column for column, name in enumerate(filter(None, dict.fromkeys(text["substance"])))}
    rows = np.array([samples[name] for name in text["sample"]], dtype=np.intp)
    columns = np.array([substances.get(name, -1) for name in text["substance"]], dtype=np.intp)
    first = np.unique(rows, return_index=True)[1]

    def grid(values: NDArray[Any], empty: Any) -> NDArray[Any]:
        """Samples by substances, and a last column for the rows that name no substance."""
        cells = np.full((len(samples), len(substances) + 1), empty, dtype=values.dtype)
        cells[rows, columns] = values
        return cells

    def placed(values: NDArray[Any], empty: Any) -> NDArray[Any]:
        """By sample where all of each sample's rows agree, else by sample and substance."""
        alike = np.array_equal(values, values[first][rows], equal_nan=values.dtype.kind == "f")
        return values[first] if alike else grid(values, empty)[:, :-1]

    def by_substance(key: str) -> list[str]:
        stated = {name: cell for name, cell in zip(text["substance"], text[key], strict=True) if cell}
        return [stated.get(name, "") for name in substances]

    verdicts = None
    if "verdict" in table and (judged := text["verdict"] != "").any():
        places, heads = np.unique(columns[judged], return_index=True)
        names, units = (text[key][judged][heads].tolist() for key in ("substance", "limit_unit"))
        limits = Limits(names, _numbers(table, "limit", path)[judged][heads].tolist(), units)
        codes = {text: code for code, text in enumerate([PASS, FAIL, *REASONS.values()])}
        said = [codes.get(a, codes.get(b, 2)) for a, b in zip(text["verdict"], text["verdict_reason"], strict=True)]
        verdicts = Verdicts(limits, places, grid(np.array(said, np.int8), 2)[:, places])
    raised = {cell: set(cell.split(";")) - {""} for cell in set(text["flags"])}
    flags = {flag: [flag in raised[cell] for cell in text["flags"]] for flag in set().union(*raised.values())}
    figures: dict[str, Any] = {key: grid(_numbers(table, key, path), np.nan)[:, :-1] for key in FIGURES}
    return Result(
        samples=list(samples),
        substances=list(substances),
        present=grid(np.array([cell.lower() in ("true", "1") for cell in text["present"]], bool), False)[:, :-1],
        units=by_substance("unit"),
        quantifiers=by_substance("quantifier") if "quantifier" in table else None,
        unexplained=_numbers(table, "unexplained", path)[first],
        flags={flag: placed(np.array(mask), False) for flag, mask in flags.items()},
        notes={key: placed(text[key], "") for key in NOTES if key in table}
        | {key: placed(_numbers(table, key, path), np.nan) for key in DETAILS if key in table},
        metadata={key: column[first] for key, column in table.items() if key not in OWN},
        verdicts=verdicts,
        **figures,
    )


def _text(table: dict[str, NDArray[Any]], key: str) -> NDArray[Any]:
    cells = table.get(key, np.full(len(table["sample"]), "", object))
    if cells.dtype == object:
        return cells
    return np.array(["" if cell != cell else str(cell) for cell in cells.tolist()], dtype=object)


def _numbers(table: dict[str, NDArray[Any]], key: str, path: str | PathLike[str]) -> NDArray[np.float64]:
    if key in table and table[key].dtype.kind == "f":
        return table[key]
    try:
        return np.array([cell or "nan" for cell in _text(table, key)], dtype=np.float64)
    except ValueError as error:
        raise InputError(f"{path}: the column {key!r} must hold numbers ({error})") from None
