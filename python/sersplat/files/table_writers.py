"""A stream of chunks to a file in each output format. Columns are float32, float64, int64, bool or text."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sersplat._core import writing
from sersplat.errors import SersplatError
from sersplat.files.escaping import escape
from sersplat.files.excel import Sheet, write_workbook
from sersplat.files.spool import Columns, spooled
from sersplat.files.table_readers import MAX_SHEET_CELLS

if TYPE_CHECKING:
    import pyarrow as pa

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_ROW_GROUP_BYTES = 32 << 20


def spelled(cell: Any) -> str:
    """A cell of any type as text."""
    if cell is None or cell != cell:
        return ""
    if isinstance(cell, bool | np.bool_):
        return str(cell).lower()
    return str(cell).removesuffix(".0") if isinstance(cell, float | np.floating) else str(cell)


def write_csv(path: Path, chunks: Iterable[Columns]) -> None:
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    names: dict[str, None] = {}
    blocks: list[tuple[int, int]] = []  # bytes and columns of each chunk

    def header() -> bytes:
        return writing.csv_rows([[escape(name)] for name in names], 1, separator) if names else b""

    with path.open("wb") as file:
        start = 0
        for chunk in chunks:
            names.update(dict.fromkeys(chunk))
            if not blocks:
                start = file.write(header())
            empty = np.full(_length(chunk), np.nan)
            columns = _grouped(chunk.get(name, empty) for name in names)
            blocks.append((file.write(writing.csv_rows(list(columns), len(empty), separator)), len(names)))
    if blocks and blocks[0][1] < len(names):
        _widen_csv(path, start, header(), [(size, separator * (len(names) - width)) for size, width in blocks])


def _grouped(columns: Iterable[NDArray[Any]]) -> Iterator[NDArray[Any] | list[str]]:
    """Neighbouring numbers of one type as one array."""
    for dtype, run in groupby(columns, key=lambda column: column.dtype):
        alike = list(run)
        yield from map(_escaped, alike) if dtype.hasobject else [np.array(alike).T]


def _escaped(column: NDArray[Any]) -> list[str]:
    cells = column.tolist()
    joined = "\0" + "\0".join(cells)
    if any(sign in joined and f"\0{sign}" in joined for sign in "'=+-@\t\r"):
        return [escape(cell) for cell in cells]
    return cells


def _widen_csv(path: Path, start: int, header: bytes, blocks: list[tuple[int, str]]) -> None:
    """Rewrite under a longer header, adding the empty cells that each block of rows lacks."""
    with path.open("rb+") as file, TemporaryFile(dir=path.parent, prefix=".sersplat-") as wide:
        file.seek(start)
        for size, padding in blocks:
            pieces = file.read(size).split(b'"')
            # Only the even pieces lie outside quotes, where a line break ends a row.
            pieces[::2] = [piece.replace(b"\n", f"{padding}\n".encode()) for piece in pieces[::2]]
            wide.write(b'"'.join(pieces))
        file.seek(0)
        wide.seek(0)
        file.write(header)
        file.writelines(iter(lambda: wide.read(1 << 20), b""))


def write_json(path: Path, chunks: Iterable[Columns]) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        before = "\n"
        for chunk in chunks:
            for row in _rows(chunk):
                file.write(before + encode(dict(zip(chunk, row, strict=True))))
                before = ",\n"
        file.write("\n]\n")


def write_excel(path: Path, chunks: Iterable[Columns], more: Iterable[Sheet] = ()) -> None:
    places: dict[str, int] = {}

    def within_limits() -> Iterator[Columns]:
        rows = 1
        for chunk in chunks:
            rows += _length(chunk)
            for name in chunk:
                places.setdefault(name, len(places))
            longest = max((len(text) for cells in chunk.values() if cells.dtype == object for text in cells), default=0)
            too_large = rows > EXCEL_ROWS or len(places) > EXCEL_COLUMNS or rows * len(places) > MAX_SHEET_CELLS
            if too_large or longest > EXCEL_CHARACTERS:
                raise SersplatError(
                    f"an Excel sheet may hold {EXCEL_ROWS:,} rows, {EXCEL_COLUMNS:,} columns, {MAX_SHEET_CELLS:,} "
                    f"cells and {EXCEL_CHARACTERS:,} characters a cell. This table has more: write .csv or .parquet"
                )
            yield chunk

    with spooled(within_limits(), path.parent) as replay, _scratch(path) as scratch:
        filled = ({name: chunk.get(name, np.full(_length(chunk), np.nan)) for name in places} for chunk in replay)
        table = Sheet("Table", list(places), (row for chunk in filled for row in _rows(chunk)))
        write_workbook(path, chain([table], more), scratch)


def write_parquet(path: Path, chunks: Iterable[Columns]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with _scratch(path) as scratch:
        # A Parquet file has one schema, so each change of columns begins a new part. Nearly always there is one.
        parts: list[Path] = []
        schema = pa.schema([])
        for schema, tables in groupby(_widening(chunks), key=lambda table: table.schema):
            parts.append(Path(scratch, str(len(parts))))
            _write_row_groups(parts[-1], schema, tables)
        if len(parts) == 1:
            mode = path.stat().st_mode
            parts[0].replace(path).chmod(mode)
        else:
            batches = (batch for part in parts for batch in pq.ParquetFile(part).iter_batches())
            _write_row_groups(path, schema, (_conformed(pa.table(batch), schema) for batch in batches))


def _widening(chunks: Iterable[Columns]) -> Iterator[pa.Table]:
    """The chunks as Arrow tables, each with every column so far in a type that holds all its values."""
    import pyarrow as pa

    types: dict[str, pa.DataType] = {}
    for chunk in chunks:
        table = pa.table({name: _arrow(column) for name, column in chunk.items()})
        for name, kind in zip(table.column_names, table.schema.types, strict=True):
            if types.setdefault(name, kind) != kind:
                types[name] = pa.string() if {kind, types[name]} & {pa.string(), pa.bool_()} else pa.float64()
        yield _conformed(table, pa.schema(types))


def _arrow(column: NDArray[Any]) -> pa.Array:
    import pyarrow as pa

    return pa.array(column, pa.string() if column.dtype == object else None, from_pandas=True)


def _conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    import pyarrow as pa

    if table.schema == schema:
        return table
    given = dict(zip(table.column_names, table.columns, strict=True))
    empty = pa.nulls(len(table))
    return pa.table({field.name: given.get(field.name, empty).cast(field.type, safe=False) for field in schema})


def _write_row_groups(path: Path, schema: pa.Schema, tables: Iterable[pa.Table]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    texts = [field.name for field in schema if field.type == pa.string()]
    with path.open("wb") as file, pq.ParquetWriter(file, schema, use_dictionary=texts) as writer:
        held, size = [], 0
        for table in tables:
            held.append(table)
            size += table.nbytes + 1000 * table.num_columns  # a small chunk is mostly overhead
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(held))
                held, size = [], 0
        if held:
            writer.write_table(pa.concat_tables(held))


def _scratch(path: Path) -> TemporaryDirectory[str]:
    return TemporaryDirectory(dir=path.parent, prefix=".sersplat-", ignore_cleanup_errors=True)


def _length(chunk: Columns) -> int:
    return len(next(iter(chunk.values()), ()))


def _rows(chunk: Columns) -> Iterator[tuple[Any, ...]]:
    """Rows of Python values. Neither JSON nor Excel has NaN or infinity: they become None and text."""
    columns = [
        [cell if math.isfinite(cell) else spelled(cell) or None for cell in column.tolist()]
        if column.dtype.kind == "f"
        else column.tolist()
        for column in chunk.values()
    ]
    return zip(*columns, strict=True)
