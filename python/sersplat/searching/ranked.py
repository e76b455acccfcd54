"""One sample's hit list."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sersplat.data.spectra import Spectra
from sersplat.searching.index import Index
from sersplat.searching.overlay import Overlay

OVERLAID = 5


class Hit(NamedTuple):
    substance: str
    score: float
    shift: float
    row: int


@dataclass(frozen=True)
class Ranked:
    """`spectrum` is as it was searched, and `taken_out` what a residual lacks of the sample."""

    spectrum: Spectra
    hits: list[Hit]
    flags: list[str]
    taken_out: str
    index: Index

    @property
    def name(self) -> str:
        return self.spectrum.names[0]

    @cached_property
    def overlay(self) -> Overlay:
        references = [(hit, *self.index.reference(hit.row)) for hit in self.hits[:OVERLAID]]
        moved = [(hit.substance, shifts + hit.shift, values) for hit, shifts, values in references]
        return Overlay.of(self.name, self.spectrum.shifts, self.spectrum.intensities[0], moved)
