"""Spreadsheets, on `python-calamine`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sersplat.builtin.readers.guarded import GuardedReader
from sersplat.files.escaping import escape
from sersplat.files.layout import NoSpectraError, grid_spectra
from sersplat.files.table_readers import sheets
from sersplat.plugin import InputError, Spectra


class Excel(GuardedReader):
    """Excel and OpenDocument workbooks: every visible sheet that holds a table of spectra."""

    format = "Excel"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        found: dict[str, list[Spectra]] = {}
        reason = "it has no visible sheet"
        for name, rows in sheets(path):
            try:
                found[name] = list(grid_spectra(map(_as_in_csv, rows), laser))
            except NoSpectraError as error:
                reason = str(error)
            except InputError as error:
                raise InputError(f"sheet {name!r}: {error}. To leave a sheet out, hide it") from None
        if not found:
            raise NoSpectraError(reason)
        for name, chunks in found.items():
            for chunk in chunks:
                yield chunk if len(found) == 1 else _of_sheet(chunk, name, alone=sum(map(len, chunks)) == 1)


def _as_in_csv(row: list[Any]) -> list[Any]:
    """Grids are read as text tables are, which would take an apostrophe of the name's own for an escape."""
    return [escape(cell) if isinstance(cell, str) and cell.startswith("'") else cell for cell in row]


def _of_sheet(chunk: Spectra, sheet: str, alone: bool) -> Spectra:
    names = chunk.names if chunk.named else [sheet] if alone else None
    return Spectra(chunk.intensities, chunk.shifts, names, {"sheet": sheet, **chunk.metadata})
