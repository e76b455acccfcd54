"""Delimited text."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sersplat.plugin import Reader, Spectra


class Text(Reader):
    """Text tables with a spectrum in each row."""

    def read(self, path: Path, laser: float | None = None) -> Iterator[Spectra]:
        import csv

        with path.open(newline="", encoding="utf-8-sig") as file:
            header, *rows = csv.reader(file)
        first = next(i for i, label in enumerate(header) if label[0] in "-0123456789")
        metadata = {header[i]: [row[i] for row in rows] for i in range(1, first)}
        if "amount" in metadata:
            metadata["amount"] = [float(cell or "nan") for cell in metadata["amount"]]
        values = np.array([[float(cell or "nan") for cell in row[first:]] for row in rows])
        yield Spectra(values, [float(label) for label in header[first:]], [row[0] for row in rows], metadata)
