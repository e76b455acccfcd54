"""The default decision."""

from pydantic import Field

from sersplat.plugin import Calls, Decision, Evidence, Options, Spectra


class ThresholdOptions(Options):
    probability: float = Field(0.5, gt=0, lt=1, description="The cut. Raise it for fewer false calls.")


class Threshold(Decision):
    """Call each substance whose probability is above a cut."""

    Options = ThresholdOptions
    options: ThresholdOptions

    def decide(self, evidence: Evidence, spectra: Spectra) -> Calls:
        return Calls(evidence.probability > self.options.probability)
