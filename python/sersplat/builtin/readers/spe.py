"""Princeton Instruments files, on `spexread`: version 3 from LightField, version 2 from WinSpec."""

from __future__ import annotations

import ctypes
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal
from xml.etree import ElementTree

import numpy as np

from sersplat.plugin import Floats, InputError, Spectra
from sersplat.reading import GuardedReader, chunk_rows, laser_line, raman_shifts, require, stated_settings

UNITS = {3: "pixel", 4: "nm", 5: "1/cm", 6: "Raman shift", 7: "eV"}
"""WinSpec's codes for the unit of a calibration."""

COMBINED: dict[str, Literal["summed", "averaged"]] = {"Sum": "summed", "Average": "averaged"}
NO_AXIS = "it has no wavelength calibration: calibrate the spectrograph, and save it again"


class Spe(GuardedReader):
    """Princeton Instruments SPE, from LightField or WinSpec: each frame of each one-row region."""

    format = "SPE"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        # The library's own dependencies warn of its spelling as it is imported.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            from spexread.structdef import SPEInfoHeader

        with path.open("rb") as file:
            start = file.read(ctypes.sizeof(SPEInfoHeader))
        header = SPEInfoHeader.from_buffer_copy(start)
        read = _lightfield if header.file_header_ver >= 3 else _winspec
        for values, axis, unit, metadata in read(path, header):
            shifts = raman_shifts(axis, unit, laser_line(metadata.get("laser"), laser))
            yield from Spectra(values, shifts, metadata=metadata).chunks(chunk_rows(len(shifts)))


Region = tuple[Floats, Floats, str, dict[str, Any]]


def _check_rows(rows: int) -> None:
    if rows != 1:
        raise InputError(f"it holds a detector image of {rows:,} rows: bin them, or export the cross-section as .csv")


def _winspec(path: Path, header: Any) -> Iterator[Region]:
    """The library counts pixels from 0 in the calibration's polynomial, where WinSpec counts from 1."""
    from spexread.structdef import EnumDataType

    points, count, calibration = header.xdim, header.NumFrames * header.ydim, header.xcalibration
    dtype, start = np.dtype(EnumDataType(header.datatype).name), ctypes.sizeof(header)
    require(0 < points * count * dtype.itemsize <= path.stat().st_size - start, "it declares more than it holds")
    _check_rows(header.ydim // max(header.NumROI, 1))
    if not calibration.calib_valid or not any(calibration.polynom_coeff[1:]):
        raise InputError(NO_AXIS)
    region, pixels = header.ROIinfblk[0], np.arange(1.0, points + 1)
    if region.groupx and (region.endx - region.startx + 1) // region.groupx == points:
        pixels = region.startx + (pixels - 1) * region.groupx + (region.groupx - 1) / 2
    axis = np.polynomial.polynomial.polyval(pixels, calibration.polynom_coeff[: calibration.polynom_order + 1])
    notes = {"Exposure (s)": f"{header.exp_sec:.6g}", "Accumulations": header.lavgexp, "Gain": header.gain or None}
    settings = stated_settings(notes | {"Laser (nm)": calibration.laser_position})
    values = np.fromfile(path, dtype, points * count, offset=start).reshape(count, points)
    yield values, axis, UNITS.get(calibration.polynom_unit, ""), settings


def _lightfield(path: Path, header: Any) -> Iterator[Region]:
    from spexread.parsing import parse_spe_data, parse_spe_metadata

    with path.open("rb") as file:
        require(header.XMLOffset < path.stat().st_size, "its footer is missing")
        file.seek(header.XMLOffset)
        footer = ElementTree.parse(file).getroot()
    about = parse_spe_metadata(path)
    frames, regions = about.FrameInfo, about.FrameInfo.ROIs
    fits = all(0 < each.size <= each.stride <= frames.stride for each in regions)
    require(fits and 0 < frames.count * frames.stride < header.XMLOffset, "it declares more than it holds")
    for each in regions:
        _check_rows(each.height)
    if about.Calibrations.WavelengthCalib is None:
        raise InputError(NO_AXIS)
    require(
        all(max(each.width, each.height) < 1 << 20 for each in about.Calibrations.SensorMapping), "its sensor is absurd"
    )
    settings, wavelengths = _settings(footer), about.Calibrations.wl
    for number, region in enumerate(parse_spe_data(path, about), 1):
        values = region.to_numpy().reshape(frames.count, -1)
        # A stitched or binned spectrum may come with a wavelength for each of its own points.
        axis = wavelengths if len(wavelengths) == values.shape[1] else region.wavelength.to_numpy()
        metadata = settings | ({"region": str(number)} if len(regions) > 1 else {})
        if "exposure_start" in region.coords and frames.count > 1:
            metadata["time"] = (times := region.exposure_start.to_numpy()) - times[0]
        yield values, axis, "nm", metadata


def _settings(footer: ElementTree.Element) -> dict[str, Any]:
    """LightField says whether the exposures of a frame are summed or averaged."""

    def text(way: str) -> str | None:
        return footer.findtext(".//" + "/".join(f"{{*}}{name}" for name in way.split("/")))

    mapping = footer.find(".//{*}WavelengthMapping")
    notes = {
        "Exposure (ms)": text("ShutterTiming/ExposureTime"),
        "Accumulations": text("FrameCombination/FramesCombined"),
        "Laser (nm)": (None if mapping is None else mapping.get("laserLine")) or text("WavelengthLaserLine"),
        "Gain": text("Adc/AnalogGain"),
        "Grating": (text("Grating/Selected") or "").partition(",")[2],  # [500nm,1200][0][0]
    }
    return stated_settings(notes, COMBINED.get(text("FrameCombination/Method") or ""))
