"""Samples taken along a depth, a temperature or a time, as a trend for each substance."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.positions import LEAST_POINTS, Rows, Sources, numeric, positions
from sersplat.data.result import Result
from sersplat.data.spectra import Floats
from sersplat.report import wording

AXES = {"z": ("depth (µm)", 0), "temperature": ("temperature (°C)", 2), "time": ("time (s)", 0)}
"""The first that spans more than its number is taken. Instruments note the time of any scan, and rooms drift."""
MOST_CELLS = 4_000_000
MOST_STEPS = 400
MOST_TRENDS = 8


@dataclass(frozen=True)
class Trend:
    """At each step of a series, with the 95 % interval. Where it was not found: 0, up to what could be missed."""

    title: str
    figure: str
    value: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Course:
    """One series, its most prominent substances first. `rarer` are those found that have no trend."""

    title: str
    axis: str
    steps: Floats
    trends: list[Trend]
    rarer: list[str]


class Series:
    """The figures of samples that have a depth, a temperature or a time. Of too many, every second, fourth, ..."""

    def __init__(self) -> None:
        self._sources, self._parts = Sources(), list[dict[str, NDArray[Any]]]()
        self._samples, self._held, self._stride = 0, 0, 1

    def add(self, result: Result) -> None:
        first, self._samples = self._samples, self._samples + len(result)
        along = {key: numeric(result.metadata, key) for key in AXES}
        if all(values is None for values in along.values()):
            return
        self._substances, self._units = result.substances, result.units
        blank, number = np.full(len(result), np.nan), first + np.arange(len(result))
        x, y, _ = positions(result.metadata, result.shape) or (blank, blank, False)
        figures = ("share", "amount", "amount_low", "amount_high", "detection_limit")
        part = {key: blank if values is None else values for key, values in along.items()}
        part |= {key: getattr(result, key).astype(np.float32) for key in figures}
        part |= {"number": number, "x": x, "y": y, "present": result.present}
        part["file"] = self._sources.numbers(result.metadata, len(result))
        kept = (number % self._stride == 0) & ~result.flags.get("no_signal", np.zeros(len(result), bool))
        self._parts.append({key: values[kept] for key, values in part.items()})
        self._held += int(kept.sum()) * (len(result.substances) + 3)
        if self._held > MOST_CELLS:
            self._stride, self._held = 2 * self._stride, self._held // 2
            self._parts = [{key: v[p["number"] % self._stride == 0] for key, v in p.items()} for p in self._parts]

    def courses(self) -> Iterator[Course]:
        """One for each file that is a series by itself, and one for all the other samples."""
        if not sum(len(part["file"]) for part in self._parts):
            return
        table = {key: np.concatenate([part[key] for part in self._parts]) for key in self._parts[0]}
        rest = [np.empty(0, int)]
        for source, rows in self._sources.split(np.arange(len(table["file"])), table["file"]):
            if source and (course := self._course("/".join(map(wording.plain, source)), table, rows)):
                yield course
            else:
                rest.append(rows)
        if course := self._course("", table, np.concatenate(rest)):
            yield course

    def _course(self, title: str, table: dict[str, NDArray[Any]], rows: Rows) -> Course | None:
        # The points of a map are taken one after another, yet only whole maps can be the steps of a series.
        places = (table["x"][rows] + 1j * table["y"][rows])[np.isfinite(table["x"][rows])]
        most = len(rows) // LEAST_POINTS if len(np.unique(places)) >= LEAST_POINTS else len(rows)
        for key, (axis, span) in AXES.items():
            known = rows[np.isfinite(table[key][rows])]
            distinct = np.unique(table[key][known])
            if 3 <= len(distinct) <= most and np.ptp(distinct) > span and table["present"][known].any():
                known = known[np.argsort(table[key][known], kind="stable")]
                return self._described(title, axis, table[key][known], {k: v[known] for k, v in table.items()})
        return None

    def _described(self, title: str, axis: str, along: Floats, table: dict[str, NDArray[Any]]) -> Course:
        _, step = np.unique(along, return_inverse=True)
        step = step * min(MOST_STEPS, step[-1] + 1) // (step[-1] + 1)
        present = table["present"]
        prominence = (np.nan_to_num(table["share"], nan=1) * present).sum(axis=0)
        places = np.argsort(-prominence - present.any(axis=0), kind="stable")[: present.any(axis=0).sum()]
        trends = [
            self._trend(place, step, {key: v[:, place] for key, v in table.items() if v.ndim == 2})
            for place in places[:MOST_TRENDS]
        ]
        rarer = [wording.plain(self._substances[place]) for place in places[MOST_TRENDS:]]
        return Course(title, axis, _means(along, step), trends, rarer)

    def _trend(self, place: int, step: Rows, own: dict[str, NDArray[Any]]) -> Trend:
        """Amounts if most samples that hold it have one. Their intervals share a calibration, so are only averaged."""
        name, present = wording.plain(self._substances[place]), own["present"]
        if np.isfinite(own["amount"][present]).mean() > 0.5:
            ends = (_means(own[key], step) for key in ("amount", "amount_low", "amount_high"))
            return Trend(name, wording.plain(self._units[place]) or "amount", *ends)
        shared = np.isfinite(own["share"][present]).any()
        values = np.where(present, own["share"] if shared else 1.0, 0.0)
        value, margin = _means(values, step), _margin(values[present]) / np.sqrt(np.bincount(step))
        missed = _means(np.where(present, 0, own["detection_limit"]), step)
        margin = margin * (value > 0)
        return Trend(name, "share" if shared else "found", value, (value - margin).clip(0), value + margin + missed)


def _means(values: Floats, step: Rows) -> Floats:
    known = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(step, np.where(known, values, 0)) / np.bincount(step, known)


def _margin(values: Floats) -> float:
    """Half the 95 % interval of one value, from how each departs from the mean of those before and after it."""
    from scipy.special import stdtrit

    bends = np.abs(np.diff(values[np.isfinite(values)], 2)) / np.sqrt(6)
    if not len(bends):
        return np.nan
    # The few large bends are steps of the series itself. Neighbouring bends overlap, and count for half.
    bends = bends[bends <= 6 * np.median(bends)]
    return float(stdtrit(max(len(bends) / 2, 1), 0.975) * np.sqrt(np.mean(bends**2)))
