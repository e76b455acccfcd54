"""The row-ordered export of Wasatch's ENLIGHTEN and Dash.

The header names only the settings that begin each row. A row's `Note` says if it is an axis or a stage of a spectrum,
and is the user's own for a processed spectrum. `Blank` is the serial number.
"""

import csv
from collections.abc import Iterator, Sequence

from sersplat.plugin import Floats, InputError, Spectra
from sersplat.reading import Hints, laser_line, raman_shifts, stated_settings, to_numbers

AXES = {"wavenumbers": "cm-1", "wavelengths": "nm"}
NO_SAMPLE = ("pixels", "dark", "reference")


def row_spectra(lines: Sequence[str], hints: Hints) -> Iterator[Spectra]:
    axes: dict[tuple[str, str], Floats] = {}
    has_raw = has_processed = False
    for about, cells in _rows(lines):
        serial, note = about.get("Blank", ""), about.get("Note", "").lower()
        has_raw |= note == "raw"
        if note in AXES:
            axes[serial, note] = to_numbers(cells, note)
        elif note not in (*NO_SAMPLE, "raw"):
            kind = next((kind for kind in AXES if (serial, kind) in axes), None)
            if kind is None:
                raise InputError("it has no row of wavenumbers: in ENLIGHTEN, tick Wavenumber under Save Options")
            if len(cells) != len(axis := axes[serial, kind]):
                raise InputError(
                    f"a spectrum has {len(cells):,} values for an axis of {len(axis):,}: "
                    "the file was cut off or the spectrum cropped, so save it again, by column"
                )
            settings = stated_settings({"ENLIGHTEN Version": "any", "Serial Number": serial, **about})
            shifts = raman_shifts(axis, AXES[kind], laser_line(settings.get("laser"), hints.laser))
            has_processed = True
            yield Spectra(to_numbers(cells, "processed"), shifts, metadata=settings)
    if not has_processed:
        mend = "in ENLIGHTEN, tick Processed under Save Options" if has_raw else "export it again"
        raise InputError(f"it has no row of processed intensities: {mend}")


def _rows(lines: Sequence[str]) -> Iterator[tuple[dict[str, str], list[str]]]:
    """Each row's settings and values. Files that were joined repeat their headers."""
    labels: list[str] = []
    try:
        for cells in csv.reader(lines):
            while cells and not cells[-1].strip():
                cells.pop()
            if cells[:1] == ["Line Number"]:
                labels = cells
            elif labels and cells and not cells[0].startswith("Dash Output"):
                yield dict(zip(labels, map(str.strip, cells), strict=False)), cells[len(labels) :]
    except csv.Error as error:
        raise InputError(f"a row is damaged ({error}): export it again") from None
