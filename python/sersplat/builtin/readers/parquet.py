"""Parquet tables, on `pyarrow`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.plugin import InputError, Spectra, name_key
from sersplat.reading import GuardedReader, chunk_rows, grid_spectra, names_and_metadata, raman_shifts

BATCH_CELLS = 1 << 18


class Parquet(GuardedReader):
    """Parquet: a table of any shape that the text reader takes."""

    format = "Parquet"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        with path.open("rb") as file:
            table = pq.ParquetFile(file, buffer_size=1 << 14, pre_buffer=False, page_checksum_verification=True)
            fields = list(table.schema_arrow)
            if nested := [field.name for field in fields if pa.types.is_nested(field.type)]:
                raise InputError(f"its column {nested[0]!r} holds lists or records: give each shift a column")
            shifts = [field.name for field in fields if re.fullmatch(r"-?\d+(\.\d+)?(e[-+]?\d+)?", field.name)]
            if len(shifts) >= 2 and any(name_key(field.name) in ("sample", "substance") for field in fields):
                yield from _by_row(table, shifts, laser)
            else:
                yield from grid_spectra(_cells(table), laser)


def _by_row(table: Any, headers: list[str], laser: float | None) -> Iterator[Spectra]:
    """The layout that sersplat writes, without a Python object for each value."""
    shifts = raman_shifts(np.array(headers, dtype=np.float64), "", laser)
    taken = set(headers)
    others = [name for name in table.schema_arrow.names if name not in taken and not name.startswith("__index_level_")]
    for batch in table.iter_batches(chunk_rows(len(headers)), use_threads=False):
        values = np.array([column.to_numpy(zero_copy_only=False) for column in batch.select(headers).columns]).T
        labels = {name: batch[name].cast("string").fill_null("").to_pylist() for name in others}
        yield Spectra(values, shifts, *names_and_metadata(labels))


def _cells(table: Any) -> Iterator[Sequence[Any]]:
    """The header and the rows. pandas keeps its index last, or as a range in the metadata: here it goes first."""
    index = (table.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    stored = [name for name in index if isinstance(name, str)]
    order = [*stored, *(name for name in table.schema_arrow.names if name not in stored)]
    ranges = [each for each in index if isinstance(each, dict) and (each["name"] or each["start"] or each["step"] != 1)]
    counters = [iter(range(each["start"], each["stop"], each["step"])) for each in ranges]
    yield [each["name"] or "" for each in ranges] + [
        "" if name.startswith("__index_level_") else name for name in order
    ]
    for batch in table.iter_batches(max(BATCH_CELLS // len(order), 1), use_threads=False):
        columns = [column.to_pylist() for column in (batch.select(order) if stored else batch).columns]
        yield from ([*map(next, counters), *row] for row in zip(*columns, strict=True))
