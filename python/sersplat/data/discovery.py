"""What was learnt from a run."""

from __future__ import annotations

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from sersplat.data import backends
from sersplat.data.library import Library
from sersplat.data.spectra import Spectra

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

UNKNOWN = r"unknown \d+"
"""The pattern of a recovered component's name."""
LEAST_OFFSET = 2.0
"""In cm⁻¹. A smaller offset is reported and left in the spectra."""


@dataclass(frozen=True)
class Component:
    """Something that recurs in a run and is in no reference.

    Attributes:
        spectrum: Without its baseline, as strong as in the samples that hold much of it.
        samples: How many of the run's spectra clearly hold it; an estimate for a run of over 1,000.
        bands: In cm⁻¹, the strongest first.
        nearest: The most similar substances of the library, each with a cosine.
        caveats: Why its spectrum may not be that of one pure substance.
        shared: Whether nearly every sample holds it, as with a matrix, a solvent or a substrate.
    """

    spectrum: Spectra
    samples: int
    bands: list[float]
    nearest: list[tuple[str, float]]
    caveats: list[str]
    shared: bool

    @property
    def name(self) -> str:
        return self.spectrum.names[0]


@dataclass(frozen=True, repr=False)
class Discovery:
    """Made by `sersplat.discover`, and kept as `Method.learnt`.

    Attributes:
        spectra: How many the run had.
        components: The most prominent first.
        offset: How far the run's axis reads above the library's, in cm⁻¹. None if the run does not show it.
        misfit: The share of an ordinary sample's bands, noise apart, that references and components leave.
        inputs: The files and folders that were read to make it.
        counts: In a method, how many of up to 300 of the spectra hold 0, 1, 2, ... of the library's substances.
    """

    spectra: int
    components: list[Component] = field(default_factory=list)
    offset: float | None = None
    misfit: float | None = None
    inputs: tuple[Path, ...] = ()
    counts: list[int] = field(default_factory=list)

    @property
    def library(self) -> Library:
        """The components, on the library's axis."""
        return Library(Spectra.concat([each.spectrum for each in self.components])) if self.components else Library()

    @property
    def correction(self) -> float:
        """What is taken off each sample's shifts."""
        return self.offset if self.offset and abs(self.offset) >= LEAST_OFFSET else 0.0

    def save(self, path: str | PathLike[str]) -> None:
        """As a library in any format that `sersplat convert` writes, or as a report in .html."""
        backends.reports().save(self, Path(path))

    def plot(self) -> Figure:
        """The components' spectra, one above the other."""
        return backends.reports().figure(self)

    def __repr__(self) -> str:
        return f"<Discovery: {len(self.components):,} components in {self.spectra:,} spectra>"
