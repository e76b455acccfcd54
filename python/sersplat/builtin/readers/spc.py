"""Galactic (GRAMS) SPC files, on the header structures of `spc-io`.

Its whole-file reader holds everything in memory, takes the wrong exponent for a single integer spectrum, and
supposes that the log follows the data directly.
"""

from __future__ import annotations

import ctypes
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from sersplat.builtin.readers.guarded import GuardedReader, chunk_rows, not_raman, require, stated
from sersplat.files.axes import laser_line, raman_shifts
from sersplat.plugin import Floats, InputError, Spectra

FLOATS = -128  # the exponent that stands for floating-point values
HEADER, SUBHEADER = 512, 32

AXES = {"XARB": "", "XWAVEN": "1/cm", "XRAMANS": "Raman shift", "XNMETR": "nm", "XEV": "eV"}
AXES |= dict.fromkeys(("XDIODE", "XCHANL", "XPOINT"), "pixel")
SECONDS = {"XSECS": 1.0, "XMINUTS": 60.0, "XHOURS": 3600.0, "XMSEC": 1e-3}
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

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        from spc_io.low_level.headers.spchdr import SpcHdr

        with path.open("rb") as file:
            if file.read(2)[1:] in (b"\x4c", b"\x4d"):
                raise InputError("it has an old SPC layout: save it again as a current .spc file, or as .txt")
            header, size = _structure(file, SpcHdr, 0), path.stat().st_size
            require(header.fversn.LSB_format, "its version byte is wrong")
            unit, settings = _axis_unit(header), _settings(file, header, size)
            laser = laser_line(settings.get("laser"), laser)
            own_axes = header.ftflgs.TXYXYS
            subfiles = _subfiles(file, header, size)
            while some := list(islice(subfiles, 1 if own_axes else chunk_rows(header.fnpts))):
                axes, values, places = zip(*some, strict=True)
                metadata: dict[str, Any] = {}
                if header.fnsub > 1 and str(header.fztype) in SECONDS:
                    metadata["time"] = np.array(places) * SECONDS[str(header.fztype)]
                yield Spectra(np.array(values), raman_shifts(axes[0], unit, laser), metadata=metadata | settings)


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


def _axis_unit(header: Any) -> str:
    axis, intensity, technique = str(header.fxtype), str(header.fytype), str(header.fexper)
    if axis != "XRAMANS":
        if intensity in NOT_RAMAN:
            raise not_raman(NOT_RAMAN[intensity])
        if axis not in AXES or technique not in TECHNIQUES:
            raise not_raman(f"a measurement of the kind {technique} on an axis of the kind {axis}")
    label = header.fcatxt.decode("latin-1") if header.ftflgs.TALABS and axis == "XARB" else ""
    return label or AXES[axis]


def _subfiles(file: BinaryIO, header: Any, size: int) -> Iterator[tuple[Floats, Floats, float]]:
    """Each spectrum's axis, values and place in the series."""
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
    start = step = 0.0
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
            start, step = sub.subfirst, header.fzinc or sub.subnext - sub.subfirst
        yield axis, values, sub.subfirst if flags.TORDRD or flags.TRANDM else start + number * step


def _settings(file: BinaryIO, header: Any, size: int) -> dict[str, float]:
    """What Renishaw's WiRE writes in the log. Other programs use keys and units of their own."""
    from spc_io.low_level.headers.logstc import Logstc

    if not header.flogoff:
        return {}
    log = _structure(file, Logstc, header.flogoff)
    file.seek(min(header.flogoff + log.logtxto, size))
    text = file.read(1 << 16).decode("latin-1")

    def number(pattern: str) -> float | None:
        found = re.search("^" + pattern.replace("#", r"(\d+(?:[.,]\d+)?)") + r"\s", text, re.MULTILINE)
        return float(found[1].replace(",", ".")) if found else None

    milliseconds, accumulations = number("Exposure_time=Time: #"), number("Accumulations=Accumulations: #")
    return stated(
        exposure=milliseconds and accumulations and milliseconds / 1000 * accumulations,
        laser_power=number("Laser_power=Laser_power: #%"),
        laser=number("Laser=Laser: # nm"),
    )
