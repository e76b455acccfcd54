"""Thermo OMNIC files, on `spectrochempy-omnic`."""

from __future__ import annotations

import logging
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path

from sersplat.plugin import InputError, Spectra
from sersplat.reading import (
    GuardedReader,
    Relabelled,
    chunk_rows,
    laser_line,
    not_raman,
    raman_shifts,
    require,
    stated_settings,
)

HEADER, INTENSITIES = 2, 3  # keys in the file's directory
AXES = {"raman shift": "Raman shift", "wavenumbers": "1/cm", "data points": "pixel"}


class Omnic(GuardedReader):
    """Thermo OMNIC: a spectrum (.spa) or a group of them (.spg)."""

    format = "OMNIC"
    Options = Relabelled

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        from spectrochempy_omnic import OMNICReader

        class Parsed(OMNICReader):
            history = ""  # the library's own grows in a list that all its instances share

        content = path.read_bytes()
        headers = _headers(content)
        if len({(content[at + 4 : at + 9], content[at + 16 : at + 24]) for at in headers}) > 1:
            raise InputError("its spectra lie on different axes: in OMNIC, save them as separate .spa files")
        logging.getLogger("spectrochempy-omnic").setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            # Bytes, since it downloads a path that looks like a URL; padded, since it seeks a NUL without end.
            parsed = Parsed(content + bytes(256), suffix=".spg" if path.suffix.lower() == ".spg" else ".spa")
        is_raman = parsed.title == "Raman intensity" or (parsed.x_title, parsed.title) == ("raman shift", "intensity")
        if not (is_raman or self.options.raman):
            raise not_raman(f"{parsed.title} against {parsed.x_title}", "omnic")
        unit = AXES.get(str(parsed.x_title)) or parsed.x_units or ""
        require(unit, "its axis has no known unit")
        # The library's `laser_frequency` is the interferometer's reference, not the exciting line.
        settings = stated_settings({"Laser (cm-1)": struct.unpack_from("<f", content, headers[0] + 96)[0]})
        shifts = raman_shifts(parsed.x, unit, laser_line(settings.get("laser"), laser))
        titles = [title.split("\n")[0] for title in parsed.y_labels[1]]
        names = titles if len(titles) > 1 and all(titles) else None
        yield from Spectra(parsed.data, shifts, names, settings).chunks(chunk_rows(len(shifts)))


def _headers(content: bytes) -> list[int]:
    """Where each spectrum's header lies. The library allocates whatever sizes the directory declares."""
    require(content.startswith(b"Spectral Data File"), "its signature is wrong")
    (count,) = struct.unpack_from("<H", content, 294)
    entries = [struct.unpack_from("<BxII", content, 304 + 16 * line) for line in range(count)]
    require(all(at + size <= len(content) for key, at, size in entries if key > 1), "a block runs past its end")
    headers = [at for key, at, _ in entries if key == HEADER]
    points = [struct.unpack_from("<I", content, at + 4)[0] for at in headers]
    sizes = [size for key, _, size in entries if key == INTENSITIES]
    require(headers and sizes == [4 * each for each in points] and sum(sizes) < len(content), "its sizes disagree")
    return headers
