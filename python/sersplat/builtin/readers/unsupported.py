"""Formats that hold spectra and that no bundled reader takes."""

from collections.abc import Iterator
from pathlib import Path

from sersplat.builtin.readers.binary import REFUSED
from sersplat.plugin import InputError, Reader, Spectra
from sersplat.reading import NoSpectraError

EXPORTS = (".txt", ".csv", ".tsv", ".spc", ".asc", ".dx", ".jdx", ".wdf", ".xlsx")


class Unsupported(Reader):
    """Refuses the formats that cannot be read, and names the export to use."""

    def read(self, path: Path, laser: float | None = None) -> Iterator[Spectra]:
        advice = REFUSED.get(path.suffix.lower(), "this format")
        raise (NoSpectraError if is_exported(path) else InputError)(f"sersplat cannot read {advice}")


def is_exported(path: Path) -> bool:
    """Beside its own export, an original that cannot be read is only a stray file of the folder."""
    return any(path.with_suffix(case(suffix)).is_file() for suffix in EXPORTS for case in (str.lower, str.upper))
