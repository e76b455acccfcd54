"""Delimited text."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import Field

from sersplat import plugin
from sersplat.builtin.readers import metrohm, wasatch, witec
from sersplat.plugin import Reader, Spectra
from sersplat.reading import Hints, text_lines, text_spectra, two_column_spectra


class Text(Reader):
    """Text tables: two columns, spectra in rows or columns, long form, and instruments' exports."""

    class Options(plugin.Options):
        decimal: Literal["point", "comma"] | None = Field(None, description="The decimal mark, where a file hides it.")
        unit: Literal["cm-1", "nm"] | None = Field(None, description="The axis's unit, whatever a file says.")
        spectra: Literal["rows", "columns"] | None = Field(None, description="Which way the spectra run.")

    def _hints(self, laser: float | None) -> Hints:
        mark = {"point": ".", "comma": ","}.get(self.options.decimal)
        return Hints(laser, self.options.unit, self.options.spectra, mark)

    def read(self, path: Path, laser: float | None = None) -> Iterator[Spectra]:
        hints = self._hints(laser)
        with path.open("rb") as file:
            # Enough to tell the exports that are no tables, in any encoding, without reading a table twice.
            start = file.read(128).replace(b"\0", b"").lstrip(b'\xef\xbb\xbf\xff\xfe" \r\n')
        if start.startswith(b"[WITEC_TRUEMATCH"):
            yield from witec.truematch_spectra(text_lines(path), hints)
        elif start.startswith(b"Dash Output"):
            yield from wasatch.row_spectra(text_lines(path), hints)
        elif start.startswith(b"Name") and (spectrum := metrohm.mira_spectrum(text_lines(path, 300))):
            yield spectrum
        elif parts := witec.split_export(path):
            yield from witec.split_spectra(path, parts, hints)
        else:
            yield from text_spectra(path, hints)

    def read_together(self, paths: Sequence[Path], laser: float | None = None) -> dict[int, Spectra]:
        """The plain two-column files."""
        return two_column_spectra(paths, self._hints(laser))
