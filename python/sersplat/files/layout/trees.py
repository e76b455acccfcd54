"""Spectra among named arrays, as in a NumPy, MATLAB, HDF5 or JSON file."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sersplat.data.settings import in_usual_unit
from sersplat.data.spectra import CHUNK_VALUES, MAX_POINTS, Spectra
from sersplat.errors import InputError
from sersplat.files.axes import laser_line, raman_shifts, unit_of
from sersplat.files.layout.conventions import stated_settings
from sersplat.files.layout.grids import grid_spectra
from sersplat.files.layout.headers import axis_rank, grade_of, wanted_stages
from sersplat.files.layout.labels import NAMES, key_of
from sersplat.files.layout.metadata import METADATA, with_settings
from sersplat.files.layout.ramps import is_ramp
from sersplat.files.layout.shapes import MANY_NUMBERS
from sersplat.files.layout.table import NoSpectraError, likeness

# Patterns of array names, the surest first.
_VALUES = (r"(raman.?)?intensit(y|ies)", r"spectr(a|um)", r"processed", r"counts|data|signal", r"y|x")
_NAMES = (r"substances?", r"samples?", r"names?", r"labels?")


@dataclass(frozen=True)
class Array:
    """An array in a file, read only when it is needed.

    Attributes:
        whole: Reads it.
        rows: Reads it so many spectra at a time, if its last axis is the spectral one.
        notes: Its own labelled values.
        dimensions: The names of the arrays that are its axes, if the file gives them.
        is_signal: The file marks it as the one that holds the intensities.
    """

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    whole: Callable[[], NDArray[Any]]
    rows: Callable[[int], Iterator[NDArray[Any]]] | None = None
    unit: str = ""
    notes: Mapping[str, Any] = field(default_factory=dict)
    dimensions: tuple[str, ...] = ()
    is_signal: bool = False

    @classmethod
    def of(cls, values: NDArray[Any], unit: str = "") -> Array:
        return cls(values.shape, values.dtype, lambda: values, unit=unit)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_line(self) -> bool:
        return self.dtype.kind in "fiu" and 2 <= self.size <= MAX_POINTS and self.size in self.shape

    def fits(self, axis: Array) -> bool:
        return self.dtype.kind in "fiuO" and self.size > 0 and axis.size in (*self.shape[:1], *self.shape[-1:])


Tree = Mapping[str, Any]
"""Groups within groups, down to `Array`s and single numbers or texts."""


class _Axis(NamedTuple):
    """`sureness` is 3 if its name or unit says what it is, 2 if it rises as shifts do, 1 if it is only called x."""

    key: str
    array: Array
    sureness: int


@dataclass(frozen=True)
class _Set:
    """An array of spectra, with its way from the root. Without an axis, it is a table that includes one."""

    way: tuple[str, ...]
    values: Array
    axis: _Axis | None
    beside: Mapping[str, Array]
    notes: list[tuple[str, Any]]


def tree_spectra(tree: Tree, laser: float | None, advice: str) -> Iterator[Spectra]:
    """The spectra of every group that holds intensities and their axis. `advice` says how to save a file that has none.

    Arrays with a value for each spectrum become metadata, and single values are read as an instrument's notes.
    """
    sets = _sets(tree, (), None)
    if not sets:
        arrays = dict(_leaves(tree))
        sizes = [each.size for each in arrays.values() if isinstance(each, Array) and each.dtype.kind in "fiuO"]
        listed = ", ".join(list(arrays)[:12]) + (", ..." if len(arrays) > 12 else "")
        error = InputError if max(sizes, default=0) >= MANY_NUMBERS else NoSpectraError
        raise error(f"among {listed or 'no arrays'} there is no axis with intensities: {advice}")
    # A group of positions also has an x and a y.
    sureness = [each.axis.sureness if each.axis else 2 for each in sets]
    sets = [each for each, own in zip(sets, sureness, strict=True) if own == max(sureness)]
    varying = [
        place for place in range(max(len(each.way) for each in sets)) if len({s.way[place:][:1] for s in sets}) > 1
    ]
    ways = ["/".join(each.way[place] for place in varying if place < len(each.way)) for each in sets]
    titles = [next((str(text) for label, text in each.notes if key_of(label)[0] in NAMES), "") for each in sets]
    for each, name in zip(sets, titles if len(set(titles)) == len(sets) > 1 else ways, strict=True):
        settings = stated_settings([*each.values.notes.items(), *each.notes])
        line = laser_line(settings.get("laser"), laser)
        for chunk in _spectra(each, line) if each.axis else grid_spectra(each.values.whole(), line):
            names = chunk.names if chunk.named else [name] * len(chunk) if name else None
            yield Spectra(chunk.intensities, chunk.shifts, names, settings | chunk.metadata)


def _sets(group: Tree, way: tuple[str, ...], above: _Axis | None) -> list[_Set]:
    """`above` is the axis of the enclosing groups."""
    arrays = {key: each for key, each in group.items() if isinstance(each, Array)}
    own = _axis(arrays, any(isinstance(each, Mapping) for each in group.values()))
    own = None if own and above and own.sureness < above.sureness else own
    inner = {key: each for key, each in group.items() if isinstance(each, Mapping)}
    # The notes of groups without spectra, such as `instrument`, hold for all if they agree.
    notes = [(key, each) for key, each in group.items() if not isinstance(each, Array | Mapping)]
    deeper: list[_Set] = []
    others: dict[str, set[Any]] = {}
    for key, each in inner.items():
        found = _sets(each, (*way, key), own or above)
        deeper += found
        for label, leaf in () if found else _leaves(each):
            others.setdefault(label, set()).update(() if isinstance(leaf, Array) else [leaf])
    notes += [(label, leaves.pop()) for label, leaves in others.items() if len(leaves) == 1]
    axis = own or above
    keys = _intensities(arrays, axis, way[-1] if way and not own else "") if axis else []
    here = [
        _Set((*way, key), arrays[key], axis, {k: a for k, a in arrays.items() if k not in keys}, []) for key in keys
    ]
    tables = [] if keys else [key for key, each in arrays.items() if _is_table(each)]
    # ramanchada keeps each step of its processing beside the measurement.
    here += [_Set((*way, key), arrays[key], None, {}, []) for key in (["raw"] if "raw" in tables else tables)]
    return [replace(one, notes=one.notes + notes) for one in (here if "raw" in tables else here + deeper)]


def _leaves(group: Tree) -> Iterator[tuple[str, Any]]:
    for key, each in group.items():
        yield from _leaves(each) if isinstance(each, Mapping) else [(key, each)]


def _axis(arrays: Mapping[str, Array], has_groups: bool) -> _Axis | None:
    """By its name or unit, else by rising as shifts do."""

    def rank(key: str, line: Array) -> float:
        name = re.sub("^axis$", "x", key, flags=re.IGNORECASE)
        is_length = line.unit and not unit_of(line.unit) and in_usual_unit("x", 1, line.unit) is not None
        if is_length or not (has_groups or any(each.fits(line) for each in arrays.values() if each is not line)):
            return 0
        told = max(axis_rank(name), axis_rank(f"x ({line.unit})") if unit_of(line.unit) else 0)
        if told > 1.5:
            return 3 + told / 10
        values = line.whole().reshape(-1).astype(np.float64)
        return told / 10 + (2 if is_ramp(values) and likeness(values) >= 3 else told > 0)

    ranks = {key: rank(key, each) for key, each in arrays.items() if each.is_line and not key.startswith(METADATA)}
    best = max(ranks, key=ranks.__getitem__, default="")
    return _Axis(best, arrays[best], int(ranks[best])) if ranks.get(best) else None


def _intensities(arrays: Mapping[str, Array], axis: _Axis, group: str) -> list[str]:
    """`group` is the group's name, if the axis is not its own."""
    fitting = [key for key, each in arrays.items() if each is not axis.array and each.fits(axis.array)]
    fitting = [key for key in fitting if not (arrays[key].is_line and is_ramp(arrays[key].whole().reshape(-1)))]
    named = [key for key in fitting if arrays[key].is_signal] or [key for n in _VALUES for key in _matching(n, fitting)]
    if named and not re.fullmatch("spectra", group, re.IGNORECASE):
        return named[:1]
    fitting = [key for key in fitting if arrays[key].dtype.kind != "O"]
    fitting = [key for key in fitting if grade_of(key) != 0] or fitting  # no dark, background or errors
    return [key for key, wanted in zip(fitting, wanted_stages(fitting), strict=True) if wanted]


def _is_table(array: Array) -> bool:
    """Whether its first row or column is an axis."""
    if len(array.shape) != 2 or array.dtype.kind not in "fiu" or min(array.shape) < 2:
        return False
    values = array.whole()
    return any(is_ramp(line) and likeness(line) >= 3 for line in (values[0, 1:] * 1.0, values[1:, 0] * 1.0))


def _matching(name: str, keys: list[str]) -> list[str]:
    return [key for key in keys if re.fullmatch(name, key, re.IGNORECASE)]


def _spectra(found: _Set, laser: float | None) -> Iterator[Spectra]:
    assert found.axis
    (axis_key, axis, _), values = found.axis, found.values
    points = axis.size
    shifts = raman_shifts(axis.whole().reshape(-1), axis.unit if unit_of(axis.unit) else axis_key, laser)
    # In a square array only the names of its dimensions can tell.
    last = values.shape[-1] == points and values.dimensions[:1] * (values.shape[0] == points) != (axis_key,)
    leading = values.shape[:-1] if last else values.shape[1:]
    columns = _columns({key: each for key, each in found.beside.items() if each is not axis}, leading, values, last)
    keys = list(columns)
    names = next((columns.pop(key) for name in _NAMES for key in _matching(name, keys)), None)
    if names is not None and _matching(_NAMES[0], keys):
        columns["substance"] = names  # as in a text table, where a library looks for it
    columns, first = with_settings({key.removeprefix(METADATA): each for key, each in columns.items()}, places=True), 0
    for rows in _rows(values, points, last):
        some = slice(first, first := first + len(rows))
        metadata = {key: column[some] for key, column in columns.items()}
        yield Spectra(rows, shifts, None if names is None else list(names[some]), metadata)


def _rows(values: Array, points: int, last: bool) -> Iterator[NDArray[Any]]:
    rows = max(CHUNK_VALUES // points, 1)
    if last and values.rows:
        yield from (some.reshape(-1, points) for some in values.rows(rows))
        return
    whole = (values.whole() if last else np.moveaxis(values.whole(), 0, -1)).reshape(-1, points)
    yield from (whole[first : first + rows] for first in range(0, len(whole), rows))


def _columns(
    arrays: Mapping[str, Array], leading: tuple[int, ...], values: Array, last: bool
) -> dict[str, NDArray[Any]]:
    """The arrays that have a value for each spectrum, for all, or for each line of a map."""
    count, columns = math.prod(leading), {}
    dimensions = values.dimensions[:-1] if last else values.dimensions[1:]
    for key, each in arrays.items():
        label = f"{key} ({each.unit})" if each.unit and key_of(key)[0] else key
        along = [place for place, size in enumerate(leading) if each.shape == (size,)]
        if each.shape in ((count,), leading) or (not each.shape and not each.dtype.hasobject):
            column = np.broadcast_to(each.whole().reshape(-1), count)
        elif along and (key in dimensions or key_of(key)[0] in ("x", "y", "z")):
            place = dimensions.index(key) if key in dimensions else along[-1 if key_of(key)[0] == "x" else 0]
            column = each.whole()[np.unravel_index(np.arange(count), leading)[place]]
        else:
            continue
        columns[label] = np.char.decode(column, errors="replace") if column.dtype.kind == "S" else column
    return columns
