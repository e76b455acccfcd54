"""Spectra to spectra."""

from sersplat.plugin import Entry, hookimpl


@hookimpl
def sersplat_preprocessors() -> list[Entry]:
    return []
