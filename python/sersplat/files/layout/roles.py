"""What each column holds, in a table whose axis runs down a column."""

import re
from dataclasses import dataclass, field
from itertools import compress, groupby

import numpy as np

from sersplat.errors import InputError
from sersplat.events import warn
from sersplat.files.axes import Axis, is_count
from sersplat.files.layout.headers import (
    PEAKS,
    axis_rank,
    axis_unit,
    column_labels,
    grade_of,
    label_rows,
    wanted_stages,
)
from sersplat.files.layout.labels import NAMES, POSITIONS, is_blank, key_of
from sersplat.files.layout.ramps import is_ramp, shifts_among
from sersplat.files.layout.table import Table, corner, is_ordered, likeness, order

SURE_ROWS = 200
"""Rows over which no flank of a band keeps rising."""
MOST_FORMS = 6


@dataclass
class Roles:
    """The columns of a table, by number.

    Attributes:
        axes: For each axis, the columns of intensities that go with it.
        keys: Columns, with their labels, that tell the spectra of a long table apart.
        extras: Further columns of metadata.
        mixed: The rows of different spectra take turns.
    """

    labels: list[list[str]]
    axes: dict[int, list[int]]
    unit: str
    likeness: float
    keys: dict[int, str] = field(default_factory=dict)
    extras: dict[int, str] = field(default_factory=dict)
    mixed: bool = False


def find_roles(table: Table) -> Roles | None:
    """None if no column can be an axis."""
    filled = np.isfinite(table.top).any(axis=0)
    rows = label_rows(table.above, table.sheet.separator, table.width, int(np.argmax(filled | table.textual)))
    labels = column_labels(rows, table.width)
    numeric = np.flatnonzero(filled & ~table.textual).tolist()
    axes = _find_axes(table, numeric, labels)
    if not axes or len(numeric) < 2 or len(table.top) < 2:
        return None
    if len(table.top) <= 300 and any(PEAKS.search(label) for label in labels):
        raise InputError("it is a list of peaks: export the whole spectrum")
    axes, others, told = _with_unnamed_axes(table, numeric, labels, axes)
    axis = table.top[:, axes[0]]
    unit = axis_unit(rows, axes[0], table.above) or told or table.notes.axis_unit(axis)
    roles = Roles(rows, {column: [] for column in axes}, unit, likeness(axis))
    roles.mixed = len(axes) == 1 and bool(np.mean(axis[1:] == axis[:-1]) > 0.3)
    values = [column for column in _take_metadata(table, roles, labels) if column not in others]
    if not values:
        return None
    if len(axes) == 1 and len(values) in (3, 4) and not any(labels):
        values = _dark_subtracted(table.top, values)
    # An axis stands before its spectra, unless the table ends with one and does not begin with one.
    before = int(values[0] > axes[0] or values[-1] > axes[-1])
    for column in compress(values, wanted_stages([labels[column] for column in values])):
        roles.axes[axes[max(int(np.searchsorted(axes, column)) - before, 0)]].append(column)
    if not any(axes[0] < column < axes[-1] for column in values) and _differ(table.top[:, axes]):
        raise InputError("it lists several axes before their spectra: export each spectrometer's spectra apart")
    return roles


def _dark_subtracted(top: Axis, columns: list[int]) -> list[int]:
    """Of unlabelled columns, the first or last alone if it is the difference of the two beside it: raw less dark."""
    for result, raw, dark in (columns[:3], [columns[2], *columns[:2]], [columns[2], columns[1], columns[0]]):
        left = np.abs(top[:, raw] - top[:, dark] - top[:, result])
        if len(top) >= 100 and (left < 0.011).mean() > 0.9 and np.nanmin(top[:, dark]) > 1:
            return [result]
    return columns


def _differ(axes: Axis) -> bool:
    return axes.shape[1] > 1 and not np.allclose(axes, axes[:, :1], equal_nan=True)


def _with_unnamed_axes(
    table: Table, numeric: list[int], labels: list[str], axes: list[int]
) -> tuple[list[int], set[int], str]:
    """The axis of each block of columns, the other forms of those axes, and the unit if the forms tell it."""
    top, first = table.top, axes[0]
    named, steps = axis_rank(labels[first]) > 1.5, np.diff(top, axis=0)
    one_way = (steps > 0).any(axis=0) != (steps < 0).any(axis=0)
    explained = [*axes, *(column for column in range(first) if named and axis_rank(labels[column]))]
    if one_way.sum() <= one_way[explained].sum() or not is_ramp(top[:, first]):
        return axes, set(), ""
    # Of a wide table only the first rows have been seen, and the flank of a smooth band may fill them.
    sure = len(top) >= SURE_ROWS or table.width < SURE_ROWS

    def may_be_axis(column: int) -> bool:
        if column in axes or not one_way[column]:
            return column in axes
        label, beside = re.sub(r"\W*\d+$", "", labels[column]), column < first or (column <= first + 3 and not named)
        like = (sure or any(labels)) if is_blank(label) else label == labels[first] or axis_rank(label) > 0
        return ((like or beside) and is_ramp(top[:, column])) or _is_copy(top, column, first)

    chosen: list[int] = []
    others, units = set(), []
    for run in (list(run) for is_axis, run in groupby(numeric, key=may_be_axis) if is_axis):
        labelled = [column for column in run if column in axes and (named or len(run) == 1)]
        place, unit = shifts_among([top[:, column] for column in run[:MOST_FORMS]])
        if labelled or first in run or (run[-1] != numeric[-1] and _has_like_steps(top, run[place], chosen or axes)):
            chosen += labelled or [run[place]]
            units.append("" if labelled else unit)
        others |= set(run) if sure else set()
    return chosen, others - set(chosen), units[0]


def _is_copy(top: Axis, column: int, axis: int) -> bool:
    """Whether a column holds the axis again, but for a small difference of calibration."""
    return is_ramp(top[:, column]) and np.nanstd(top[:, column] - top[:, axis]) < 0.02 * np.nanstd(top[:, axis])


def _has_like_steps(top: Axis, column: int, axes: list[int]) -> bool:
    own, usual = (np.nanmedian(np.abs(np.diff(top[:, each]))) for each in (column, axes[0]))
    return not is_count(top[:, column]) and _is_regular(top[:, column]) and usual / 10 < own < usual * 10


def _is_regular(values: Axis) -> bool:
    steps = np.abs(np.diff(values[np.isfinite(values)]))
    return bool(np.percentile(steps, 90) < 2.5 * np.percentile(steps, 10))


def _find_axes(table: Table, numeric: list[int], labels: list[str]) -> list[int]:
    """The column of the axis, or of each axis where every spectrum has its own."""
    top = table.top
    ranks = {column: axis_rank(labels[column]) for column in numeric if labels[column]}
    if table.textual.sum() > 1:
        ranks = {column: rank for column, rank in ranks.items() if key_of(labels[column])[0] != "x"}
    # A label as plain as `Raman shift` is believed even over rows in no order.
    ranks = {column: rank for column, rank in ranks.items() if rank >= 4 or (rank and is_ordered(top[:, column]))}
    if max(ranks.values(), default=0) > 1:
        best = [column for column, rank in ranks.items() if rank == max(ranks.values())]
        ordered = [column for column in best if is_ordered(top[:, column])] or best[:1]
        return [c for c in ordered if c - 1 not in ordered or labels[c - 1] == labels[c]]
    free = [c for c in numeric[:8] if c not in ranks and not key_of(labels[c])[0] and grade_of(labels[c]) is None]
    scores = {column: likeness(top[:, column]) for column in free}
    # Beside a column of names, or at the start of a few long rows, some numbers in order are no axis.
    tabular = (table.textual.any() and any(labels)) or (len(top) < 8 and 2 * len(top) < table.width < 8000)
    for column, score in scores.items():
        before = [_is_steady(top[:, other]) or is_count(top[:, other]) for other in numeric if other < column]
        if score >= 3 or (score == 2 and all(before) and column != numeric[-1] and not tabular):
            pairs = numeric[::2] if not before and len(numeric) % 2 == 0 and score >= 3 else [column]
            return pairs if all(_is_like(top[:, other], top[:, column]) for other in pairs[1:]) else [column]
    if not tabular and (shuffled := [column for column in free[:2] if _is_shuffled_axis(top[:, column])]):
        return shuffled[:1]
    # Pixel numbers, which will be refused by name.
    return list(ranks)[:1] or [column for column, score in scores.items() if score == 1 and not tabular][:1]


def _is_shuffled_axis(values: Axis) -> bool:
    """Sorted, intensities lie at random distances, and shifts at even ones."""
    known = np.sort(values[np.isfinite(values)])
    return is_ramp(known) and likeness(known) >= 3 and _is_regular(known) and bool(np.diff(known).all())


def _is_like(column: Axis, axis: Axis) -> bool:
    return likeness(column) >= 3 and order(column) > 0.99 and abs(column[0] - axis[0]) < 2000


def _take_metadata(table: Table, roles: Roles, labels: list[str]) -> list[int]:
    """Give `roles` its keys and extras, and return the columns that are left for intensities."""
    values, unlabelled, axis = [], [], min(roles.axes)
    labelled = any(grade_of(label) and key_of(label)[0] != "y" for label in labels[:32])
    for column, label in enumerate(labels):
        # WinSpec writes the numbers of the frame and the strip between the axis and the intensity.
        between = axis < column < table.width - 1 <= 3 and not any(labels)
        if column in roles.axes or (between and _counts_frames(table.top[:, column])):
            continue
        cells, key, grade = table.top[:, column], key_of(label)[0], grade_of(label)
        tells_apart = roles.keys if roles.mixed or key in (*NAMES, *POSITIONS) else roles.extras
        # Only its label, or its place in front of the axis, tells metadata from a spectrum that is flat.
        may_describe = len(roles.axes) == 1 and (key or (grade is None and (column < axis or labelled)))
        if table.textual[column] or (key in NAMES and np.isnan(cells).all()):
            tells_apart[column] = "name" if is_blank(label) else label
        elif np.isnan(cells).all():
            values += [] if is_blank(label) or may_describe else [column]
        elif column == table.width - 1 and not values:
            values.append(column)
        elif may_describe and not axis_rank(label) > 1.5 and (roles.mixed or _is_steady(cells)):
            if is_blank(label):
                unlabelled.append(column)
            else:
                tells_apart[column] = label
        elif not (_is_other_axis(label, cells, column < axis or labelled) or (key in POSITIONS and labelled)):
            values.append(column)
    roles.keys |= dict(zip(unlabelled, table.notes.position_labels(len(unlabelled)), strict=True))
    return values


def _is_other_axis(label: str, cells: Axis, apart: bool) -> bool:
    """`apart` says that its place, or the other labels, already set the column apart from the intensities."""
    return (is_count(cells) and (apart or is_blank(label))) or (axis_rank(label) > 0 and is_ordered(cells))


def _counts_frames(values: Axis) -> bool:
    return values[0] == 1 and _is_steady(values) and bool((values % 1 == 0).all() and values.min() == 1)


def _is_steady(values: Axis) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    return bool(np.count_nonzero(steps) <= 0.3 * len(steps))


def skip_corner(table: Table, roles: Roles) -> None:
    """Make a first row that lies apart from the axis a row of labels, like the `0,1,2` of pandas."""
    axis = table.top[:, next(iter(roles.axes))]
    if len(roles.axes) == 1 and not roles.keys and corner(axis, [table.width - 1]) == 1:
        line = table.sheet.head(table.sheet.start + 1)[-1]
        if table.width == 2 and not (table.top[0] % 1 == 0).all():
            warn(f"a first row, {line[:40]!r}, lies apart from the axis of the others and is left out")
        roles.labels = roles.labels or [(table.cells(line) + [""] * table.width)[: table.width]]
        table.sheet.start += 1
