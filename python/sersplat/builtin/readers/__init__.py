"""Files to spectra."""

from sersplat.plugin import Entry, hookimpl

_TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".asc", ".prn", ".dpt", ".xy", ".rruff")


@hookimpl
def sersplat_readers() -> list[Entry]:
    return [Entry("text", f"{__name__}.text:Text", api=1, suffixes=_TEXT)]
