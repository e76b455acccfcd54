"""Evidence to a set of substances."""

from sersplat.plugin import Entry, hookimpl


@hookimpl
def sersplat_decisions() -> list[Entry]:
    return [
        Entry("threshold", f"{__name__}.threshold:Threshold", api=1),
        Entry("two_stage", f"{__name__}.two_stage:TwoStage", api=1),
    ]
