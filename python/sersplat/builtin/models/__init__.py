"""Spectra to evidence for each substance."""

from sersplat.plugin import Entry, hookimpl


@hookimpl
def sersplat_models() -> list[Entry]:
    return [
        Entry("unmix", f"{__name__}.unmix.model:Unmix", api=2),
        Entry("evidence_net", f"{__name__}.evidence_net:EvidenceNet", api=2),
        Entry("evidence_resnet", f"{__name__}.evidence_resnet.model:EvidenceResnet", api=1),
        Entry("rs_mlp", f"{__name__}.rs_mlp.model:RsMlp", api=2),
    ]
