"""The options of `evidence_resnet`. Where the paper gives a value and ours differs, the help says so."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sersplat.plugin import Options


class EvidenceResnetOptions(Options):
    start: float = Field(500, description="Lowest shift used, in cm⁻¹, if that suits the library.")
    stop: float = Field(1800, description="Highest shift used, likewise.")
    points: int = Field(2048, ge=64, le=16384, description="Points that each spectrum is resampled to.")
    power: float = Field(1.5, gt=0, le=10, description="Exponent applied after min–max scaling.")

    widths: tuple[Annotated[int, Field(ge=1, le=1024)], ...] = Field(
        (16, 24, 32, 48), min_length=2, max_length=8, description="Channels of the stem, then of each residual block."
    )
    embedding: int = Field(128, ge=2, le=4096, description="Width of the embedding that both branches read.")
    positions: bool = Field(True, description="Let the pooling weigh each channel by position. The paper's does not.")
    margin: float = Field(0.35, ge=0, lt=2, description="Cosine margin of the classification branch.")
    class_scale: float = Field(16, gt=0, description="Scale of the classification branch's cosines.")
    evidence_scale: float = Field(16, gt=0, description="Scale of the evidence branch's cosines.")
    evidence_clip: float = Field(6, gt=0, description="Evidence beyond this, either way, is penalised.")
    evidence_weight: float = Field(1, ge=0, description="Weight of the evidence loss.")
    clip_weight: float = Field(0.01, ge=0, description="Weight of the penalty on excess evidence.")

    steps: int = Field(1000, ge=0, description="Training steps; the paper takes 3000. 0 leaves the network untrained.")
    batch: int = Field(32, ge=2, le=4096, description="Spectra in each step.")
    learning_rate: float = Field(1e-3, gt=0, le=1, description="AdamW's first learning rate.")
    final_rate: float = Field(1e-5, ge=0, le=1, description="Where the cosine schedule ends.")
    weight_decay: float = Field(1e-4, ge=0, description="AdamW's weight decay.")
    settling: int = Field(500, ge=0, description="Steps before a checkpoint may be chosen.")
    pure_accuracy: float = Field(0.95, ge=0, le=1, description="Accuracy on pure spectra that a checkpoint needs.")
    augment: bool = Field(
        True, description="Dilute the pure spectra, add an instrument's effects, and learn blanks. The paper does not."
    )
    mixtures: float = Field(0, ge=0, le=1, description="Share of the training spectra that come from the simulator.")

    cam_layer: Literal["first", "last"] = Field(
        "first", description="The convolution that Grad-CAM looks at. The paper's is the last, which blurs the bands."
    )

    @model_validator(mode="after")
    def _ascending(self) -> Self:
        if self.start >= self.stop:
            raise ValueError("`start` must lie below `stop`")
        return self
