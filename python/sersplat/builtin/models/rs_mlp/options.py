"""The options of `rs_mlp`."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from sersplat.plugin import Options

STRIDE = 8  # three stages each halve the spectrum


class RsMlpOptions(Options):
    points: int = Field(512, ge=64, le=4096, multiple_of=STRIDE, description="Points that the network sees.")
    channels: tuple[PositiveInt, PositiveInt, PositiveInt] = Field(
        (4, 8, 16), description="Channels of the three convolution stages."
    )
    heads: int = Field(2, ge=1, description="Heads of each attention.")
    mixer_blocks: int = Field(1, ge=1, description="Blocks of the MLP-Mixer.")
    peaks: int = Field(8, ge=1, le=64, description="Peaks of each substance in the reference feature library.")
    projection: bool = Field(True, description="Start from matched filters, which the network corrects.")
    foreign: float = Field(0.3, ge=0, le=1, description="Share of training spectra given bands of no known substance.")
    likelihood: bool = Field(True, description="Also train the uncertainty head to follow the size of the error.")
    caution: float = Field(3, gt=0, description="How many missed substances one false call weighs in training.")
    steps: int = Field(400, ge=1, description="Training steps of the whole network.")
    head_start: int = Field(3, ge=0, description="Before that, times as many cheap steps on the filters alone.")
    batch: int = Field(64, ge=2, le=4096, description="Spectra in a step.")
    learning_rate: float = Field(0.005, gt=0, description="AdamW's highest rate.")
    mixtures: int = Field(0, ge=0, le=200_000, description="Train on a fixed set of this size. 0 draws fresh ones.")
    scenes: int = Field(
        4096, ge=0, le=500_000, description="Spectra that train the matcher, which has the last word. 0 leaves it out."
    )

    @model_validator(mode="after")
    def _heads_fit(self) -> Self:
        if self.channels[-1] % self.heads:
            raise ValueError("the last of `channels` must be a multiple of `heads`")
        return self
