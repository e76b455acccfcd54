"""Delimited text."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from sersplat import plugin
from sersplat._core import reading as core
from sersplat.builtin.readers.text_keyed import is_jcamp, mira_spectrum
from sersplat.files.axes import laser_line, raman_shifts
from sersplat.files.layout import NoSpectraError
from sersplat.files.layout.headers import unit_of_pair
from sersplat.files.layout.notes import read_notes
from sersplat.files.layout.shapes import read_sheet
from sersplat.files.layout.table import Hints
from sersplat.plugin import InputError, Reader, Spectra


class Text(Reader):
    """Text tables: two columns, spectra in rows or columns, long form, and instruments' exports."""

    class Options(plugin.Options):
        decimal: Literal["point", "comma"] | None = Field(None, description="The decimal mark, where a file hides it.")
        unit: Literal["cm-1", "nm"] | None = Field(None, description="The axis's unit, whatever a file says.")
        spectra: Literal["rows", "columns"] | None = Field(None, description="Which way the spectra run.")

    @property
    def _mark(self) -> str | None:
        return {"point": ".", "comma": ","}.get(self.options.decimal)

    def read(self, path: Path, laser: float | None = None) -> Iterator[Spectra]:
        sheet = core.Sheet.open(path, self._mark)
        head = sheet.head(8)
        if is_jcamp(head):
            raise InputError("it is JCAMP-DX: give it the ending .jdx")
        if head and head[0].lstrip('"').startswith("Name") and (spectrum := mira_spectrum(sheet.head(300))):
            yield spectrum
            return
        try:
            yield from read_sheet(sheet, Hints(laser, self.options.unit, self.options.spectra))
        except NoSpectraError as error:
            # Nobody writes notes in a .csv file, so one without a table is a broken export.
            if path.suffix.lower() in (".csv", ".tsv") and not any(sheet.separator in line for line in head[1:]):
                raise InputError(f"{error}: export it again") from None
            raise

    def read_together(self, paths: Sequence[Path], laser: float | None = None) -> dict[int, Spectra]:
        """The plain two-column files."""
        found = {}
        runs = core.pairs(paths, self._mark) if self.options.spectra != "rows" else []
        for first, separator, headings, axis, intensities in runs:
            row = 0
            for about, alike in groupby(_about(tuple(heading), separator) for heading in headings):
                start, row = row, row + len(list(alike))
                if about is None:
                    continue
                notes, unit = about
                try:
                    shifts = raman_shifts(axis, self.options.unit or unit, laser_line(notes.get("laser"), laser))
                except InputError:
                    continue  # `read` will say why
                found[first + start] = Spectra(intensities[start:row], shifts, metadata=notes)
        return found


@lru_cache(maxsize=256)
def _about(above: tuple[str, ...], separator: str) -> tuple[dict[str, Any], str] | None:
    """The metadata and the unit above two columns; None unless these are an axis and its intensities."""
    notes, noted_unit = read_notes(above)
    try:
        unit = None if is_jcamp(above) else unit_of_pair(above, separator, noted_unit)
    except InputError:
        return None
    return None if unit is None else (notes, unit)
