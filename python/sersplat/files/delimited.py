"""Spectra in delimited text."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from sersplat._core import reading as core
from sersplat.data.spectra import Spectra
from sersplat.errors import InputError
from sersplat.files.axes import laser_line, raman_shifts
from sersplat.files.layout import NoSpectraError
from sersplat.files.layout.headers import unit_of_pair
from sersplat.files.layout.notes import Notes
from sersplat.files.layout.ramps import ramp_rows
from sersplat.files.layout.shapes import read_sheet
from sersplat.files.layout.table import Hints
from sersplat.files.signatures import text_format


def text_lines(path: Path, limit: int | None = None) -> list[str]:
    """The first lines that are not blank, or all, whatever the encoding and the line endings."""
    return core.lines(path, limit)


def text_spectra(path: Path, hints: Hints) -> Iterator[Spectra]:
    """The spectra of a text table in any layout, with what its notes state."""
    sheet = core.Sheet.open(path, hints.mark)
    head = sheet.head(8)
    if other := text_format(head):
        raise InputError(f"it is {other.name}: {other.mend}")
    try:
        yield from read_sheet(sheet, hints)
    except NoSpectraError as error:
        # Nobody writes notes in a .csv file, so one without a table is a broken export.
        if path.suffix.lower() in (".csv", ".tsv") and not any(sheet.separator in line for line in head[1:]):
            raise InputError(f"{error}: export it again") from None
        raise


def two_column_spectra(paths: Sequence[Path], hints: Hints) -> dict[int, Spectra]:
    """What `text_spectra` gives for those files that are plainly two columns, as `Reader.read_together` returns it."""
    found = {}
    for first, separator, lines, axis, intensities in core.pairs(paths, hints.mark) if hints.spectra != "rows" else []:
        abouts = [_about(tuple(above), tuple(below), separator) for above, below in lines]
        for ramp in ramp_rows(intensities):
            abouts[ramp] = None
        row = 0
        for about, alike in groupby(abouts):
            start, row = row, row + len(list(alike))
            if about is None:
                continue
            notes, unit = about
            metadata, unit = notes.metadata(), hints.unit or unit or notes.axis_unit(axis)
            try:
                shifts = raman_shifts(axis, unit, laser_line(metadata.get("laser"), hints.laser))
            except InputError:
                continue  # `text_spectra` will say why
            found[first + start] = Spectra(intensities[start:row], shifts, metadata=metadata)
    return found


@lru_cache(maxsize=256)
def _about(above: tuple[str, ...], below: tuple[str, ...], separator: str) -> tuple[Notes, str] | None:
    """The notes and the header's unit; None unless these are plainly those of an axis and its intensities."""
    notes = Notes(above, below, separator, None)
    # Sections in brackets may hold further spectra or their own settings.
    if text_format(above) or notes.has_lists or (above and above[0].startswith("[WITEC")):
        return None
    try:
        unit = unit_of_pair(above, separator)
    except InputError:
        return None
    return None if unit is None else (notes, unit)
