"""The options of `wgan_gp`."""

from typing import Literal

from pydantic import Field

from sersplat.plugin import Options


class WganOptions(Options):
    source: Literal["simulator", "standards"] = Field(
        "simulator", description="Learn from the simulator named before this one, or from the measured standards."
    )
    mixtures: int = Field(4096, ge=16, le=100_000, description="Spectra taken from that simulator.")
    base: bool = Field(True, description="Refine a composition-weighted base, rather than make whole spectra.")
    channels: int = Field(32, ge=4, description="Channels of the generator's first stage and the critic's last.")
    steps: int = Field(300, ge=1, description="Updates of the generator.")
    critic_steps: int = Field(2, ge=1, description="Updates of the critic for each.")
    batch: int = Field(32, ge=2, le=4096, description="Spectra in an update.")
    learning_rate: float = Field(0.002, gt=0, description="The critic's highest rate; the generator's is half.")
    penalty: float = Field(10, gt=0, description="Weight λ of the gradient penalty.")
