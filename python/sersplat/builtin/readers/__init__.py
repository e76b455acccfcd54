"""Files to spectra."""

from sersplat.builtin.readers.binary import ENTRIES
from sersplat.plugin import Entry, hookimpl

_TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".asc", ".ascii", ".prn", ".dpt", ".xy", ".rruff", ".rruf")


@hookimpl
def sersplat_readers() -> list[Entry]:
    return [Entry("text", f"{__name__}.text:Text", api=1, suffixes=_TEXT), *ENTRIES]
