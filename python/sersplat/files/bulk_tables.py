"""Long tables as a program wrote them, read through Arrow with each distinct text held once."""

from __future__ import annotations

import csv
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sersplat.files.layout.labels import unescaped

if TYPE_CHECKING:
    import pyarrow as pa

LEAST_BYTES = 1 << 20  # below this, importing Arrow takes longer than reading without it


class Coded(NamedTuple):
    """A column of text: its distinct `labels` in order of first appearance, and each row's place among them."""

    labels: list[str]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, cells: Iterable[str]) -> Coded:
        places: dict[str, int] = {}
        codes = np.array([places.setdefault(cell, len(places)) for cell in cells], dtype=np.int32)
        return cls(list(places), codes)

    def at(self, rows: Any) -> NDArray[Any]:
        return np.array(self.labels, dtype=object)[self.codes[rows]]

    def mapped(self, function: Callable[[str], Any], dtype: type) -> NDArray[Any]:
        return np.array([function(label) for label in self.labels], dtype=dtype)[self.codes]


def read_bulk(path: Path, numeric: Callable[[str], bool]) -> dict[str, Coded | NDArray[np.float64]] | None:
    """A large Parquet, CSV or TSV file whose first column is `sample`, with numbers in the columns said to hold them.

    None for anything else, such as a table that a spreadsheet has saved again: the tolerant reader is for those.
    """
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".parquet") or not path.is_file() or path.stat().st_size < LEAST_BYTES:
        return None
    import pyarrow as pa

    try:
        names, batches = (_parquet if suffix == ".parquet" else _delimited)(path, numeric)
        if names[:1] != ["sample"] or len(set(names)) < len(names):
            return None
        cells = [bytearray() for _ in names]  # these grow in place, so the table is never held twice
        labels: list[dict[str, int]] = [{} for _ in names]
        for batch in batches:
            for column, held, known in zip(batch, cells, labels, strict=True):
                held += (_codes(column, known) if pa.types.is_dictionary(column.type) else _floats(column)).data
    except (pa.ArrowException, UnicodeDecodeError, csv.Error, OSError):
        return None
    if "" in labels[0] or "sample" in labels[0]:  # an empty row or a repeated header
        return None
    plain = list if suffix == ".parquet" else unescaped
    return {
        label: np.frombuffer(held) if numeric(name) else Coded(plain(list(known)), np.frombuffer(held, np.int32))
        for name, label, held, known in zip(names, plain(names), cells, labels, strict=True)
    }


def _codes(column: pa.DictionaryArray, known: dict[str, int]) -> NDArray[np.int32]:
    places = [known.setdefault(label, len(known)) for label in column.dictionary.to_pylist()]
    return np.array(places, np.int32)[np.from_dlpack(column.indices).view(np.int32)]


def _floats(column: pa.Array) -> NDArray[np.float64]:
    """From its buffers, since `to_numpy` imports pandas, which takes as long as reading a million rows."""
    validity, data = column.buffers()
    rows = slice(column.offset, column.offset + len(column))
    values = np.frombuffer(data, count=rows.stop)[rows]
    if column.null_count:
        return np.where(np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[rows], values, np.nan)
    return values


def _delimited(path: Path, numeric: Callable[[str], bool]) -> tuple[list[str], Iterator[list[pa.Array]]]:
    import pyarrow as pa
    from pyarrow import csv as arrow

    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    with path.open(encoding="utf-8-sig", newline="") as file:
        names = next(csv.reader(file, delimiter=separator))

    def batches() -> Iterator[list[pa.Array]]:
        types = {name: pa.float64() if numeric(name) else pa.dictionary(pa.int32(), pa.string()) for name in names}
        parsing = arrow.ParseOptions(delimiter=separator, newlines_in_values=True)
        converting = arrow.ConvertOptions(column_types=types, null_values=[""])
        with arrow.open_csv(path, parse_options=parsing, convert_options=converting) as reader:
            yield from (batch.columns for batch in reader)

    return names, batches()


def _parquet(path: Path, numeric: Callable[[str], bool]) -> tuple[list[str], Iterator[list[pa.Array]]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def typed(name: str, column: pa.Array) -> pa.Array:
        return (
            column.cast(pa.float64()) if numeric(name) else column.cast(pa.string()).fill_null("").dictionary_encode()
        )

    def batches() -> Iterator[list[pa.Array]]:
        with pq.ParquetFile(path) as file:
            yield from (list(map(typed, batch.schema.names, batch.columns)) for batch in file.iter_batches())

    return pq.read_schema(path).names, batches()
