"""A library to labelled mixtures."""

from sersplat.plugin import Entry, hookimpl


@hookimpl
def sersplat_simulators() -> list[Entry]:
    return [
        Entry("linear", f"{__name__}.linear:Linear", api=1),
        Entry("nonlinear", f"{__name__}.nonlinear:Nonlinear", api=1),
        Entry("langmuir", f"{__name__}.langmuir:Langmuir", api=1),
        Entry("wgan_gp", f"{__name__}.wgan_gp.simulator:WganGp", api=1),
    ]
