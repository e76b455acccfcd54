"""A library to labelled mixtures."""

from sersplat.plugin import Entry, hookimpl


@hookimpl
def sersplat_simulators() -> list[Entry]:
    return []
