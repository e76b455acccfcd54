"""Where the samples of a run lie: which of them form a map, and which are neighbours."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sersplat.data.spectra import Floats

Rows = NDArray[np.integer[Any]]

LEAST_POINTS = 4
TOUCHING = 1.5
"""In steps. It takes in the diagonals of a grid."""
BLOCK = 1 << 16


class Sheet(NamedTuple):
    """The points of one map. `layer` counts from 1 if their positions come round again, and is 0 if not."""

    source: tuple[str, ...]
    layer: int
    points: Rows


class Sources:
    """Numbers for the files of a run. 0 stands for none."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, ...], int] = {("", ""): 0}

    def numbers(self, metadata: Mapping[str, NDArray[Any]], count: int) -> Rows:
        sources = zip(*(metadata.get(key, [""] * count) for key in ("folder", "file")), strict=True)
        return np.array([self._numbers.setdefault(source, len(self._numbers)) for source in sources], np.int32)

    def split(self, points: Rows, files: Rows) -> Iterator[tuple[tuple[str, ...], Rows]]:
        """The `points` of each file. Files of a spectrum or two each go together."""
        files, sources = np.where(np.bincount(files)[files] < LEAST_POINTS, 0, files), list(self._numbers)
        for members in filter(len, _split(points, files[points])):
            yield tuple(filter(None, sources[files[members[0]]])), members

    def sheets(self, x: Floats, y: Floats, files: Rows) -> Iterator[Sheet]:
        """One for each file, and within a file for each time that its positions come round again."""
        for source, members in self.split(np.flatnonzero(np.isfinite(x) & np.isfinite(y)), files):
            visits = [v for v in _split(members, _visit(x[members], y[members])) if len(v) >= LEAST_POINTS]
            for number, points in enumerate(visits, start=1):
                yield Sheet(source, number * (len(visits) > 1), points)


def numeric(metadata: Mapping[str, NDArray[Any]], key: str) -> Floats | None:
    column = metadata.get(key)
    return column.astype(float) if column is not None and column.dtype.kind in "fiu" else None


def positions(metadata: Mapping[str, NDArray[Any]], shape: tuple[int, ...]) -> tuple[Floats, Floats, bool] | None:
    """x and y, and whether they count an array's columns and rows."""
    x, y = numeric(metadata, "x"), numeric(metadata, "y")
    if x is not None and y is not None:
        return x, y, False
    if len(shape) < 2:
        return None
    rows, columns = np.indices(shape)[-2:].reshape(2, -1).astype(float)
    return columns, rows, True


def steps(x: Floats, y: Floats) -> Floats:
    """Along x and y, of distinct points. Off a grid, both are the usual distance to the nearest point."""
    from scipy.spatial import KDTree

    xs, ys = np.unique(x), np.unique(y)
    if min(len(xs), len(ys)) > 1 and len(xs) * len(ys) <= 4 * len(x):
        return np.array([np.median(np.diff(xs)), np.median(np.diff(ys))])
    order = np.lexsort((x, y))
    tree = KDTree(np.column_stack([x[order], y[order]]))
    return np.full(2, np.median(tree.query(tree.data[:: len(x) // 5000 + 1], k=2)[0][:, 1]))


def neighbours(x: Floats, y: Floats, step: Floats) -> Rows:
    """(N, 8): the points that touch each of N distinct ones, filled up with N."""
    from scipy.spatial import KDTree

    # Sorted, so that ties between equally near points do not go by the order of the input.
    order = np.lexsort((x, y))
    tree = KDTree(np.column_stack([x[order], y[order]]) / step)
    near, back = np.empty((len(x), 8), np.int32), np.append(order, len(x))
    for start in range(0, len(x), BLOCK):
        block = slice(start, start + BLOCK)
        near[order[block]] = back[tree.query(tree.data[block], k=range(2, 10), distance_upper_bound=TOUCHING)[1]]
    return near


def domains(x: Floats, y: Floats, step: Floats) -> Rows:
    """For each point, a number from 0 that it shares with all that it is joined to by touching points."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    near = neighbours(x, y, step)
    pairs = np.nonzero(near < len(x))
    links = coo_array((np.ones(len(pairs[0]), bool), (pairs[0], near[pairs])), shape=(len(x), len(x)))
    return connected_components(links, directed=False)[1]


def _split(items: Rows, keys: Rows) -> list[Rows]:
    order = np.argsort(keys, kind="stable")
    return np.split(items[order], np.flatnonzero(np.diff(keys[order])) + 1)


def _visit(x: Floats, y: Floats) -> Rows:
    """How many earlier points lie at the same position: the layer of a depth or time series."""
    order, counts = np.lexsort((x, y)), np.arange(len(x))
    fresh = (np.diff(x[order], prepend=np.nan) != 0) | (np.diff(y[order], prepend=np.nan) != 0)
    visits = np.empty(len(x), dtype=np.intp)
    visits[order] = counts - np.maximum.accumulate(np.where(fresh, counts, 0))
    return visits
