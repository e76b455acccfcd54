"""JCAMP-DX files, with `nmrglue` to decode their tables."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sersplat.builtin.readers.guarded import GuardedReader, chunk_rows, not_raman, require
from sersplat.files.axes import raman_shifts
from sersplat.plugin import Floats, InputError, Spectra

Block = dict[str, str]

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
COMPRESSED = re.compile("[@%A-DF-Za-df-s]")  # E and e may be exponents
PLAIN_DIGIT = re.compile(r"([-+\s,])(\d)")
ENDS_IN_DIFFERENCE = re.compile(r"[%J-Rj-r][\d.]*([S-Zs]\d*)?$")
NOT_RAMAN = re.compile("ABSORB|TRANSM|REFLECT|KUBELKA", re.IGNORECASE)


class Jcamp(GuardedReader):
    """JCAMP-DX: plain or compressed, one block or several."""

    format = "JCAMP-DX"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        blocks = _blocks(path)
        tables = [block for block in blocks if "XYDATA" in block or "XYPOINTS" in block]
        if not tables:
            if any("DATATABLE" in block for block in blocks):
                raise InputError("JCAMP-DX in the NTUPLES form cannot be read: export it as XYDATA, .spc or .csv")
            raise not_raman("a peak list or no table at all")
        raman = [block for block in tables if not _other_technique(block)]
        if not raman:
            raise InputError(
                f"it holds {_other_technique(tables[0])}, not a Raman spectrum. "
                "If only the label is wrong, change it to ##DATA TYPE=RAMAN SPECTRUM"
            )
        for block in raman:
            axis, values = _points(block)
            unit = block.get("XUNITS", "")
            shifts = raman_shifts(axis, "nm" if unit.upper() == "NANOMETERS" else unit, laser)
            yield Spectra(values, shifts, [block["TITLE"]] if len(raman) > 1 and "TITLE" in block else None)


def _blocks(path: Path) -> list[Block]:
    """Each block's labelled records. The library's own `read` is for NMR, and drops other tables."""
    text = re.sub(r"\$\$.*", "", path.read_text(encoding="utf-8-sig", errors="replace"))
    blocks: list[Block] = []
    unfinished: list[Block] = []
    for record in re.split(r"(?m)^[ \t]*##", text)[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        if label == "TITLE":
            blocks.append({})
            unfinished.append(blocks[-1])
        if unfinished:
            unfinished[-1][label] = value.strip()
            if label == "END":
                unfinished.pop()
    require(blocks and not unfinished, "##TITLE or ##END is missing")
    return blocks


def _other_technique(block: Block) -> str:
    """What a block holds, if it is not Raman. Some programs call every vibrational spectrum infrared."""
    kind, x, y = (block.get(key, "") for key in ("DATATYPE", "XUNITS", "YUNITS"))
    if "RAMAN" in (kind + x + y).upper():
        return ""
    return y.lower() if NOT_RAMAN.search(y) else f"data of the type {kind}" if kind else ""


def _number(block: Block, key: str, default: str | None = None) -> float:
    text = block.get(key, default)
    require(text, f"##{key} is missing")
    return float(str(text).split()[0].replace(",", "."))


def _points(block: Block) -> tuple[Floats, Floats]:
    form, *lines = (block.get("XYDATA") or block["XYPOINTS"]).splitlines()
    lines = [line.strip().replace("?", " 1e999 ") for line in lines if line.strip()]  # infinities are masked
    x_factor, y_factor = _number(block, "XFACTOR", "1"), _number(block, "YFACTOR", "1")
    if "++" in form:
        count = int(_number(block, "NPOINTS"))
        chunk_rows(count)
        starts, values = _ordinates(lines, count)
        axis: Floats = np.linspace(_number(block, "FIRSTX"), _number(block, "LASTX"), count)
        # With a line for each point, the lines may state an axis that is not even.
        if len(starts) == count and np.allclose(starts[[0, -1]] * x_factor, axis[[0, -1]], atol=1):
            uneven = np.abs(starts * x_factor - axis).max() > min(max(abs(axis[1] - axis[0]), 0.5), 1)
            axis = starts * x_factor if uneven else axis
    else:
        require("XY..XY" in form.replace(" ", ""), f"its table has the form {form}")
        pairs = np.array(re.sub("[,;]", " ", " ".join(lines)).split(), dtype=np.float64).reshape(-1, 2)
        axis, values = pairs[:, 0] * x_factor, pairs[:, 1]
        count = int(_number(block, "NPOINTS", str(len(values))))
    require(len(values) == count, f"it declares {count:,} points and holds {len(values):,}")
    return axis, values * y_factor


def _squeezed(found: re.Match[str]) -> str:
    return ("@abcdefghi" if found[1] == "-" else "@ABCDEFGHI")[int(found[2])]


def _ordinates(lines: list[str], count: int) -> tuple[Floats, Floats]:
    """The number that begins each line, and the values.

    The library decodes one line at a time, since it skips the check value that ties a line to the one before.
    """
    from nmrglue.fileio import jcampdx

    compressed = any(COMPRESSED.search(line) for line in lines)
    first = re.compile(NUMBER if compressed else NUMBER + r"(?:[eE][-+]?\d+)?")
    starts: list[float] = []
    values: list[float] = []
    check = False
    for line in lines:
        start = first.match(line)
        if not start or not (compressed or re.fullmatch(r"[-+\d.eE,;\s]*", line)):
            raise ValueError("a line of its table is not numbers")
        rest = line[start.end() :]
        if compressed:
            # Plain numbers may stand among compressed ones, but the library takes only one form in a line.
            rest = re.sub(r"[\s,]", "", PLAIN_DIGIT.sub(_squeezed, rest))
            repeats = sum(int(str("STUVWXYZs".index(a) + 1) + b) for a, b in re.findall(r"([S-Zs])(\d*)", rest))
            require(repeats + len(values) <= 2 * count, "it holds more points than it declares")
        with warnings.catch_warnings(action="ignore"):
            row = jcampdx.getdataarray({"XYDATA": [f"(X++(Y..Y))\n0 {rest}"]})
        require(row is not None, "a line of its table cannot be decoded")
        if check:
            require(np.isclose(row[0], values.pop(), rtol=1e-9), "a check value in its table is wrong")
        starts.append(float(start[0]))
        values.extend(row)
        check = compressed and bool(ENDS_IN_DIFFERENCE.search(rest))
    return np.array(starts), np.array(values)
