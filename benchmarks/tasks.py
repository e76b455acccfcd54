"""The tasks on measured mixtures in the shared folder, and the figure that judges each."""

import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

import sersplat
from benchmarks.common import SHARED
from sersplat import Library, Mixtures, Result, Spectra
from sersplat.data.spectra import Floats

DATA = SHARED / "data"
BLANK_GAIN = 100
COVERAGE = (0.88, 0.99)
MOST_FALSE_CALLS = 0.1


@cache
def references(name: str) -> Library:
    return Library.read(DATA / name)


@cache
def known(folder: str, standards: bool = False) -> Mixtures:
    spectra, amounts = ("standards.csv", "standard-amounts.csv") if standards else ("samples.csv", "truth.csv")
    return Mixtures.read(DATA / folder / spectra, DATA / folder / amounts)


def without(library: Library, name: str) -> Library:
    return library.map(lambda part: part[np.array(part.names) != name])


@dataclass(frozen=True)
class Outcome:
    """`more` holds the figures beside the main one."""

    figure: float
    met: bool
    more: dict[str, float]


@dataclass(frozen=True)
class Task:
    name: str
    judge: str
    folder: str
    target: float
    also: tuple[str, ...] = ()
    omit: str = ""

    @property
    def family(self) -> str:
        """Sets of one instrument and the same substances."""
        return self.folder.partition("-")[0]

    @cached_property
    def library(self) -> Library:
        files = (f"{self.folder}/library.csv", *self.also)
        whole = Library(*(part for file in files for part in references(file).parts))
        return without(whole, "blank" if self.judge == "blanks" else self.omit)

    @cached_property
    def standards(self) -> Mixtures | None:
        return known(self.folder, standards=True) if (DATA / self.folder / "standards.csv").exists() else None

    @cached_property
    def samples(self) -> Spectra:
        if self.judge != "blanks":
            return known(self.folder).spectra
        blanks = references(f"{self.folder}/library.csv").blanks
        return Spectra(BLANK_GAIN * blanks.intensities, blanks.shifts)

    @cached_property
    def truth(self) -> Floats:
        """A column for each substance of the library."""
        return known(self.folder).over(self.library.substances).amounts

    def judged(self, result: Result) -> Outcome:
        if self.judge == "blanks":
            return self._at_least(1 - result.present.any(axis=1).mean())
        scored = sersplat.evaluate(result, known(self.folder))
        if self.judge == "identity":
            return self._at_least(scored.accuracy)
        if self.judge == "amounts":
            if not (amounts := scored.overall_amounts):
                return Outcome(np.nan, False, {})
            met = amounts.rmse <= self.target and COVERAGE[0] <= amounts.coverage <= COVERAGE[1]
            return Outcome(amounts.rmse, met, {"coverage": amounts.coverage})
        there = known(self.folder).truth.columns([self.omit])[:, 0] > 0
        flagged = result.flags.get("unknown", np.zeros(len(result), bool))
        false = (result.present & (self.truth == 0)).sum(axis=1)[there].mean()
        outcome = self._at_least((flagged[there].mean() + 1 - flagged[~there].mean()) / 2)
        return replace(outcome, met=outcome.met and false <= MOST_FALSE_CALLS, more={"false calls a sample": false})

    def _at_least(self, figure: float) -> Outcome:
        return Outcome(float(figure), figure >= self.target, {})


def tasks(wanted: Iterable[str] = ()) -> list[Task]:
    """Those with one of these names or judges, or all."""
    listed: dict[str, Any] = tomllib.loads((DATA / "tasks.toml").read_text())
    return [
        Task(name, t["judge"], t.get("folder", name), t["target"], tuple(t.get("also", ())), t.get("omit", ""))
        for name, t in listed.items()
        if not wanted or {name, t["judge"]} & set(wanted)
    ]


def each_blend_left_out(measured: Mixtures, answer: Callable[[Mixtures, Spectra], Any]) -> tuple[list[Any], Floats]:
    """What `answer(standards, spectra)` gives for each blend when the others are the standards, and the truth."""
    answers, truth = [], []
    for blend in np.unique(measured.amounts, axis=0):
        held = (measured.amounts == blend).all(axis=1)
        rest = replace(measured, spectra=measured.spectra[~held], amounts=measured.amounts[~held])
        answers.append(answer(rest, measured.spectra[held]))
        truth.append(measured.amounts[held])
    return answers, np.vstack(truth)
