"""Holding chunks on disk, for a writer that must see them all before it can write its header."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

Columns = Mapping[str, NDArray[Any]]


@contextmanager
def spooled(chunks: Iterable[Columns], folder: Path) -> Iterator[Iterator[Columns]]:
    """Consume `chunks` now, and yield an iterator that gives them again.

    `folder` is the output's own, since the system's temporary folder may be held in memory.
    """
    with TemporaryFile(dir=folder, prefix=".sersplat-") as file:
        for chunk in chunks:
            texts = {name: column.tolist() if column.dtype == object else None for name, column in chunk.items()}
            file.write(json.dumps(texts, default=str).encode() + b"\n")
            for column in chunk.values():
                if column.dtype != object:
                    np.save(file, column, allow_pickle=False)
        file.seek(0)
        yield _replay(file)


def _replay(file: IO[bytes]) -> Iterator[Columns]:
    while line := file.readline():
        yield {
            name: np.load(file, allow_pickle=False) if texts is None else np.array(texts, dtype=object)
            for name, texts in json.loads(line).items()
        }
