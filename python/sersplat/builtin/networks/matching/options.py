"""What the plugins that use the matcher let users set. No torch is imported here."""

from pydantic import Field

from sersplat.plugin import Options

NO_CANDIDATE = -7.0  # log odds of a substance that was not among a spectrum's candidates


class MatcherOptions(Options):
    scenes: int = Field(4096, ge=16, le=500_000, description="Spectra simulated from the references to train on.")
    steps: int = Field(600, ge=0, description="Training steps. 0 leaves the network untrained.")
    batch: int = Field(96, ge=2, le=4096, description="Spectra in each step.")
    learning_rate: float = Field(0.004, gt=0, le=1, description="AdamW's highest rate.")
    mixtures: float = Field(
        0, ge=0, le=1, description="Share of the training spectra that come from the simulator instead."
    )
