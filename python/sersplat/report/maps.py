"""Samples that have positions, as an image for each substance."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.result import Result
from sersplat.data.spectra import Floats
from sersplat.report import wording

Rows = NDArray[np.integer[Any]]

LEAST_POINTS = 4
MOST_POINTS = 2_000_000
MOST_FOUND = 8_000_000
LONGEST_SIDE = 2000
SIDE = 400
"""A map of more than `SIDE`² points, or longer than `LONGEST_SIDE`, is drawn at a coarser pitch."""


@dataclass(frozen=True)
class Grid:
    """`rows[j, i]` is the sample drawn at `x[i]`, `y[j]`, or -1. `downwards`: y counts an array's rows."""

    title: str
    x: Floats
    y: Floats
    rows: Rows
    points: int
    downwards: bool

    @property
    def coarse(self) -> bool:
        return len(np.unique(self.rows[self.rows >= 0])) < self.points


@dataclass(frozen=True)
class Layer:
    """A figure for each sample of the analysis; NaN where the spectrum gave none.

    The colour scale reaches at least to `least_top`, so that mere noise does not fill it.
    """

    title: str
    figure: str
    values: Floats
    least_top: float = 0

    def image(self, grid: Grid) -> Floats:
        return np.where(grid.rows >= 0, self.values[grid.rows], np.nan)


class Maps:
    """Positions and what was found there, for the first `MOST_POINTS` samples from the first that has a position."""

    def __init__(self) -> None:
        self.cut_short = self._downwards = False
        self._samples = self._points = self._found = 0
        self._files: dict[tuple[str, ...], int] = {("", ""): 0}
        self._parts: list[dict[str, NDArray[Any]]] = []

    def add(self, result: Result) -> None:
        first, self._samples = self._samples, self._samples + len(result)
        if (positions := _positions(result)) is None:
            return
        if self._points >= MOST_POINTS or self._found >= MOST_FOUND:
            self.cut_short = True
            return
        self._substances, self._units, self._downwards = result.substances, result.units, positions[2]
        sources = zip(*(result.metadata.get(key, [""] * len(result)) for key in ("folder", "file")), strict=True)
        cells = np.nonzero(result.present)
        self._parts.append(
            {
                "row": first + np.arange(len(result)),
                "file": np.array([self._files.setdefault(source, len(self._files)) for source in sources], np.int32),
                "x": positions[0],
                "y": positions[1],
                "dead": result.flags.get("no_signal", np.zeros(len(result), bool)),
                "unexplained": result.unexplained.astype(np.float32),
                "point": (self._points + cells[0]).astype(np.int32),
                "place": cells[1].astype(np.int16),
                **{key: getattr(result, key)[cells].astype(np.float32) for key in ("amount", "share", "probability")},
            }
        )
        self._points += len(result)
        self._found += len(cells[0])

    def sample_rows(self, grid: Grid) -> Rows:
        """`grid.rows` counts only the samples with positions; these count all."""
        return np.where(grid.rows >= 0, self._column("row")[grid.rows], -1)

    def grids(self) -> Iterator[Grid]:
        """One for each file, and within a file for each time that its positions come round again."""
        if not self._parts:
            return
        x, y, files = (self._column(key) for key in ("x", "y", "file"))
        placed = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        # Where several points share a pixel, the one with the rarest substance is drawn.
        places, rarity = self._column("place"), np.zeros(len(x))
        np.maximum.at(rarity, self._column("point"), 1 / np.bincount(places)[places])
        # Files of a spectrum or two each may form one map together.
        files, sources = np.where(np.bincount(files)[files] < LEAST_POINTS, 0, files), list(self._files)
        for members in _split(placed, files[placed]):
            visits = [v for v in _split(members, _visit(x[members], y[members])) if len(v) >= LEAST_POINTS]
            for number, points in enumerate(visits, start=1):
                source = "/".join(map(wording.plain, filter(None, sources[files[points[0]]])))
                title = [source, f"layer {number}" if len(visits) > 1 else ""]
                points = points[np.argsort(rarity[points], kind="stable")]
                xs, ys, drawn = _raster(x[points], y[points])
                rows = np.where(drawn >= 0, points[drawn], -1)
                yield Grid(", ".join(filter(None, title)), xs, ys, rows, len(points), self._downwards)

    def commonest(self, grid: Grid) -> list[int]:
        """The places of the substances found in a map, most often found first."""
        counts = np.bincount(self._column("place")[np.isin(self._column("point"), grid.rows)])
        return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()

    def substance(self, place: int) -> Layer:
        """Amounts if every point that holds the substance has one, else shares, else probabilities."""
        cells = self._column("place") == place
        key = next((key for key in ("amount", "share") if np.isfinite(self._column(key)[cells]).all()), "probability")
        values = np.where(self._column("dead"), np.nan, 0.0)
        values[self._column("point")[cells]] = self._column(key)[cells]
        unit = wording.plain(self._units[place]) if key == "amount" else ""
        return Layer(wording.plain(self._substances[place]), f"{key} ({unit})" if unit else key, values)

    def unexplained(self) -> Layer:
        values = np.where(self._column("dead"), np.nan, self._column("unexplained"))
        return Layer("unexplained", "share", values, least_top=0.25)

    def _column(self, key: str) -> NDArray[Any]:
        if len(self._parts) > 1:
            self._parts = [{name: np.concatenate([part[name] for part in self._parts]) for name in self._parts[0]}]
        return self._parts[0][key]


def _positions(result: Result) -> tuple[Floats, Floats, bool] | None:
    columns = [result.metadata.get(key) for key in "xy"]
    if len(given := [c.astype(float) for c in columns if c is not None and c.dtype.kind in "fiu"]) == 2:
        return given[0], given[1], False
    if len(result.shape) < 2:
        return None
    y, x = np.indices(result.shape)[-2:].reshape(2, -1).astype(float)
    return x, y, True


def _split(items: Rows, keys: Rows) -> list[Rows]:
    order = np.argsort(keys, kind="stable")
    return np.split(items[order], np.flatnonzero(np.diff(keys[order])) + 1)


def _visit(x: Floats, y: Floats) -> Rows:
    """How many earlier points lie at the same position: the layer of a depth or time series."""
    order, steps = np.lexsort((x, y)), np.arange(len(x))
    fresh = (np.diff(x[order], prepend=np.nan) != 0) | (np.diff(y[order], prepend=np.nan) != 0)
    visits = np.empty(len(x), dtype=np.intp)
    visits[order] = steps - np.maximum.accumulate(np.where(fresh, steps, 0))
    return visits


def _raster(x: Floats, y: Floats) -> tuple[Floats, Floats, Rows]:
    """Pixel centres, and the point that each pixel shows. Of the points in one pixel, the last wins."""
    (xs, columns), (ys, lines) = (np.unique(values, return_inverse=True) for values in (x, y))
    if len(xs) * len(ys) <= min(4 * len(x), SIDE**2) and max(len(xs), len(ys)) <= LONGEST_SIDE:
        drawn = np.full((len(ys), len(xs)), -1)
    else:
        from scipy.spatial import KDTree

        # Scattered, turned or jittered positions: each pixel shows the nearest point, if one is near.
        tree = KDTree(np.column_stack([x, y]))
        spacing = float(np.median(tree.query(tree.data[:: len(x) // 5000 + 1], k=2)[0][:, 1]))
        extent = max(np.ptp(x), np.ptp(y))
        pitch = max(spacing / 4, extent / (SIDE - 1))
        reach = max(0.75 * spacing, extent / 80)
        margin = min(spacing / 2, extent / 20)
        xs, ys = (np.arange(v.min() - margin, v.max() + margin + pitch, pitch) for v in (x, y))
        columns, lines = (np.rint((v - axis[0]) / pitch).astype(np.intp) for v, axis in ((x, xs), (y, ys)))
        distances, nearest = tree.query(np.stack(np.meshgrid(xs, ys), axis=-1), distance_upper_bound=reach)
        drawn = np.where(np.isfinite(distances), nearest, -1)
    drawn[lines, columns] = -1
    np.maximum.at(drawn, (lines, columns), np.arange(len(x)))
    return xs, ys, drawn
