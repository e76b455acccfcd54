"""What a file is by its first bytes, whatever its name."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Format(NamedTuple):
    """`instead` says what to do, where no reader can take it."""

    name: str
    suffix: str
    instead: str = ""

    @property
    def mend(self) -> str:
        return self.instead or f"give it the ending {self.suffix}"


_EXPORT, _UNPACK = "export the spectra as text", "unpack it, and give the folder"


_BINARY = {
    rb"MATLAB \d": Format("a MATLAB file", ".mat"),
    rb"(.{512})?\x89HDF": Format("an HDF5 file", ".h5"),
    rb"WDF1": Format("a Renishaw WDF file", ".wdf"),
    rb"\n\n\xfe\xfe": Format("a Bruker OPUS file", ".0"),
    rb"Spectral Data File": Format("an OMNIC file", ".spa"),
    rb"\x93NUMPY": Format("a NumPy file", ".npy"),
    rb"PAR1": Format("a Parquet file", ".parquet"),
    rb"WIT_(PR|DA)": Format("a WITec project", ".wip", _EXPORT),
    rb"LabSpec6": Format("a LabSpec file", ".l6s", _EXPORT),
    rb"Andor Technology": Format("an Andor Solis file", ".sif", _EXPORT),
    rb"PK\x03\x04.{26}(\[Content_Types|mimetype|xl/|_rels/|docProps/)": Format("a workbook", ".xlsx"),
    rb"PK\x03\x04.{26}[^\0]{1,80}\.npy": Format("a NumPy file", ".npz"),
    rb"PK\x03\x04": Format("a zip archive", ".zip"),
    rb"\x1f\x8b\x08": Format("compressed with gzip", ".gz"),
    rb"BZh\d1AY": Format("compressed with bzip2", ".bz2"),
    rb"\xfd7zXZ": Format("compressed with xz", ".xz"),
    rb"7z\xbc\xaf": Format("a 7-Zip archive", ".7z", _UNPACK),
    rb"Rar!\x1a": Format("a RAR archive", ".rar", _UNPACK),
    rb".{257}ustar": Format("a tar archive", ".tar"),
    rb"%PDF-": Format("a PDF document", "", _EXPORT),
    rb"\x89PNG|\xff\xd8\xff|II\*\0|MM\0\*|GIF8": Format("a picture", "", _EXPORT),
}
_TEXT = {
    r'\{\s*"|\[\s*\{\s*"|\[\s*\[\s*[-\d]': Format("JSON", ".json"),
    r"<\?xml|<LSX_Data": Format("XML", ".xml"),
    r"(?im)(.*\n){0,7}?##JCAMP-?DX": Format("JCAMP-DX", ".jdx"),
}


def text_format(lines: Sequence[str]) -> Format | None:
    """Of text that is no table, by its first lines."""
    start = "\n".join(line[:200].strip() for line in lines[:8])
    return next((form for pattern, form in _TEXT.items() if re.match(pattern, start)), None)


def format_of(path: Path) -> Format | None:
    start = _start(path)
    binary = next((form for pattern, form in _BINARY.items() if re.match(pattern, start, re.DOTALL)), None)
    text = text_format(start.decode("utf-8-sig", errors="replace").strip().splitlines())
    return binary or text or (Format("a table of numbers", ".txt") if _is_table(start) else None)


def _is_table(start: bytes) -> bool:
    """Whether a text file's first part is mostly rows of several numbers."""
    lines = start.splitlines()[:-1]
    if lines and lines[0].upper().startswith(b"##TITLE"):  # JCAMP-DX, whose rows are no table's
        return False
    rows = [line for line in lines if not line.strip(b"0123456789+-.,eE;| \t") and re.search(rb"\d[,;|\s]+[-\d]", line)]
    return len(rows) >= 30 and 2 * len(rows) > len(lines)


def _start(path: Path) -> bytes:
    try:
        if not path.is_file():  # a pipe would wait for a writer
            return b""
        with path.open("rb") as file:
            return file.read(8192)
    except OSError:
        return b""
