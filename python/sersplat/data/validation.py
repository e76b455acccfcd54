"""How well a method measures amounts, in the terms of ICH Q2 and the Eurachem guide."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Generic

from sersplat.data import backends
from sersplat.data.held_out import HeldOut
from sersplat.data.origin import MethodT
from sersplat.data.spectra import Floats


@dataclass(frozen=True)
class Level:
    """Standards of one true amount, or of neighbouring ones. `true` and `found` are their means."""

    lowest: float
    highest: float
    standards: int
    true: float
    found: float
    deviation: float

    @property
    def recovery(self) -> float:
        return self.found / self.true if self.true else float("nan")


@dataclass(frozen=True)
class Effect:
    """An estimate, and the half-width of its 95 % confidence interval."""

    value: float
    margin: float

    @property
    def significant(self) -> bool:
        return abs(self.value) > self.margin


@dataclass(frozen=True)
class Performance:
    """One substance's figures, in `unit`, from cross-validated amounts. Suspect standards do not count.

    Attributes:
        place: Its column in the `HeldOut`.
        recipes: The number of distinct compositions among the standards.
        usable: False if the calibration does no better than the standards' mean, so that no amounts are given.
        spread: The error of answering that mean.
        bias: The mean error.
        slope: Of found against true amounts, with `intercept`.
        repeatability: The pooled standard deviation of replicates that hold the substance. NaN without any.
        detection_limit: 3.3 standard deviations of the error at an amount of zero; `quantitation_limit` is 10.
        blanks: The number of standards without the substance. If none, both limits are extrapolated.
        working_range: From the lowest standard or the limit of quantitation, whichever is higher, to the top one.
        cross_talk: For each other substance, the error that one unit of it adds.
        errors: Rows of an amount, the half-width of its 95 % interval, and its standard deviation.
    """

    place: int
    unit: str
    standards: int
    recipes: int
    usable: bool
    rmse: float
    spread: float
    bias: Effect
    slope: Effect
    intercept: Effect
    repeatability: float
    detection_limit: float
    quantitation_limit: float
    blanks: int
    working_range: tuple[float, float] | None
    levels: list[Level]
    cross_talk: dict[str, Effect]
    errors: Floats

    @property
    def r2(self) -> float:
        return 1 - (self.rmse / self.spread) ** 2 if self.spread else float("nan")


@dataclass(frozen=True, repr=False)
class Validation(Generic[MethodT]):
    """Made by `Method.validate`.

    Attributes:
        substances: Those that could be cross-validated.
        unvalidated: The others.
        quantifier: The plugin that gives the amounts, if any does.
        suspects: Each standard that contradicts its stated amount, in words.
    """

    method: MethodT
    quantifier: str
    substances: dict[str, Performance]
    unvalidated: list[str]
    suspects: list[str]
    held_out: HeldOut | None

    def save(self, path: str | PathLike[str]) -> None:
        """As a report in .html."""
        backends.reports().save(self, Path(path))

    def __repr__(self) -> str:
        return f"<Validation: {len(self.substances):,} of {len(self.method.substances):,} substances>"
