"""Partial least squares for sersplat. Every run imports this module, so it only announces the plugin."""

from sersplat.plugin import Entry, hookimpl


@hookimpl
def sersplat_models() -> list[Entry]:
    return [Entry("pls", "sersplat_pls.model:Pls", api=1)]
