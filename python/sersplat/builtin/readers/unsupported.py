"""Formats that hold spectra and that no bundled reader takes."""

from collections.abc import Iterator
from pathlib import Path

from sersplat.builtin.readers.binary import GENERAL, REFUSED
from sersplat.files.layout import NoSpectraError
from sersplat.plugin import InputError, Reader, Spectra


class Unsupported(Reader):
    """Refuses the formats that cannot be read, and names the export to use."""

    def read(self, path: Path, laser: float | None = None) -> Iterator[Spectra]:
        advice = REFUSED.get(path.suffix.lower(), "this format")
        # Beside its own export, the original is only a stray file of the folder.
        exported = any(path.with_suffix(suffix).is_file() for suffix in (".txt", ".csv", ".spc", ".asc", ".dx", ".wdf"))
        raise (NoSpectraError if exported or advice in GENERAL else InputError)(f"sersplat cannot read {advice}")
