"""What a method holds: the outcome of training, and the content of its file."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from sersplat.condition.axis import AxisCorrection
from sersplat.data.discovery import Discovery
from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Spectra, sources_of
from sersplat.errors import InputError
from sersplat.pipeline.checks import Checks
from sersplat.pipeline.plan import Plan
from sersplat.pipeline.settings import Settings

LEAST_OVERLAP = 50.0  # cm⁻¹: a few band widths


@dataclass(frozen=True)
class Recipe:
    """What a method was made from, as it was given."""

    library: Library
    settings: Settings
    standards: Mixtures | None = None
    validation: Mixtures | None = None
    learnt: Discovery | None = None


@dataclass(frozen=True, repr=False)
class Trained:
    """The data of a `Method`.

    Attributes:
        library: The references as they were given, and any that were estimated or recovered.
        recipe: None for a method whose file does not hold all that it was made from.
        notices: What training warned of. Loading the method warns of it again.
        checks: Those of its file.
        axis: What an axis standard showed, by which each sample's shifts are corrected first.
    """

    library: Library
    plan: Plan
    provenance: dict[str, Any]
    recipe: Recipe | None = None
    notices: tuple[str, ...] = ()
    checks: Checks | None = None
    file: Path | None = None
    axis: AxisCorrection | None = None

    @property
    def substances(self) -> list[str]:
        return self.library.substances

    @property
    def learnt(self) -> Discovery | None:
        """What a run taught it, if it was given one."""
        return self.recipe.learnt if self.recipe else None

    def knowing(self, learnt: Discovery) -> Self:
        """With the run's axis corrected and its components flagged. They are in the library already."""
        assert self.recipe
        places = self.library.places([each.name for each in learnt.components])
        bands = (";".join(f"{shift:.0f}" for shift in each.bands[:5]) for each in learnt.components)
        conditioning = replace(self.plan.conditioning, offset=learnt.correction)
        unknowns = dict(zip(places, bands, strict=True))
        plan = replace(self.plan, conditioning=conditioning, unknowns=unknowns, counts=learnt.counts)
        return replace(self, plan=plan, recipe=replace(self.recipe, learnt=learnt))

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files and folders that were read to make it."""
        known = (self.recipe.standards, self.recipe.validation) if self.recipe else ()
        read = sources_of([*self.library.parts, *(mixtures.spectra for mixtures in known if mixtures)])
        read += self.learnt.inputs if self.learnt else ()
        return (*read, *(self.axis.sources if self.axis else ()), *([self.file] if self.file else ()))

    def check_range(self, spectra: Spectra) -> None:
        """Refuse spectra that share too little of their range with the references."""
        start, stop = spectra.shifts[[0, -1]]
        ranges = [(part.shifts[0], part.shifts[-1]) for part in self.library.parts]
        if not any(min(stop, b) - max(start, a) >= min(LEAST_OVERLAP, (b - a) / 2) for a, b in ranges):
            raise InputError(
                f"the spectra ({start:g} to {stop:g} cm⁻¹) have no spectral range in common with the "
                f"library ({min(a for a, _ in ranges):g} to {max(b for _, b in ranges):g} cm⁻¹), or under "
                f"{LEAST_OVERLAP:g} cm⁻¹ of it: check that both axes are Raman shifts"
            )
