"""Renishaw WiRE files, on the vendor's `renishaw-wdf`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import wdf
from numpy.typing import NDArray

from sersplat.plugin import InputError, Spectra, warn
from sersplat.reading import GuardedReader, chunk_rows, laser_line, not_raman, raman_shifts, require, stated_settings

Block, Kind, Unit = wdf.WdfBlockId, wdf.WdfDataType, wdf.WdfDataUnit

AXES = {Unit.RamanShift: "Raman shift", Unit.Nanometre: "nm", Unit.Pixels: "pixel", Unit.ElectronVolt: "eV"}
POSITIONS = {Kind.Spatial_X.value: "x", Kind.Spatial_Y.value: "y", Kind.Spatial_Z.value: "z"}
MICROMETRES = {Unit.Millimetres.value: 1e3, Unit.Metres.value: 1e6, Unit.Nanometre.value: 1e-3}
CELSIUS = {Unit.Kelvin.value: (1, -273.15), Unit.Farenheit.value: (1 / 1.8, -32 / 1.8)}
ESSENTIAL = (Block.FILE, Block.DATA, Block.XLIST, Block.ORIGIN)

# The way to each setting among the properties of the instrument.
INSTRUMENT = {
    "Laser power (%)": ("ND Transmission %",),
    "Objective": ("Microscope", "Objective name"),
    "Grating": ("System Configuration", "Grating"),
    "Slit": ("Slits", "Opening"),
    "Pinhole": ("Motor Positions", "Pinhole"),
    "Serial number": ("Serial Numbers", "Instrument"),
}


class Wdf(GuardedReader):
    """Renishaw WDF: single spectra, series and maps."""

    format = "Renishaw WDF"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        with path.open("rb") as file:
            source = wdf.Wdf()
            source.open_fd(file)
            header, blocks = source.hdr, _blocks(file, path.stat().st_size)
            points, count = header.npoints, header.ncollected
            if header.flags & (wdf.WdfFlags.XYXY | wdf.WdfFlags.Multitrack) or header.ylistcount > 1:
                raise InputError("it holds a detector image or several tracks: in WiRE, save the spectra as .txt")
            rows = chunk_rows(points)
            require(points == header.xlistcount and count <= header.nspectra, "its sizes disagree")
            require(blocks[Block.XLIST].size == 24 + 4 * points, "its axis has another length than its spectra")
            require(blocks[Block.DATA].size >= 16 + 4 * points * count, "it declares more spectra than it holds")
            if not count:
                raise InputError("the measurement was stopped before its first spectrum: measure again")
            if count < header.nspectra:
                warn(f"{path}: the measurement was interrupted after {count:,} of {header.nspectra:,} spectra")

            axis, settings = source.xlist(), _settings(file, blocks, header)
            if blocks.is_short and "exposure" not in settings:
                warn(f"{path}: its spectra are whole, but it ends early and its exposure is missing")
            if axis.units not in AXES:
                raise not_raman(f"an axis in the unit {axis.units.name}")
            shifts = raman_shifts(np.array(axis), AXES[axis.units], laser_line(settings.get("laser"), laser))
            columns, saturated = _origins(file, blocks[Block.ORIGIN], count) if header.origincount else ({}, None)
            file.seek(blocks[Block.DATA].position + 16)
            for first in range(0, count, rows):
                values = np.fromfile(file, "<f4", min(rows, count - first) * points).reshape(-1, points)
                metadata = {key: column[first : first + rows] for key, column in columns.items()}
                chunk = Spectra(values, shifts, metadata=metadata | settings)
                yield chunk if saturated is None else chunk.replace(flags={"saturated": saturated[first:][:rows]})


class _Blocks(dict[int, Any]):
    is_short = False

    def __missing__(self, kind: Any) -> None:
        raise ValueError(f"its {kind.name} block is missing")


def _blocks(file: Any, size: int) -> _Blocks:
    """The first block of each kind. The library's own search never ends on a block that declares no size."""
    file.seek(0)
    require(file.read(4) == b"WDF1", "its signature is wrong")
    blocks, position = _Blocks(), 0
    while position + 16 <= size:
        file.seek(position)
        block = wdf.WdfBlock.fromstream(file)
        if not (block.id or block.size):  # padding
            break
        if block.size > size - position and block.id not in ESSENTIAL:
            block.size = size - position  # the spectra are whole, which is what matters
            blocks.is_short = True
        require(16 <= block.size <= size - position, "a block runs past its end")
        blocks.setdefault(block.id, block)
        position += block.size
    return blocks


def _content(file: BinaryIO, block: Any) -> bytes:
    file.seek(block.position + 16)
    return file.read(block.size - 16)


def _properties(file: BinaryIO, blocks: _Blocks, kind: Any) -> Callable[..., Any]:
    """Gives the value at the end of a way, or None: which there are differs between versions of WiRE."""

    @cache  # the library parses a set again each time that it is asked for
    def entry(*way: str) -> Any:
        return entry(*way[:-1])[way[-1]] if way else wdf.Pset.fromstream(BytesIO(_content(file, blocks[kind])))

    def value(*way: str) -> Any:
        with suppress(Exception):
            return entry(*way).value
        return None

    return value


def _settings(file: BinaryIO, blocks: _Blocks, header: Any) -> dict[str, Any]:
    """WiRE adds up the accumulations. The header's count includes two frames that only serve to find cosmic rays."""
    scan = partial(_properties(file, blocks, Block.MEASUREMENT), "NamedItems", "Scan")
    instrument = _properties(file, blocks, Block.INSTRUMENT)
    notes = {label: instrument(*way) for label, way in INSTRUMENT.items()} | {
        "Exposure (ms)": scan("Exposure Time"),
        "Accumulations": scan("Accumulations") or header.naccum - 2 * bool(scan("Use Cosmic Ray Remove")),
        "Gain": {1: "high", 0: "low"}.get(scan("Camera Gain High")),
        "Laser (cm-1)": header.laser_wavenumber,
    }
    return stated_settings(notes, accumulations="summed")


def _origins(file: BinaryIO, block: Any, count: int) -> tuple[dict[str, NDArray[Any]], NDArray[np.bool_] | None]:
    """Each spectrum's position in µm, time in seconds and temperature in °C, and whether WiRE marked it saturated.

    The library's `origins` fails as a whole on one list of a kind that it does not know.
    """
    content = _content(file, block)
    lists = int.from_bytes(content[:4], "little")
    capacity = ((len(content) - 4) // max(lists, 1) - 24) // 8
    require(capacity >= count or not lists, "it has fewer positions than spectra")
    layout = np.dtype([("kind", "<u4"), ("unit", "<u4"), ("label", "S16"), ("values", "<u8", (max(capacity, 0),))])
    columns, saturated = {}, None
    for origin in np.frombuffer(content, layout, lists, offset=4):
        kind, unit, whole = int(origin["kind"]) & 0x7FFFFFFF, int(origin["unit"]), origin["values"][:count]
        if kind in POSITIONS:
            columns[POSITIONS[kind]] = whole.view("<f8") * MICROMETRES.get(unit, 1)
        elif kind == Kind.Time.value and unit == Unit.FileTime.value and count > 1:
            columns["time"] = (whole - whole[0]).view(np.int64) / 1e7
        elif kind == Kind.Temperature.value:
            scale, offset = CELSIUS.get(unit, (1, 0))
            columns["temperature"] = whole.view("<f8") * scale + offset
        elif kind == Kind.Flags.value:
            saturated = whole & int(wdf.WdfSpectrumFlags.Saturated) != 0
    return columns, saturated
