"""The options of `rs_mlp_amounts`."""

from pydantic import Field

from sersplat.plugin import Options


class AmountOptions(Options):
    steps: int = Field(400, ge=0, description="Steps of pretraining, on a simulator fitted to the standards.")
    tuning_steps: int = Field(200, ge=0, description="Steps of fine-tuning on the standards themselves.")
    borrowed: float = Field(
        0, ge=0, le=1, description="Share of the pretraining that comes from the simulator named, such as wgan_gp."
    )
