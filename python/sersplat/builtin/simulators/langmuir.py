"""Competitive adsorption on a SERS substrate."""

import numpy as np
from pydantic import Field, PositiveFloat

from sersplat.builtin.simulators.linear import Linear, MixingOptions
from sersplat.plugin import Floats, Training, UsageError, name_key


class LangmuirOptions(MixingOptions):
    saturation: float = Field(2, ge=0, description="Occupied sites for each free one in a reference. 0 is linear.")
    affinities: dict[str, PositiveFloat] = Field({}, description="Factors on `saturation` by substance; else 1.")


class Langmuir(Linear):
    """Mix as on a SERS substrate, where signals saturate and substances compete for sites.

    A substance covers bᵢcᵢ / (1 + Σ bⱼcⱼ) of the sites, and its signal is in proportion to that.
    """

    Options = LangmuirOptions
    options: LangmuirOptions

    def fit(self, training: Training) -> None:
        names = list(self.options.affinities)
        for name, place in zip(names, training.library.places(names), strict=True):
            if place is None:
                raise UsageError(f"langmuir.affinities names {name!r}, which the library lacks: check its spelling")
        super().fit(training)

    def respond(self, weights: Floats) -> Floats:
        factors = {name_key(name): factor for name, factor in self.options.affinities.items()}
        binding = self.options.saturation * np.array([factors.get(name_key(s), 1) for s in self.stock.substances])
        # Divided by the reference's own coverage, so that a substance alone at that amount gives its reference.
        return weights * (1 + binding) / (1 + weights @ binding)[:, None]
