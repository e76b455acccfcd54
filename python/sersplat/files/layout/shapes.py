"""Which way a table's spectra run."""

import re
from collections.abc import Iterator

import numpy as np

from sersplat.data.spectra import Spectra
from sersplat.errors import InputError
from sersplat.files.axes import unit_of
from sersplat.files.layout.headers import axis_rank
from sersplat.files.layout.labels import are_words
from sersplat.files.layout.ramps import ONLY_AN_AXIS, ramp_rows
from sersplat.files.layout.roles import Roles, find_roles, skip_corner
from sersplat.files.layout.rows import Header, find_header, read_rows
from sersplat.files.layout.sweeps import Sweeps
from sersplat.files.layout.table import Hints, NoSpectraError, Sheet, Table

MANY_NUMBERS = 100
"""In one line, they may well be a spectrum."""


def read_sheet(sheet: Sheet, hints: Hints) -> Iterator[Spectra]:
    table = Table(sheet, hints)
    header = None if hints.spectra == "columns" else find_header(table)
    surely_rows = header and (header.names_samples or hints.spectra == "rows")
    roles = None if surely_rows or hints.spectra == "rows" or not table.top.size else find_roles(table)
    if header and (surely_rows or _runs_along_rows(table, header, roles)):
        return read_rows(table, header)
    if roles is None:
        raise _refusal(table)
    _check_commas(table, roles)
    skip_corner(table, roles)
    return iter(Sweeps(table, roles))


def _runs_along_rows(table: Table, header: Header, roles: Roles | None) -> bool:
    first_row = header.end > len(table.above)
    if roles is None:
        return header.likeness >= 3 or not first_row or not (table.above or np.isfinite(header.axis).all())
    if (first_row and roles.labels) or (header.likeness < 3 and np.isfinite(header.axis).all()):
        # Under a header of words, a row of numbers is only a row.
        return header.likeness >= 3 and roles.likeness < 2
    if roles.labels and header.likeness < 3 and header.end < len(table.above):
        return False
    stated = bool(unit_of(roles.unit)) and np.nanmax(np.abs(table.top[:, next(iter(roles.axes))])) >= 100
    along = header.likeness + 0.9 * header.names_positions
    down = roles.likeness + 1.7 * (stated and roles.likeness >= 2)
    if along == down >= 3:
        raise InputError(
            "both its first row and its first column could be the Raman shifts: write `Raman shift` above a column "
            "of shifts or `sample` above one of names, or for a text file give --set text.spectra=rows or columns"
        )
    return along > down or (along == down and (header.names_positions or header.labels[:2] == ["", ""]))


def _check_commas(table: Table, roles: Roles) -> None:
    """`100,5,200,3` may be two numbers, where no header says how many columns there are."""
    if table.sheet.separator != "," or table.sheet.mark or roles.labels or table.width not in (3, 4):
        return
    rows = table.sheet.head(len(table.above) + 200)[len(table.above) :]
    last = table.top[:, [1, -1]]
    digits = len(table.top) > 8 and ((last >= 0) & (last < 10)).all(axis=0).any()
    if digits or any(re.search(r",0\d", row) for row in rows):
        raise InputError(
            f"in {rows[0]!r} commas seem to be both separators and decimal marks: save the file with semicolons or "
            "tabs, or add a header such as `Raman shift,intensity`"
        )


def _refusal(table: Table) -> InputError:
    if not table.above and not table.top.size:
        return InputError("it is empty: export it again")
    last = re.split(r"[,;\t]", table.above[-1]) if table.above else []
    if len(table.top) < 2 and len(last) > 1 and any(axis_rank(label) > 1.5 for label in last):
        return InputError("it has a header but no spectrum: if the file was cut off, export it again")
    lone = not table.top.size and len(table.above) > 30 and not are_words(table.above[-20:]).any()
    if lone or (len(table.top) > 30 and np.isfinite(table.top).any(axis=0).sum() == 1):
        return InputError("it has one column of numbers: export the Raman shifts with the intensities")
    if not table.top.size:
        if any(len(re.findall(r"\d[\s,;]+[-\d]", line[:100_000])) >= MANY_NUMBERS for line in table.above):
            return InputError(
                "it holds long lists of numbers but no table: export it as columns of shift and intensity"
            )
        return NoSpectraError("it holds no table of numbers")
    numbers = table.top[:, np.isfinite(table.top).any(axis=0) & ~table.textual]
    if numbers.size and not table.textual.any() and len(ramp_rows(numbers.T)) == numbers.shape[1]:
        return InputError(f"each of its columns {ONLY_AN_AXIS}: export the intensities too")
    cause = "no row or column of it is in order, as Raman shifts are: export the spectra with their axis"
    may_be_spectra = numbers.shape[1] >= MANY_NUMBERS or (not table.textual.any() and table.top.size > 100)
    return (InputError if may_be_spectra else NoSpectraError)(cause)
