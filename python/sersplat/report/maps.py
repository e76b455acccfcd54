"""Samples that have positions, as an image for each substance."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sersplat.data.positions import Rows, Sheet, Sources, domains, positions, steps
from sersplat.data.result import Result
from sersplat.data.spectra import Floats
from sersplat.report import wording

MOST_POINTS = 2_000_000
MOST_FOUND = 8_000_000
LONGEST_SIDE = 2000
SIDE = 400
"""A map of more than `SIDE`² points, or longer than `LONGEST_SIDE`, is drawn at a coarser pitch."""
WITNESSES = 4
"""Touching points share some of their errors, so no more than these count as separate evidence."""


@dataclass(frozen=True)
class Grid:
    """`rows[j, i]` is the member drawn at `x[i]`, `y[j]`, or -1. `downwards`: y counts an array's rows."""

    title: str
    x: Floats
    y: Floats
    rows: Rows
    members: Rows
    step: Floats
    downwards: bool

    @property
    def points(self) -> int:
        return len(self.members)

    @property
    def unit(self) -> str:
        return "px" if self.downwards else "µm"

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


class Domains(NamedTuple):
    """A substance's particles or domains in one map, the largest first, each with its centre."""

    points: Rows
    area: Floats
    x: Floats
    y: Floats


class Maps:
    """Positions and what was found there, for the first `MOST_POINTS` samples from the first that has a position."""

    def __init__(self) -> None:
        self.cut_short = self._downwards = False
        self._samples = self._points = self._found = 0
        self._sources = Sources()
        self._parts: list[dict[str, NDArray[Any]]] = []

    def add(self, result: Result) -> None:
        first, self._samples = self._samples, self._samples + len(result)
        if (given := positions(result.metadata, result.shape)) is None:
            return
        if self._points >= MOST_POINTS or self._found >= MOST_FOUND:
            self.cut_short = True
            return
        self._substances, self._units, self._downwards = result.substances, result.units, given[2]
        cells = np.nonzero(result.present)
        self._parts.append(
            {
                "row": first + np.arange(len(result)),
                "file": self._sources.numbers(result.metadata, len(result)),
                "x": given[0],
                "y": given[1],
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
        x, y, places = (self._column(key) for key in ("x", "y", "place"))
        # Where several points share a pixel, the one with the rarest substance is drawn.
        rarity = np.zeros(len(x))
        np.maximum.at(rarity, self._column("point"), 1 / np.bincount(places)[places])
        for source, layer, points in self._sheets():
            title = ", ".join(filter(None, ["/".join(map(wording.plain, source)), f"layer {layer}" * bool(layer)]))
            points = points[np.argsort(rarity[points], kind="stable")]
            step = steps(x[points], y[points])
            xs, ys, drawn = _raster(x[points], y[points], float(step.min()))
            yield Grid(title, xs, ys, np.where(drawn >= 0, points[drawn], -1), points, step, self._downwards)

    def prominent(self, grid: Grid, without: Collection[int] = ()) -> list[int]:
        """The places of the substances found in a map, by the sum of their shares."""
        cells = np.isin(self._column("point"), grid.members)
        sums = np.bincount(self._column("place")[cells], self._strengths()[cells])
        return [k for k in np.argsort(-sums, kind="stable")[: np.count_nonzero(sums)].tolist() if k not in without]

    def domains(self, grid: Grid, place: int) -> Domains:
        """A particle ends where its share falls to half of its highest, however far its light reaches."""
        cells = np.flatnonzero((self._column("place") == place) & np.isin(self._column("point"), grid.members))
        x, y = (self._column(key)[self._column("point")[cells]] for key in "xy")
        labels, strengths = domains(x, y, grid.step), self._strengths()[cells]
        highest = np.zeros(len(cells))
        np.maximum.at(highest, labels, strengths)
        x, y = (values[strengths >= highest[labels] / 2] for values in (x, y))
        labels = domains(x, y, grid.step)
        points = np.bincount(labels)
        x, y = (np.bincount(labels, values) / points for values in (x, y))
        order = np.lexsort((x, y, -points))
        return Domains(points[order], points[order] * grid.step.prod(), x[order], y[order])

    def joint_odds(self, places: Rows) -> Floats:
        """For each substance, the highest product of the odds of up to `WITNESSES` calls in one of its domains."""
        best = np.zeros(len(places))
        for sheet in self._sheets() if len(places) else ():
            x, y, points = (self._column(key) for key in ("x", "y", "point"))
            step = steps(x[sheet.points], y[sheet.points])
            inside = np.flatnonzero(np.isin(points, sheet.points) & np.isin(self._column("place"), places))
            for number, place in enumerate(places):
                if len(cells := inside[self._column("place")[inside] == place]):
                    labels = domains(x[points[cells]], y[points[cells]], step)
                    each = odds(self._column("probability")[cells])
                    order = np.lexsort((-each, labels))
                    counted = order[np.arange(len(order)) - np.searchsorted(labels[order], labels[order]) < WITNESSES]
                    best[number] = max(best[number], np.exp(np.bincount(labels[counted], np.log(each[counted])).max()))
        return best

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

    def _sheets(self) -> Iterator[Sheet]:
        return self._sources.sheets(*map(self._column, ("x", "y", "file"))) if self._parts else iter(())

    def _strengths(self) -> Floats:
        """Shares, above 0. A model that gives none counts each call alike."""
        return np.nan_to_num(self._column("share"), nan=1).clip(1e-6)

    def _column(self, key: str) -> NDArray[Any]:
        if len(self._parts) > 1:
            self._parts = [{name: np.concatenate([part[name] for part in self._parts]) for name in self._parts[0]}]
        return self._parts[0][key]


def odds(probability: Floats) -> Floats:
    chances = probability.astype(float).clip(1e-7, 1 - 1e-7)
    return chances / (1 - chances)


def _raster(x: Floats, y: Floats, spacing: float) -> tuple[Floats, Floats, Rows]:
    """Pixel centres, and the point that each pixel shows. Of the points in one pixel, the last wins."""
    (xs, columns), (ys, lines) = (np.unique(values, return_inverse=True) for values in (x, y))
    if len(xs) * len(ys) <= min(4 * len(x), SIDE**2) and max(len(xs), len(ys)) <= LONGEST_SIDE:
        drawn = np.full((len(ys), len(xs)), -1)
    else:
        from scipy.spatial import KDTree

        # Scattered, turned or jittered positions: each pixel shows the nearest point, if one is near.
        tree = KDTree(np.column_stack([x, y]))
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
