"""What a plugin may learn from."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from sersplat.data.evidence import Signals
from sersplat.data.library import Library
from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Floats, Spectra


class Simulating(Protocol):
    """A fitted `Simulator`."""

    def simulate(self, count: int, rng: np.random.Generator, amounts: Floats | None = None) -> Mixtures: ...


@dataclass(frozen=True)
class Training:
    """Spectra here are as measured, with damaged points masked: pass them through `view`.

    Attributes:
        library: The references, with estimated ones for substances that only the standards hold.
        view: The conditioning and this plugin's own preprocessing, which are also applied to what it is asked about.
        simulator: Returns the fitted simulator. For a simulator, that is the one named before it.
        standards: Measured mixtures to learn amounts from, with a column for each of `substances`.
        validation: Measured mixtures to choose a checkpoint on, likewise.
        scratch: A folder that outlives an interrupted run of this very training, for resuming it.
        alternatives: Further references, each unlike its substance's in `library`: another form, or another
            instrument's. The metadata `form` numbers them from 1 within a substance.
        measure: For a quantifier: the `Signals` of measured spectra, as an analysis would hand them over. It takes
            the set (N, K) if that is known. None if no stage gives signals.
    """

    library: Library
    view: Callable[[Spectra], Spectra]
    simulator: Callable[[], Simulating]
    standards: Mixtures | None = None
    validation: Mixtures | None = None
    seed: int = 0
    scratch: Path | None = None
    alternatives: Library = field(default_factory=Library)
    measure: Callable[..., Signals | None] = lambda spectra, present=None: None

    @property
    def substances(self) -> list[str]:
        """The K substances to answer for."""
        return self.library.substances

    @cached_property
    def references(self) -> Library:
        """The library in this plugin's view."""
        return self.library.map(self.view)
