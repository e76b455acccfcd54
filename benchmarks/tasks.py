"""The tasks on measured spectra in the shared folder. `judges` gives each its figure."""

import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import cache, cached_property
from typing import Any

import numpy as np

import sersplat
from benchmarks import judges
from benchmarks.common import SHARED
from sersplat import Library, Mixtures, Result, Spectra
from sersplat.data.spectra import Floats

DATA = SHARED / "data"
BLANK_GAIN = 100


@cache
def references(name: str) -> Library:
    return Library.read(DATA / name)


@cache
def known(folder: str, standards: bool = False) -> Mixtures:
    spectra, amounts = ("standards.csv", "standard-amounts.csv") if standards else ("samples.csv", "truth.csv")
    return Mixtures.read(DATA / folder / spectra, DATA / folder / amounts)


def without(library: Library, name: str) -> Library:
    return library.map(lambda part: part[np.array(part.names) != name])


def coarsened(spectra: Spectra, step: float) -> Spectra:
    """As a detector whose pixels are `step` cm⁻¹ wide would see them."""
    pixel = np.floor(spectra.shifts / step)
    lit = (pixel[:, None] == np.unique(pixel)).astype(float)
    with np.errstate(invalid="ignore"):
        values = np.nan_to_num(spectra.intensities) @ lit / (~spectra.mask @ lit)
    return spectra.replace(intensities=values, shifts=spectra.shifts @ lit / lit.sum(axis=0))


@dataclass(frozen=True)
class Task:
    """The fields are the keys of tasks.toml, whose `library` is `library_folder` here."""

    name: str
    judge: str
    folder: str
    library_folder: str
    target: float
    peer: float = np.nan
    also: Iterable[str] = ()
    omit: str = ""
    offset: float = 0
    step: float = 0
    alone: bool = False
    blind: bool = False

    @property
    def family(self) -> str:
        """Sets that share their instrument or their library."""
        return self.library_folder.partition("-")[0]

    @cached_property
    def library(self) -> Library:
        """Empty where the references must come from the standards."""
        files = [file for file in (f"{self.library_folder}/library.csv", *self.also) if (DATA / file).exists()]
        whole = Library(*(part for file in files for part in references(file).parts))
        return without(whole, "blank" if self.judge == "blanks" else self.omit)

    @cached_property
    def standards(self) -> Mixtures | None:
        return known(self.folder, standards=True) if (DATA / self.folder / "standards.csv").exists() else None

    @cached_property
    def samples(self) -> Spectra:
        if self.judge == "blanks":
            blanks = references(f"{self.library_folder}/library.csv").blanks
            return Spectra(BLANK_GAIN * blanks.intensities, blanks.shifts)
        spectra = known(self.folder).spectra
        spectra = spectra.replace(shifts=spectra.shifts + self.offset)
        return coarsened(spectra, self.step) if self.step else spectra

    @property
    def known(self) -> Mixtures:
        return replace(known(self.folder), spectra=self.samples)

    @cached_property
    def truth(self) -> Floats:
        """A column for each substance of the library."""
        return self.known.over(self.library.substances).amounts

    def lacking(self) -> dict[str, "Task"]:
        """This task without each substance in turn that some sample holds."""
        held = np.compress(self.known.amounts.any(axis=0), self.known.substances).tolist()
        return {name: replace(self, omit=name) for name in held}

    def analysed(self, **training: Any) -> Result:
        """A method that is trained first learns nothing from the run."""
        if self.alone or self.standards:
            return sersplat.train(self.library, standards=self.standards, **training).analyze(self.samples)
        return sersplat.analyze(self.samples, self.library, **training)

    def judged(self, result: Result) -> judges.Outcome:
        """For the judges that need only one analysis."""
        return judges.OF_A_RESULT[self.judge](self, result)

    def outcome(self, **training: Any) -> judges.Outcome:
        if self.judge in judges.OF_A_RESULT:
            return self.judged(self.analysed(**training))
        return judges.OF_A_TASK[self.judge](self, **training)


def tasks(wanted: Iterable[str] = ()) -> list[Task]:
    """Those whose name or judge matches one of these patterns, or all."""
    found = []
    for name, keys in tomllib.loads((DATA / "tasks.toml").read_text()).items():
        folder = keys.pop("folder", name)
        found.append(Task(name, folder=folder, library_folder=keys.pop("library", folder), **keys))
    return [t for t in found if any(fnmatch(t.name, each) or t.judge == each for each in wanted or "*")]


def each_blend_left_out(measured: Mixtures, answer: Callable[[Mixtures, Spectra], Any]) -> tuple[list[Any], Floats]:
    """What `answer(standards, spectra)` gives for each blend when the others are the standards, and the truth."""
    answers, truth = [], []
    for blend in np.unique(measured.amounts, axis=0):
        held = (measured.amounts == blend).all(axis=1)
        rest = replace(measured, spectra=measured.spectra[~held], amounts=measured.amounts[~held])
        answers.append(answer(rest, measured.spectra[held]))
        truth.append(measured.amounts[held])
    return answers, np.vstack(truth)
