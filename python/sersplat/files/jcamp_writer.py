"""Spectra as JCAMP-DX: a block for each, on its own axis, in plain numbers."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np

from sersplat.data.spectra import Spectra
from sersplat.errors import InputError
from sersplat.files.table_writers import spelled

JCAMP = (".jdx", ".dx")
WIDTH = 80
"""The longest line that the standard allows."""

_COUNT_WIDTH = 10


def write_jcamp(path: Path, chunks: Iterable[Spectra], label: str) -> None:
    """Metadata goes into private records, `##$key=`, and so does the name if `label` calls it a substance."""
    blocks = (_block(chunk, row, label) for chunk in chunks for row in range(len(chunk)))
    first = list(islice(blocks, 2))
    if not first:
        raise InputError("there are no spectra to write")
    with path.open("w", encoding="utf-8", newline="\r\n") as file:
        # More programs read a single block than a compound file.
        if len(first) == 1:
            file.writelines(first[0])
            return
        file.write("##TITLE=Raman spectra\n##JCAMP-DX=5.01\n##DATA TYPE=LINK\n##BLOCKS=")
        place, count = file.tell(), 0
        file.write(" " * _COUNT_WIDTH + "\n##ORIGIN=sersplat\n##OWNER=\n")
        for count, block in enumerate(chain(first, blocks), 1):
            file.writelines([*block[:3], f"##BLOCK_ID={count}\n", *block[3:]])
        file.write("##END=\n")
        file.seek(place)
        file.write(str(count))


def _block(chunk: Spectra, row: int, label: str) -> list[str]:
    shifts, values = chunk.shifts, chunk.intensities[row]
    known = values[np.isfinite(values)]
    metadata = {key: spelled(column[row]) for key, column in chunk.metadata.items()}
    metadata |= {label: chunk.names[row]} if label == "substance" else {}
    records = {
        "TITLE": chunk.names[row],
        "JCAMP-DX": "5.01",
        "DATA TYPE": "RAMAN SPECTRUM",
        "ORIGIN": "sersplat",
        "OWNER": "",
        **{"$" + key.replace("=", "_"): text for key, text in metadata.items() if text},
        "XUNITS": "1/CM",
        "YUNITS": "RAMAN INTENSITY",
        "XFACTOR": "1",
        "YFACTOR": "1",
        "FIRSTX": _number(shifts[0]),
        "LASTX": _number(shifts[-1]),
        "NPOINTS": str(len(shifts)),
        "FIRSTY": _number(values[0]),
        **({"MINY": _number(known.min()), "MAXY": _number(known.max())} if len(known) else {}),
    }
    # Most programs take the first and last shift for the whole axis, so an uneven one is written point by point.
    if np.allclose(shifts, np.linspace(shifts[0], shifts[-1], len(shifts)), rtol=0, atol=1e-9):
        table = [f"##DELTAX={_number((shifts[-1] - shifts[0]) / (len(shifts) - 1))}\n", "##XYDATA=(X++(Y..Y))\n"]
        table += _lines(shifts, values)
    else:
        table = [
            "##XYPOINTS=(XY..XY)\n",
            *(f"{_number(x)},{_number(y)}\n" for x, y in zip(shifts, values, strict=True)),
        ]
    return [*(f"##{_text(key)}={_text(text)}\n" for key, text in records.items()), *table, "##END=\n"]


def _lines(shifts: np.ndarray, values: np.ndarray) -> Iterator[str]:
    line = ""
    for place, text in enumerate(map(_number, values)):
        if line and len(line) + len(text) >= WIDTH:
            yield f"{line}\n"
            line = ""
        line = f"{line or _number(shifts[place])} {text}"
    yield f"{line}\n"


def _number(value: np.floating) -> str:
    """Without an exponent, whose E is also a compressed digit, unless the number would fill a line."""
    if not np.isfinite(value):
        return "?"
    plain = np.format_float_positional(value, trim="-")
    return plain if len(plain) < WIDTH // 2 - 1 else np.format_float_scientific(value).upper()


def _text(text: str) -> str:
    """On one line, and with nothing that begins a comment."""
    return re.sub(r"\$(?=\$)", "$ ", " ".join(text.split()))
