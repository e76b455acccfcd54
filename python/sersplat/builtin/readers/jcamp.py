"""JCAMP-DX files, with `nmrglue` to decode their tables."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.plugin import Floats, InputError, Spectra
from sersplat.reading import (
    GuardedReader,
    Relabelled,
    chunk_rows,
    laser_line,
    names_and_metadata,
    not_raman,
    raman_shifts,
    require,
    stated_settings,
)

Block = dict[str, str]
"""Records by their label, in capitals and without spaces. Private ones, which begin with `$`, keep their spelling."""

SLOPPY = 0.25
"""cm⁻¹ by which the X of an even axis's lines may wander, beyond their rounding."""

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)"
PLAIN = re.compile(NUMBER + r"(?:[eE][-+]?\d+)?")
COMPRESSED = re.compile("[@%A-DF-Za-df-s]")  # E and e may be exponents
PLAIN_DIGIT = re.compile(r"([-+\s,])(\d)")
ENDS_IN_DIFFERENCE = re.compile(r"[%J-Rj-r][\d.]*([S-Zs]\d*)?$")
NOT_RAMAN = re.compile("ABSORB|TRANSM|REFLECT|KUBELKA", re.IGNORECASE)


class Jcamp(GuardedReader):
    """JCAMP-DX: plain or compressed, one block or several."""

    format = "JCAMP-DX"
    Options = Relabelled

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        blocks = _blocks(path)
        tables = [block for block in blocks if "XYDATA" in block or "XYPOINTS" in block]
        if not tables:
            if any("DATATABLE" in block for block in blocks):
                raise InputError("JCAMP-DX in the NTUPLES form cannot be read: export it as XYDATA, .spc or .csv")
            raise not_raman("a peak list or no table at all")
        raman = [block for block in tables if self.options.raman or not _other_technique(block)]
        if not raman:
            raise not_raman(_other_technique(tables[0]), "jcamp")
        for block in raman:
            axis, values = _points(block)
            is_own = block.get("ORIGIN") == "sersplat"
            metadata = _metadata(block, is_own)
            line = laser_line(np.ravel(metadata.get("laser", 0))[0], laser)
            # Other programs give a lone spectrum any title, and its file the name that matters.
            names = [block["TITLE"]] if len(raman) > 1 or is_own else None
            yield Spectra(values, raman_shifts(axis, block.get("XUNITS", ""), line), names, metadata)


def _metadata(block: Block, is_own: bool) -> dict[str, Any]:
    private = {label[1:]: text for label, text in block.items() if label.startswith("$")}
    if is_own:
        return names_and_metadata({"sample": [""]} | {label: [text] for label, text in private.items()})[1]
    notes = {re.sub(r"(?i)^enlighten\.", "", label): text for label, text in private.items()}
    return stated_settings(notes | {"Instrument": block.get("SPECTROMETERDATASYSTEM")})


def _blocks(path: Path) -> list[Block]:
    """Each block's labelled records. The library's own `read` is for NMR, and drops other tables."""
    text = re.sub(r"\$\$.*", "", path.read_text(encoding="utf-8-sig", errors="replace"))
    blocks: list[Block] = []
    unfinished: list[Block] = []
    for record in re.split(r"(?m)^[ \t]*##", text)[1:]:
        label, _, value = record.partition("=")
        label = label.strip() if label.startswith("$") else re.sub(r"[\s/_-]", "", label).upper()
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
    private = (text for label, text in block.items() if label.upper() == "$ENLIGHTEN.TECHNIQUE")
    if "RAMAN" in "".join([kind, x, y, *private]).upper():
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
        places, starts, values = _ordinates(lines, count)
        require(len(values) == count, f"it declares {count:,} points and holds {len(values):,}")
        axis = _axis(np.linspace(_number(block, "FIRSTX"), _number(block, "LASTX"), count), places, starts, x_factor)
    else:
        require("XY..XY" in form.replace(" ", ""), f"its table has the form {form}")
        pairs = np.array(re.sub("[,;]", " ", " ".join(lines)).split(), dtype=np.float64).reshape(-1, 2)
        axis, values = pairs[:, 0] * x_factor, pairs[:, 1]
        count = int(_number(block, "NPOINTS", str(len(values))))
        require(len(values) == count, f"it declares {count:,} points and holds {len(values):,}")
    return axis, values * y_factor


def _axis(even: Floats, places: list[int], starts: list[str], factor: float) -> Floats:
    """The even axis that the standard implies, unless the X that begins each line says otherwise."""
    stated, step = np.array(starts, dtype=np.float64), abs(even[1] - even[0])
    # Some programs write these without the factor that they declare.
    factor = min(factor, 1, key=lambda each: np.abs(stated * each - even[places]).max())
    stated *= factor
    off = stated - even[places]
    rounding = abs(factor) * 10.0 ** -max(len(re.split("[eE]", each)[0].partition(".")[2]) for each in starts)
    # Programs differ by one point in which value of a line the X belongs to.
    if np.abs(off).max() <= rounding + 1.5 * step and np.ptp(off[-max(len(off) - 1, 1) :]) <= rounding + SLOPPY:
        return even
    if places[-1] < len(even) - 1:
        places, stated = [*places, len(even) - 1], np.append(stated, even[-1])
    in_order = (np.diff(stated) * np.sign(even[-1] - even[0]) >= 0).all() or len(places) == len(even)
    require(in_order and abs(off[0]) <= rounding + 1.5 * step, "the X of its lines disagree with ##FIRSTX and ##LASTX")
    return np.interp(np.arange(len(even)), places, stated)


def _squeezed(found: re.Match[str]) -> str:
    return ("@abcdefghi" if found[1] == "-" else "@ABCDEFGHI")[int(found[2])]


def _ordinates(lines: list[str], count: int) -> tuple[list[int], list[str], Floats]:
    """For each line the place of its first value and the X before it, and all the values."""
    compressed = any(COMPRESSED.search(line) for line in lines)
    first = re.compile(NUMBER) if compressed else PLAIN
    places, starts = [], []
    values: list[float] = []
    check = False
    for line in lines:
        start = first.match(line)
        if not start or not (compressed or re.fullmatch(r"[-+\d.eE,;\s]*", line)):
            raise ValueError("a line of its table is not numbers")
        rest = line[start.end() :]
        # Plain numbers may stand among compressed ones, but the library takes only one form in a line.
        rest = re.sub(r"[\s,]", "", PLAIN_DIGIT.sub(_squeezed, rest)) if compressed else rest
        row = _expanded(rest, 2 * count - len(values)) if compressed else [float(each) for each in PLAIN.findall(rest)]
        if check:
            require(row and np.isclose(row[0], values.pop(), rtol=1e-9), "a check value in its table is wrong")
        if row:
            places.append(len(values))
            starts.append(start[0])
        values.extend(row)
        check = compressed and bool(ENDS_IN_DIFFERENCE.search(rest))
    return places, starts, np.array(values)


def _expanded(line: str, most: int) -> list[float]:
    """The library decodes one line at a time, since it skips the check value that ties a line to the one before."""
    from nmrglue.fileio import jcampdx

    repeats = sum(int(str("STUVWXYZs".index(a) + 1) + b) for a, b in re.findall(r"([S-Zs])(\d*)", line))
    require(repeats <= most, "it holds more points than it declares")
    with warnings.catch_warnings(action="ignore"):
        row = jcampdx.getdataarray({"XYDATA": [f"(X++(Y..Y))\n0 {line}"]})
    require(row is not None, "a line of its table cannot be decoded")
    return list(row)
