"""Spreadsheets, on `python-calamine`."""

from collections.abc import Iterator
from pathlib import Path

from sersplat.plugin import InputError, Spectra
from sersplat.reading import GuardedReader, NoSpectraError, grid_spectra, sheets


class Excel(GuardedReader):
    """Excel and OpenDocument workbooks: every visible sheet that holds a table of spectra."""

    format = "Excel"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        found: dict[str, list[Spectra]] = {}
        reason = "it has no visible sheet"
        for name, rows in sheets(path):
            try:
                found[name] = list(grid_spectra(rows, laser))
            except NoSpectraError as error:
                reason = str(error)
            except InputError as error:
                raise InputError(f"sheet {name!r}: {error}. To leave a sheet out, hide it") from None
        if not found:
            raise NoSpectraError(reason)
        for name, chunks in found.items():
            for chunk in chunks:
                yield chunk if len(found) == 1 else _of_sheet(chunk, name, alone=sum(map(len, chunks)) == 1)


def _of_sheet(chunk: Spectra, sheet: str, alone: bool) -> Spectra:
    names = chunk.names if chunk.named else [sheet] if alone else None
    return Spectra(chunk.intensities, chunk.shifts, names, {"sheet": sheet, **chunk.metadata})
