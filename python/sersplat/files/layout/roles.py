"""What each column holds, in a table whose axis runs down a column."""

from dataclasses import dataclass, field

import numpy as np

from sersplat.errors import InputError
from sersplat.files.axes import Axis, is_count
from sersplat.files.layout.headers import PEAKS, axis_rank, axis_unit, column_labels, grade_of, label_rows
from sersplat.files.layout.labels import NAMES, POSITIONS, is_blank, key_of, position_keys
from sersplat.files.layout.table import Table, corner, is_ordered, likeness, order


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
    rows = label_rows(table.above, table.sheet.separator, table.width, int(np.argmax(filled | table.wordy)))
    labels = column_labels(rows, table.width)
    numeric = np.flatnonzero(filled & ~table.wordy).tolist()
    axes = _find_axes(table, numeric, labels)
    if not axes or len(numeric) < 2 or len(table.top) < 2:
        return None
    if len(table.top) <= 300 and any(PEAKS.search(label) for label in labels):
        raise InputError("it is a list of peaks: export the whole spectrum")
    axis = table.top[:, axes[0]]
    unit = axis_unit(rows, axes[0], table.above, table.noted_unit)
    roles = Roles(rows, {column: [] for column in axes}, unit, likeness(axis))
    roles.mixed = len(axes) == 1 and bool(np.mean(axis[1:] == axis[:-1]) > 0.3)
    values = _take_metadata(table, roles, labels)
    grades = [grade_of(labels[column]) for column in values]
    best = max((grade for grade in grades if grade), default=None)
    for column, grade in zip(values, grades, strict=True):
        if best is None or grade in (None, best):
            roles.axes[axes[max(int(np.searchsorted(axes, column)) - 1, 0)]].append(column)
    return roles if values else None


def _find_axes(table: Table, numeric: list[int], labels: list[str]) -> list[int]:
    """The column of the axis, or of each axis where every spectrum has its own."""
    top = table.top
    ranks = {column: axis_rank(labels[column]) for column in numeric if labels[column]}
    if table.wordy.sum() > 1:
        ranks = {column: rank for column, rank in ranks.items() if key_of(labels[column])[0] != "x"}
    # A label as plain as `Raman shift` is believed even over rows in no order.
    ranks = {column: rank for column, rank in ranks.items() if rank >= 4 or (rank and is_ordered(top[:, column]))}
    if max(ranks.values(), default=0) > 1:
        best = [column for column, rank in ranks.items() if rank == max(ranks.values())]
        ordered = [column for column in best if is_ordered(top[:, column])] or best[:1]
        return [column for column in ordered if column - 1 not in ordered]
    free = [c for c in numeric[:8] if c not in ranks and not key_of(labels[c])[0] and grade_of(labels[c]) is None]
    scores = {column: likeness(top[:, column]) for column in free}
    # Beside a column of names, or at the start of a few long rows, some numbers in order are no axis.
    tabular = (table.wordy.any() and any(labels)) or (len(top) < 8 and 2 * len(top) < table.width < 8000)
    for column, score in scores.items():
        before = [_is_steady(top[:, other]) or is_count(top[:, other]) for other in numeric if other < column]
        if score >= 3 or (score == 2 and all(before) and column != numeric[-1] and not tabular):
            pairs = numeric[::2] if not before and len(numeric) % 2 == 0 and score >= 3 else [column]
            return pairs if all(_is_like(top[:, other], top[:, column]) for other in pairs[1:]) else [column]
    # Pixel numbers, which will be refused by name.
    return list(ranks)[:1] or [column for column, score in scores.items() if score == 1 and not tabular][:1]


def _is_like(column: Axis, axis: Axis) -> bool:
    return likeness(column) >= 3 and order(column) > 0.99 and abs(column[0] - axis[0]) < 2000


def _take_metadata(table: Table, roles: Roles, labels: list[str]) -> list[int]:
    """Give `roles` its keys and extras, and return the columns that are left for intensities."""
    values, unlabelled, axis = [], [], min(roles.axes)
    labelled = any(grade_of(label) and key_of(label)[0] != "y" for label in labels[:32])
    for column, label in enumerate(labels):
        if column in roles.axes:
            continue
        cells, key, grade = table.top[:, column], key_of(label)[0], grade_of(label)
        tells_apart = roles.keys if roles.mixed or key in (*NAMES, *POSITIONS) else roles.extras
        # Only its label, or its place in front of the axis, tells metadata from a spectrum that is flat.
        may_describe = len(roles.axes) == 1 and (key or (grade is None and (column < axis or labelled)))
        if table.wordy[column] or (key in NAMES and np.isnan(cells).all()):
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
    roles.keys |= dict(zip(unlabelled, position_keys(len(unlabelled)), strict=True))
    return values


def _is_other_axis(label: str, cells: Axis, apart: bool) -> bool:
    """`apart` says that its place, or the other labels, already set the column apart from the intensities."""
    return (is_count(cells) and (apart or is_blank(label))) or (axis_rank(label) > 0 and is_ordered(cells))


def _is_steady(values: Axis) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    return bool(np.count_nonzero(steps) <= 0.3 * len(steps))


def skip_corner(table: Table, roles: Roles) -> None:
    """Make a first row that lies apart from the axis a row of labels, like the `0,1,2` of pandas."""
    if len(roles.axes) == 1 and not roles.keys and corner(table.top[:, next(iter(roles.axes))]) == 1:
        line = table.sheet.head(table.sheet.start + 1)[-1]
        roles.labels = roles.labels or [(table.cells(line) + [""] * table.width)[: table.width]]
        table.sheet.start += 1
