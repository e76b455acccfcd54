"""Tables of named columns, written and read as CSV, JSON, Parquet or Excel."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.errors import InputError, UsageError
from sersplat.files import table_readers, table_writers
from sersplat.files.excel import Sheet
from sersplat.files.folders import AnyPath
from sersplat.files.layout.labels import words
from sersplat.files.layout.named import read_columns, separator_of
from sersplat.files.outputs import output_path
from sersplat.files.spool import Columns

_FORMATS: dict[str, tuple[Callable[[Path, Iterable[Columns]], None], Callable[[Path], table_readers.Cells]]] = {
    ".csv": (table_writers.write_csv, table_readers.read_csv),
    ".tsv": (table_writers.write_csv, table_readers.read_csv),
    ".json": (table_writers.write_json, table_readers.read_json),
    ".parquet": (table_writers.write_parquet, table_readers.read_parquet),
    ".xlsx": (table_writers.write_excel, table_readers.read_excel),
}
TEXT_COLUMNS = ("sample", "substance", "unit", "flags")


def output_suffix(path: AnyPath, allowed: Collection[str] = tuple(_FORMATS)) -> str:
    """The ending that picks the output's format."""
    suffix = Path(path).suffix.lower()
    if suffix not in allowed:
        raise UsageError(f"cannot write {path}: its name must end in one of {', '.join(allowed)}")
    return suffix


def write_table(
    path: AnyPath, chunks: Iterable[Columns], inputs: Iterable[AnyPath] = (), sheets: Iterable[Sheet] = ()
) -> None:
    """Stream chunks of rows to a file, atomically. NaN is an empty cell.

    A later chunk may bring a new column, which follows the others, or text where there were numbers.
    `sheets` follow the table in a workbook, and are not asked for until it has ended.
    """
    suffix = output_suffix(path)
    plain = ({name: _plain(column) for name, column in chunk.items()} for chunk in chunks)
    with output_path(path, inputs) as temporary:
        if suffix == ".xlsx":
            table_writers.write_excel(temporary, plain, sheets)
        else:
            _FORMATS[suffix][0](temporary, plain)


def read_table(path: AnyPath, text: Collection[str] = TEXT_COLUMNS) -> dict[str, NDArray[Any]]:
    """A table that `write_table` wrote, as columns of floats, booleans or text.

    The columns named in `text` stay text whatever they hold, so that the sample `007` is not the number 7.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in _FORMATS:
        raise InputError(f"{path}: a table's name must end in one of {', '.join(_FORMATS)}")
    try:
        columns = _FORMATS[suffix][1](Path(path))
    except (OSError, InputError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(f"{path}: not a readable {suffix} table ({error}): write it again") from None
    return {name: _texts(cells) if column_key(name) in text else typed(cells) for name, cells in columns.items()}


def read_cells(path: AnyPath) -> tuple[dict[str, list[str]], str]:
    """A table that a person made, as columns of text, and the separator that hints at its decimal mark."""
    if Path(path).suffix.lower() not in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".json"):
        return read_columns(path), separator_of(path)
    columns = read_table(path).items()
    return {
        label: ["" if cell is None or cell != cell else str(cell) for cell in cells] for label, cells in columns
    }, ","


def column_key(label: str) -> str:
    """`Amount Low` is the column `amount_low`."""
    return words(label).replace(" ", "_")


def _plain(values: Any) -> NDArray[Any]:
    """As one of the few types that every format takes: float32, float64, int64, bool or text."""
    column = np.asarray(values)
    if column.dtype in (np.float32, np.float64, np.int64, np.bool_):
        return column
    if column.dtype.kind in "fiu":
        return column.astype(np.int64 if np.can_cast(column.dtype, np.int64) else np.float64)
    return _texts(column.tolist())


def _texts(cells: list[Any]) -> NDArray[Any]:
    try:
        "".join(cells).encode()  # the quick test that all is text already, with no stray bytes from a file's name
    except (TypeError, UnicodeEncodeError):
        cells = [table_writers.spelled(cell).encode(errors="backslashreplace").decode() for cell in cells]
    return np.array(cells, dtype=object)


def typed(cells: list[Any]) -> NDArray[Any]:
    first = next((cell for cell in cells if cell not in ("", None)), None)
    if str(first).lower() in ("true", "false"):
        answers = {cell: table_writers.spelled(cell).lower() for cell in set(cells)}
        if set(answers.values()) <= {"true", "false", ""}:
            return np.array([answers[cell] == "true" for cell in cells])
    try:
        return np.array([None if cell == "" else cell for cell in cells], dtype=np.float64)
    except (TypeError, ValueError):
        return _texts(cells)
