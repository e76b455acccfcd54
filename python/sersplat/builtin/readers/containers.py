"""What the readers of formats that may hold anything share."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.builtin.readers.unsupported import is_exported
from sersplat.plugin import InputError, Spectra
from sersplat.reading import Array, NoSpectraError, Tree, tree_spectra

ADVICE = "save the intensities with their Raman shifts as .csv, or as arrays called `shifts` and `intensities`"


def container_spectra(path: Path, tree: Tree, laser: float | None) -> Iterator[Spectra]:
    chunks = tree_spectra(tree, laser, ADVICE)
    try:
        yield next(chunks)
    except InputError as error:
        raise NoSpectraError(str(error)) if is_exported(path) else error from None
    yield from chunks


def as_tree(value: Any) -> Any:
    """Python's dictionaries, lists and arrays as groups and `Array`s. What is none of these, nor a value, is None."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiuU":
        return Array.of(value) if value.size > 1 else value.item() if value.size else None
    if isinstance(value, np.ndarray):
        value = value.tolist() if value.dtype == object else None
    if isinstance(value, list):
        if value and all(isinstance(each, str) for each in value):
            return as_tree(np.array(value))
        if (numbers := _numbers(value)) is not None:
            return as_tree(numbers)
        value = columns_of(value) or {str(place): each for place, each in enumerate(value, 1)}
    if isinstance(value, dict):
        return {str(key): tree for key, each in value.items() if (tree := as_tree(each)) is not None}
    return value if isinstance(value, Array | str | int | float | np.number) else None


def columns_of(rows: Any) -> dict[str, list[Any]]:
    """Of a table as a list of rows; empty if it is none."""
    is_table = isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
    if not is_table or not all(isinstance(cell, str | int | float | None) for row in rows for cell in row.values()):
        return {}
    labels = list(dict.fromkeys(label for row in rows for label in row))
    # Rows with keys of their own would make a vast and empty table.
    is_full = 10 * sum(map(len, rows)) >= len(labels) * len(rows)
    return {label: [row.get(label) for row in rows] for label in labels} if is_full else {}


def _numbers(values: list[Any]) -> np.ndarray | None:
    """Of a list of numbers, or of equal lists of them. None stands for a missing one."""
    try:
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
