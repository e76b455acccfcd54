"""Bruker OPUS files, on `brukeropus`."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from brukeropus.file.block import FileBlock, pair_data_and_status_blocks
from brukeropus.file.parse import parse_directory, parse_header, read_opus_file_bytes

from sersplat.plugin import Spectra
from sersplat.reading import (
    GuardedReader,
    NoSpectraError,
    chunk_rows,
    laser_line,
    not_raman,
    raman_shifts,
    require,
    stated_settings,
    unpacked_limit,
)

RAMAN, REFERENCE, RESULT = 10, 2, 3  # codes in a block's type
INTEGERS = 2  # a data point format
AXES = {"WN": "Raman shift", "NM": "nm", "PNT": "pixel"}


class Opus(GuardedReader):
    """Bruker OPUS: the Raman block of a spectrum or a series."""

    format = "Bruker OPUS"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        content = read_opus_file_bytes(path)
        if not content:
            with path.open("rb") as file:
                start = file.read(64)
            require(start and b"\0" not in start, "its signature is wrong")
            raise NoSpectraError("it is text, with a numbered ending as OPUS files have: rename it to end in .txt")
        blocks = _blocks(content)
        raman = [block for block in blocks if block.type[3] == RAMAN and block.type[1] != REFERENCE]
        if not raman:
            kinds = dict.fromkeys(block.get_label() for block in blocks if block.is_data() or block.is_data_series())
            raise not_raman(", ".join(kinds).lower() or "no data")
        pairs = pair_data_and_status_blocks([_parsed(block) for block in raman if not block.is_report()])
        require(pairs, "its Raman block has no matching axis")
        # The pairs come newest first, and `max` takes the first of equals.
        data, status = max(pairs, key=lambda pair: pair[0].type[1] == RESULT)
        about = status.data
        rows, unit = chunk_rows(about["npt"]), about.get("dxu", "WN")
        if unit not in AXES:
            raise not_raman(f"an axis in the unit {unit}")
        values, metadata = _values(data, about)
        settings = _settings([_parsed(block) for block in blocks if block.is_sm_param()])
        axis = np.linspace(about["fxv"], about["lxv"], about["npt"])
        shifts = raman_shifts(axis, AXES[unit], laser_line(settings.get("laser"), laser))
        yield from Spectra(values, shifts, metadata=metadata | settings).chunks(rows)


def _blocks(content: bytes) -> list[FileBlock]:
    """Unparsed: `read_opus` parses them all, and a damaged one that nobody needs can hang it."""
    _, start, capacity, _ = parse_header(content)
    entries = parse_directory(content[start : start + 12 * capacity])
    require(entries and all(0 <= size <= len(content) - at for _, size, at in entries), "a block runs past its end")
    require(sum(size for _, size, _ in entries) <= 2 * len(content), "its blocks overlap")
    return [FileBlock(content, *entry) for entry in entries]


def _parsed(block: FileBlock) -> FileBlock:
    place = 0
    while block.is_param() and place < block.size and not block.bytes.startswith(b"END", place):
        (length,) = struct.unpack_from("<h", block.bytes, place + 6)
        require(length >= 0, "a parameter has a negative length")  # the library would loop for ever
        place += 8 + 2 * length
    if block.is_data_series():
        _, count, _, width, gap = struct.unpack_from("<5i", block.bytes)
        # An interrupted series declares more spectra than it holds, and the library makes room for them all.
        fits = count * (width + 200) < unpacked_limit(block.size)
        require(width > 0 and gap >= 0 and fits, "its series has an absurd size")
    block.parse()
    require(not block.parse_error, str(block.parse_error))
    return block


def _values(data: FileBlock, about: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    points, scale, metadata = about["npt"], about["csf"], {}
    if data.is_data_series():
        values, own, times = data.data["y"][:, :points], data.data["csf"], data.data["srt"]
        scale = np.where(own != 0, own, scale)[:, None]
        metadata = {"time": times - times[0]} if np.ptp(times) > 0 else {}
    else:
        values = data.data[-points:] if data.is_compact_data() else data.data[:points]
    # The library takes every block for floats.
    return scale * (values.view("<i4") if about.get("dpf") == INTEGERS else values), metadata


def _settings(blocks: list[FileBlock]) -> dict[str, Any]:
    """Nothing confirms which of SRL and RLP is the power on the sample, or how scans are combined: neither scales."""
    given = {key: value for block in blocks for key, value in block.data.items()}
    notes = {"Integration time (ms)": "itm", "Scans": "nss", "Laser (cm-1)": "rlw", "Model": "ins", "Serial": "srn"}
    power = {"Power level": given.get("srl") or given.get("rlp")}
    return stated_settings({label: given.get(key) for label, key in notes.items()} | power)
