"""The bundled quantifiers."""

from sersplat.plugin import Entry, hookimpl


@hookimpl
def sersplat_quantifiers() -> list[Entry]:
    return [
        Entry("calibration", f"{__name__}.calibration.quantifier:Calibration", api=2),
        Entry("rs_mlp_amounts", f"{__name__}.rs_mlp.quantifier:RsMlpAmounts", api=2),
    ]
