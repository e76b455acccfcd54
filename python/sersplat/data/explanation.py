"""Why a call was made, as data."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from sersplat.data import backends
from sersplat.data.spectra import Floats

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class Explanation:
    """Named (x, y) series: a training curve, an attention map, an embedding, matched peaks.

    `sample` is the spectrum explained, or None for the model as a whole.
    """

    title: str
    style: Literal["lines", "points", "sticks"]
    x_label: str
    y_label: str
    series: dict[str, tuple[Floats, Floats]]
    sample: str | None = None

    def plot(self) -> Figure:
        return backends.reports().figure(self)


@dataclass(frozen=True)
class Fit:
    """One spectrum taken apart: `measured = background + sum(components) + residual`.

    Attributes:
        components: The fitted spectrum of each substance called.
        bands: For each of those, the shifts of the bands that support the call, strongest first.
        leftover_bands: The shifts of bands that nothing explains.
        runners_up: The substances that came closest, best first, each with why it lost.
    """

    sample: str
    shifts: Floats
    measured: Floats
    background: Floats
    components: dict[str, Floats]
    bands: dict[str, list[float]] = field(default_factory=dict)
    leftover_bands: list[float] = field(default_factory=list)
    runners_up: dict[str, str] = field(default_factory=dict)

    @property
    def fitted(self) -> Floats:
        return sum(self.components.values(), self.background)

    @property
    def residual(self) -> Floats:
        return self.measured - self.fitted
