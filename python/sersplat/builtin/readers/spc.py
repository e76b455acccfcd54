"""Galactic (GRAMS) SPC files, on the header structures of `spc-io`.

Its whole-file reader holds everything in memory, takes the wrong exponent for a single integer spectrum, and
supposes that the log follows the data directly.
"""

from __future__ import annotations

import ctypes
import re
import struct
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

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

FLOATS = -128  # the exponent that stands for floating-point values
HEADER, OLD_HEADER, SUBHEADER = 512, 224, 32

AXES = {"XARB": "", "XWAVEN": "1/cm", "XRAMANS": "Raman shift", "XNMETR": "nm", "XEV": "eV"}
AXES |= dict.fromkeys(("XDIODE", "XCHANL", "XPOINT"), "pixel")
LENGTHS = {"XUMETR": "µm", "XNMETR": "nm", "XMMETR": "mm", "XCM": "cm", "XMETERS": "m"}
SERIES = {kind: f"z ({unit})" for kind, unit in LENGTHS.items()}
SERIES |= {
    "XSECS": "time (s)",
    "XMINUTS": "time (min)",
    "XHOURS": "time (h)",
    "XMSEC": "time (ms)",
    "XUSEC": "time (µs)",
}
SERIES |= {"XDEGRC": "temperature (C)", "XDEGRK": "temperature (K)", "XDEGRF": "temperature (F)"}
NOT_RAMAN = {
    "YIGRAM": "an interferogram",
    "YABSRB": "absorbance",
    "YKMONK": "Kubelka-Munk reflectance",
    "YLOGDR": "log(1/R)",
    "YTRANS": "transmittance",
    "YREFLEC": "reflectance",
    "YVALLEY": "a single-beam spectrum",
}
# FT-Raman shares its code with FT-IR, so there the axis and the intensity's unit must tell.
TECHNIQUES = ("SPCGEN", "SPCRMN", "SPCFTIR", "UNKNOWN")


class Spc(GuardedReader):
    """Galactic (GRAMS) SPC: one spectrum or many."""

    format = "SPC"
    Options = Relabelled

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        from spc_io.low_level.headers.spchdr import SpcHdr

        with path.open("rb") as file:
            version, size = file.read(2)[1:], path.stat().st_size
            if version == b"\x4c":
                raise InputError("it has the big-endian SPC layout: save it again on a PC, or as .txt")
            if version == b"\x4d":
                header, axis, values = _old_layout(path.read_bytes(), SpcHdr)
                shifts = raman_shifts(axis, _axis_unit(header, self.options.raman), laser)
                yield from Spectra(values, shifts).chunks(chunk_rows(len(axis)))
                return
            header = _structure(file, SpcHdr, 0)
            require(header.fversn.LSB_format, "its version byte is wrong")
            settings = _settings(file, header, size)
            unit = _axis_unit(header, self.options.raman or str(header.fexper) == "SPCRMN")
            laser = laser_line(settings.get("laser"), laser)
            subfiles = _subfiles(file, header, size)
            while some := list(islice(subfiles, 1 if header.ftflgs.TXYXYS else chunk_rows(header.fnpts))):
                axes, rows, *places = zip(*some, strict=True)
                metadata = settings | _series(header, *places)
                yield Spectra(np.array(rows), raman_shifts(axes[0], unit, laser), metadata=metadata)


def _structure(file: BinaryIO, kind: Any, position: int) -> Any:
    file.seek(position)
    data = file.read(ctypes.sizeof(kind))
    require(len(data) == ctypes.sizeof(kind), "it ends too early")
    return kind.from_buffer_copy(data)


def _numbers(file: BinaryIO, dtype: str, count: int) -> Floats:
    chunk_rows(count)
    values = np.frombuffer(file.read(count * np.dtype(dtype).itemsize), dtype)
    require(len(values) == count, "it ends too early")
    return values


def _old_layout(content: bytes, kind: Any) -> tuple[Any, Floats, Floats]:
    """A current header with the same units, the axis, and the spectra. Its integers have their halves swapped."""
    flags, _, exponent, points, first, last = struct.unpack_from("<BBhfff", content)
    require(points % 1 == 0 and not flags & 0xC0 and abs(exponent) < 128, "its header is absurd")
    chunk_rows(points := int(points))
    bits = 16 if flags & 1 else 32
    record = np.dtype([("flags", "u1"), ("exponent", "i1"), ("rest", "V30"), ("values", f"<u{bits // 8}", points)])
    count, spare = divmod(len(content) - OLD_HEADER, record.itemsize)
    require(count > 0 and not (spare and flags & 4), "it ends too early")
    subfiles = np.frombuffer(content, record, count if flags & 4 else 1, OLD_HEADER)
    stored = subfiles["values"] if flags & 1 else subfiles["values"] << 16 | subfiles["values"] >> 16
    exponents = subfiles["exponent"][:, None].astype(float) if flags & 4 else exponent
    header = kind.from_buffer_copy((bytes(28) + content[16:18]).ljust(HEADER, b"\0"))
    return header, np.linspace(first, last, points), stored.astype(f"i{bits // 8}") * 2.0 ** (exponents - bits)


def _axis_unit(header: Any, is_raman: bool) -> str:
    axis, intensity, technique = str(header.fxtype), str(header.fytype), str(header.fexper)
    if axis != "XRAMANS" and not is_raman:
        if intensity in NOT_RAMAN:
            raise not_raman(NOT_RAMAN[intensity], "spc")
        if axis not in AXES or technique not in TECHNIQUES:
            raise not_raman(f"a measurement of the kind {technique} on an axis of the kind {axis}", "spc")
    label = header.fcatxt.decode("latin-1") if header.ftflgs.TALABS and axis == "XARB" else ""
    return label or AXES.get(axis, "")


def _series(header: Any, along: tuple[float, ...], across: tuple[float, ...]) -> dict[str, Any]:
    """A map's lines are planes of the format's fourth dimension. WITec calls a mere count degrees."""
    inner, outer = str(header.fztype), str(header.fwtype) if header.fwplanes > 1 else ""
    if header.fnsub < 2 or header.fsource.startswith(b"WITec"):
        return {}
    is_map = inner in LENGTHS and outer in LENGTHS
    labels = (f"x ({LENGTHS[inner]})", f"y ({LENGTHS[outer]})") if is_map else (SERIES.get(inner), SERIES.get(outer))
    places = zip(labels, (along, across), strict=True)
    return names_and_metadata({label: [f"{each:.7g}" for each in values] for label, values in places if label})[1]


def _subfiles(file: BinaryIO, header: Any, size: int) -> Iterator[tuple[Floats, Floats, float, float]]:
    """Each spectrum's axis, values place in its plane, and that plane's level."""
    from spc_io.low_level.headers.ssfstc import Ssfstc
    from spc_io.low_level.headers.sub_hdr import SubHdr

    flags, count, points = header.ftflgs, max(header.fnsub, 1), header.fnpts
    position = HEADER
    axis: Floats = np.empty(0)
    if not flags.TXYXYS:
        chunk_rows(points)
        file.seek(HEADER)
        axis = _numbers(file, "<f4", points) if flags.TXVALS else np.linspace(header.ffirst, header.flast, points)
        position = file.tell()
        width = SUBHEADER + points * (2 if flags.TSPREC and header.fexp != FLOATS else 4)
        spare = (header.flogoff or size) - position - count * width
        require(spare >= 0, "it declares more spectra than it holds")
        require(spare < max(width, HEADER), "it holds more than it declares")
    start = step = first_level = level = 0.0
    in_plane = max(count // max(header.fwplanes, 1), 1)
    for number in range(count):
        if flags.TXYXYS and header.fnpts:  # then the place of a directory
            position = _structure(file, Ssfstc, header.fnpts + number * ctypes.sizeof(Ssfstc)).ssfposn
        sub = _structure(file, SubHdr, position)
        if flags.TXYXYS:
            axis = _numbers(file, "<f4", sub.subnpts)
        if FLOATS in (header.fexp, sub.subexp):
            values = _numbers(file, "<f4", len(axis))
        else:
            exponent, bits = sub.subexp if flags.TMULTI else header.fexp, 16 if flags.TSPREC else 32
            values = _numbers(file, f"<i{bits // 8}", len(axis)) * 2.0 ** (exponent - bits)
        position = file.tell()
        if not number:
            start, step, first_level = sub.subfirst, header.fzinc or sub.subnext - sub.subfirst, sub.subwlevel
        plane, place = divmod(number, in_plane)
        if not place:
            level = first_level + plane * header.fwinc if header.fwinc else sub.subwlevel
        yield axis, values, sub.subfirst if flags.TORDRD or flags.TRANDM else start + place * step, level


def _settings(file: BinaryIO, header: Any, size: int) -> dict[str, Any]:
    """From the log. WiRE repeats each key before its value: `Exposure_time=Time: 10s`, or in ms without a unit."""
    from spc_io.low_level.headers.logstc import Logstc

    if not header.flogoff:
        return {}
    log = _structure(file, Logstc, header.flogoff)
    file.seek(min(header.flogoff + log.logtxto, size))
    text = file.read(1 << 16).decode("latin-1")
    notes = re.findall(r"(?m)^([^=\r\n]{1,60})=(?:[A-Za-z_ ]{1,30}:)?([^\r\n\0]*)", text)
    if "Exposure_time=Time:" not in text:
        return stated_settings(notes)
    notes = [("Exposure (ms)" if label == "Exposure_time" else label, value) for label, value in notes]
    return stated_settings(notes, accumulations="summed")
