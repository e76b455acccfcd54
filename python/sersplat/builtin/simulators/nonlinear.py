"""The mixing law of the RS-MLP paper (Wu and colleagues), for any number of substances."""

import numpy as np
from pydantic import Field

from sersplat.builtin.simulators.linear import Linear, MixingOptions
from sersplat.plugin import Floats

PRODUCT_SCALE = 8  # the paper's authors divide the product of two spectra by 8 times a maximum
SIGNIFICANT = 0.1


class NonlinearOptions(MixingOptions):
    alpha: float = Field(0.05, ge=0, le=0.5, description="How far a signal falls short of proportion at full strength.")
    beta: float = Field(0.02, ge=0, description="Strength of the interaction between each pair of substances.")


class Nonlinear(Linear):
    """Mix with a response that bends with concentration, and an interaction for each pair.

    Σ cᵢ(1 − αcᵢ)Sᵢ + β Σᵢ<ⱼ cᵢcⱼ Mᵢⱼ SᵢSⱼ / (8 √(max Sᵢ max Sⱼ)), where Mᵢⱼ is 1 at the points at which either
    spectrum is above a tenth of its maximum.
    """

    Options = NonlinearOptions
    options: NonlinearOptions

    def respond(self, weights: Floats) -> Floats:
        # The parabola would turn down beyond the references' own strength.
        return weights * (1 - self.options.alpha * np.minimum(weights, 1))

    def interact(self, weights: Floats) -> Floats:
        bands, weights = self.stock.bands, weights.astype(np.float32)
        highest = bands.max(axis=1, keepdims=True)
        scaled = bands / np.sqrt(PRODUCT_SCALE * np.where(highest > 0, highest, 1))
        faint = scaled * (bands <= SIGNIFICANT * highest)
        return self.options.beta * (_pairs(weights, scaled) - _pairs(weights, faint))


def _pairs(weights: Floats, spectra: Floats) -> Floats:
    """Σᵢ<ⱼ cᵢcⱼSᵢSⱼ, without listing the pairs."""
    return ((weights @ spectra) ** 2 - weights**2 @ spectra**2) / 2
