"""NumPy files. Nothing in them is ever unpickled."""

from __future__ import annotations

import math
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from sersplat.plugin import InputError, Spectra
from sersplat.reading import Array, GuardedReader, grid_spectra, require, tree_spectra

ADVICE = "save it as numpy.savez(path, shifts=..., intensities=...), with names as an array of str"
MAX_WHOLE = 1 << 32
"""Bytes of an array that is not stored spectrum by spectrum, and must be unpacked at once."""


@dataclass(frozen=True)
class Stored:
    """An array's header."""

    shape: tuple[int, ...]
    fortran: bool
    dtype: np.dtype[Any]

    @classmethod
    def read(cls, file: IO[bytes], size: int) -> Stored:
        form = np.lib.format
        header = form.read_array_header_1_0 if form.read_magic(file) == (1, 0) else form.read_array_header_2_0
        stored = cls(*header(file))
        require(stored.dtype.hasobject or stored.bytes <= size - file.tell(), "it declares more than it holds")
        return stored

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize


class Arrays(GuardedReader):
    """NumPy: an .npy table that includes its axis, or an .npz with `shifts` and `intensities`."""

    format = "NumPy"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        if zipfile.is_zipfile(path) and path.suffix.lower() != ".npy":
            with zipfile.ZipFile(path) as archive:
                yield from _archive_spectra(archive, laser)
            return
        with path.open("rb") as file:
            _check_table(Stored.read(file, path.stat().st_size))
        yield from grid_spectra(np.load(path, mmap_mode="r", allow_pickle=False), laser)


def _refuse_objects(stored: Stored) -> None:
    if stored.dtype.hasobject:
        raise InputError(f"it holds pickled objects, which could run code if opened: {ADVICE}")


def _check_table(stored: Stored) -> None:
    _refuse_objects(stored)
    if len(stored.shape) != 2 or stored.dtype.kind not in "fiu":
        raise InputError(f"an array of shape {stored.shape} and type {stored.dtype} has no Raman shifts: {ADVICE}")


def _archive_spectra(archive: zipfile.ZipFile, laser: float | None) -> Iterator[Spectra]:
    arrays = {}
    for member in archive.infolist():
        if member.filename.endswith(".npy"):
            with archive.open(member) as file:
                stored = Stored.read(file, member.file_size)
            whole, rows = (partial(read, archive, member, stored) for read in (_whole, _rows))
            key = member.filename.removesuffix(".npy")
            arrays[key] = Array(stored.shape, stored.dtype, whole, None if stored.fortran else rows)  # type: ignore[arg-type]
    if len(arrays) != 1:
        return tree_spectra(arrays, laser, ADVICE)
    _check_table(stored)
    return grid_spectra(arrays[key].whole(), laser)


def _whole(archive: zipfile.ZipFile, member: zipfile.ZipInfo, stored: Stored) -> NDArray[Any]:
    _refuse_objects(stored)
    if stored.bytes > MAX_WHOLE:
        name = member.filename.removesuffix(".npy")
        raise InputError(f"its array {name!r} is over {MAX_WHOLE >> 30} GiB: {ADVICE}, a spectrum in each row")
    with archive.open(member) as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _rows(archive: zipfile.ZipFile, member: zipfile.ZipInfo, stored: Stored, rows: int) -> Iterator[NDArray[Any]]:
    _refuse_objects(stored)
    with archive.open(member) as file:
        Stored.read(file, member.file_size)
        while data := file.read(rows * stored.shape[-1] * stored.dtype.itemsize):
            yield np.frombuffer(data, stored.dtype).copy()
