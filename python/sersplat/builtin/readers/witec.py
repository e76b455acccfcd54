"""WITec's text exports that are no tables: TrueMatch files, and a graph split into axis, intensities and header."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.plugin import MAX_POINTS, Floats, InputError, Spectra
from sersplat.reading import (
    CompanionError,
    Hints,
    chunk_rows,
    laser_line,
    raman_shifts,
    stated_settings,
    text_lines,
    to_numbers,
)

_PARTS = re.compile(r"(.*)(X-Axis|Y-Axis|Header)(\)?\.\w+)|(.*[-_ ])([xy])(\.dat)", re.IGNORECASE)
_NAMES = {"axis": ("X-Axis", "x"), "values": ("Y-Axis", "y"), "header": ("Header", "")}
_TYPE = re.compile(r"^(double|int|string|bool)\s+")
_SECONDS = {"Integration_Time": "Integration time (s)"}
_BLOCK_BYTES = 1 << 22


def truematch_spectra(lines: Sequence[str], hints: Hints) -> Iterator[Spectra]:
    """Version 1 gives each spectrum two columns. Version 2 gives one, and an `[XData]` for those that follow it."""
    sections = _sections(lines)
    several = sum(name == "SpectrumData" for name, _ in sections) > 1
    axis: Floats = np.empty(0)
    about: dict[str, str] = {}
    last = ""
    for last, body in sections:
        if last == "XData":
            axis = _numbers(body)
        elif last != "SpectrumData":
            about = (about if last != "SpectrumHeader" else {}) | _fields(body)
        else:
            numbers, paired = _numbers(body), bool(body) and len(_cells(body[0])) == 2
            own, values = (numbers[::2], numbers[1::2]) if paired else (axis, numbers)
            size = about.get("SpectrumSize", str(len(own)))
            if not str(len(own)) == str(len(values)) == size:
                raise InputError(f"a spectrum has {len(values):,} of its {size[:20]} points: export it again")
            settings = stated_settings({_SECONDS.get(key, key): text for key, text in about.items()})
            laser = laser_line(settings.get("laser"), hints.laser)
            shifts = raman_shifts(own, hints.unit or about.get("XDataKind", ""), laser)
            yield Spectra(values, shifts, [about["Title"]] if several and about.get("Title") else None, settings)
    if last != "SpectrumData":
        raise InputError("it ends before a spectrum's data: export it again")


def _sections(lines: Sequence[str]) -> list[tuple[str, list[str]]]:
    sections: list[tuple[str, list[str]]] = [("", [])]
    for line in map(str.strip, lines):
        if line.startswith("[") and line.endswith("]"):
            sections.append((line[1:-1], []))
        else:
            sections[-1][1].append(line)
    return sections


def _fields(lines: Sequence[str]) -> dict[str, str]:
    pairs = (line.partition("=") for line in lines)
    return {_TYPE.sub("", key.strip()): text.strip() for key, equals, text in pairs if equals}


def _cells(text: str) -> list[str]:
    """A comma that is no decimal mark separates too."""
    return re.sub(r";|,\s" if "." not in text else "[,;]", " ", text).split()


def _numbers(lines: Sequence[str]) -> Floats:
    return to_numbers(_cells("\n".join(lines)), "data", ";")


def split_export(path: Path) -> dict[str, Path] | None:
    """The files of `a (X-Axis).txt`, `a (Y-Axis).txt` and `a (Header).txt`, or of `a-x.dat` and `a-y.dat`."""
    if not (found := _PARTS.fullmatch(path.name)):
        return None
    before, own, after = (group for group in found.groups() if group is not None)
    case = str.upper if own.isupper() else str.lower if own.islower() else str
    names = {part: case(spellings[len(own) == 1]) for part, spellings in _NAMES.items()}
    parts = {part: path.with_name(before + name + after) for part, name in names.items() if name}
    parts = {part: file for part, file in parts.items() if file.is_file()}
    # Polarised spectra may be named so too, and are tables.
    is_split = {"axis", "values"} <= parts.keys() and all(
        len(_cells(line)) == 1 for line in text_lines(parts["axis"], 3)
    )
    return parts if is_split else None


def split_spectra(path: Path, parts: dict[str, Path], hints: Hints) -> Iterator[Spectra]:
    """The intensities run spectrum after spectrum, and a map line by line."""
    if path != parts["values"]:
        raise CompanionError(f"it is part of a WITec export: give {parts['values'].name}, or the folder")
    header = _fields(text_lines(parts["header"], 1000)) if "header" in parts else {}
    axis = _numbers(text_lines(parts["axis"], MAX_POINTS + 1))
    settings = stated_settings(header)
    shifts = raman_shifts(
        axis, hints.unit or header.get("XAxisUnit", ""), laser_line(settings.get("laser"), hints.laser)
    )
    size = {
        key: int(header[key])
        for key in ("SizeX", "SizeY", "SizeGraph")
        if re.fullmatch("[0-9]{1,9}", header.get(key, ""))
    }
    count = 0
    for values in _runs(path, len(axis)):
        places = _positions(np.arange(count, count := count + len(values)), size, header)
        yield Spectra(values, shifts, metadata=settings | places)
    declared = size.get("SizeX", count) * size.get("SizeY", 1), size.get("SizeGraph", len(axis))
    if (count, len(axis)) != declared:
        raise InputError(
            f"it holds {count:,} spectra of {len(axis):,} points, and its header declares {declared[0]:,} of "
            f"{declared[1]:,}: export the three files again"
        )


def _runs(path: Path, points: int) -> Iterator[Floats]:
    """The file's numbers as whole spectra, a chunk at a time."""
    held: Floats = np.empty(0)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while lines := file.readlines(_BLOCK_BYTES):
            held = np.concatenate([held, _numbers(lines)])
            if len(held) >= chunk_rows(points) * points:
                whole, held = np.split(held, [len(held) - len(held) % points])
                yield whole.reshape(-1, points)
    if len(held) % points:
        raise InputError(f"its intensities are no whole spectra of the axis's {points:,} points: export both again")
    if len(held):
        yield held.reshape(-1, points)


def _positions(numbers: Any, size: dict[str, int], header: dict[str, str]) -> dict[str, Floats]:
    """From the map's first point: in µm if the header gives its extent, else in steps."""
    columns, rows = size.get("SizeX", 0), size.get("SizeY", 0)
    if min(columns, rows) < 2:
        return {}
    unit = header.get("ScanUnit", "µm")
    extent = stated_settings({f"x ({unit})": header.get("ScanWidth"), f"y ({unit})": header.get("ScanHeight")})
    steps = (extent["x"] / columns, extent["y"] / rows) if extent.get("x") and extent.get("y") else (1.0, 1.0)
    return {"x": numbers % columns * steps[0], "y": numbers // columns * steps[1]}
