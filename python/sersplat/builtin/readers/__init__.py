"""Files to spectra."""

from sersplat.plugin import Entry, hookimpl


@hookimpl
def sersplat_readers() -> list[Entry]:
    return []
