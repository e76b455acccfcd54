"""NumPy files. Nothing in them is ever unpickled."""

from __future__ import annotations

import math
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from sersplat.builtin.readers.guarded import GuardedReader, chunk_rows, require
from sersplat.files.axes import raman_shifts
from sersplat.files.layout import grid_spectra
from sersplat.files.spectra_table import METADATA
from sersplat.plugin import InputError, Spectra

# Patterns of array names, the surest first; for an axis, with the unit that the name implies.
AXES = {r"(raman.?)?shifts?": "Raman shift", r"wave.?numbers?|wn": "1/cm", r"wave.?lengths?": "nm", r"(x.?)?axis|x": ""}
VALUES = (r"intensit(y|ies)", r"spectr(a|um)", r"counts|data", r"y|x")
NAMES = (r"substances?", r"samples?", r"names?", r"labels?")
ADVICE = "save it as numpy.savez(path, shifts=..., intensities=...), with names as an array of str"
MAX_WHOLE = 1 << 32
"""Bytes of an array in an .npz file that is not stored spectrum by spectrum, and must be unpacked at once."""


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
                yield from _Archive(archive).spectra(laser)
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


class _Archive:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.arrays: dict[str, Stored] = {}
        for member in archive.infolist():
            if member.filename.endswith(".npy"):
                with archive.open(member) as file:
                    self.arrays[member.filename.removesuffix(".npy")] = Stored.read(file, member.file_size)

    def spectra(self, laser: float | None) -> Iterator[Spectra]:
        if len(self.arrays) == 1:
            ((key, stored),) = self.arrays.items()
            _check_table(stored)
            yield from grid_spectra(self._whole(key), laser)
            return
        axis_key, unit, values_key = self._roles()
        points, stored = self.arrays[axis_key].shape[0], self.arrays[values_key]
        rows, count = chunk_rows(points), math.prod(stored.shape) // max(points, 1)
        shifts = raman_shifts(self._whole(axis_key).astype(np.float64), unit, laser)
        leading = stored.shape[:-1] if stored.shape[-1] == points else stored.shape[1:]
        others = [key for key, each in self.arrays.items() if each.shape in ((count,), leading)]
        others += [key for key, each in self.arrays.items() if not each.shape and not each.dtype.hasobject]
        columns = {key: self._column(key, count) for key in others if key not in (axis_key, values_key)}
        names = next((columns.pop(key) for name in NAMES for key in _matching(name, list(columns))), None)
        if names is not None and _matching(NAMES[0], others):
            columns["substance"] = names  # as in a text table, where a library looks for it
        for first, values in zip(range(0, count, rows), self._rows(values_key, points, rows), strict=False):
            some = slice(first, first + rows)
            metadata = {key.removeprefix(METADATA): column[some] for key, column in columns.items()}
            yield Spectra(values, shifts, None if names is None else list(names[some]), metadata)

    def _roles(self) -> tuple[str, str, str]:
        """The array of the axis, its unit, and the array of the intensities."""
        lines = [key for key, stored in self.arrays.items() if len(stored.shape) == 1]
        for axis, unit in ((key, unit) for name, unit in AXES.items() for key in _matching(name, lines)):
            (points,) = self.arrays[axis].shape
            fitting = [key for key, a in self.arrays.items() if key != axis and points in (*a.shape[:1], *a.shape[-1:])]
            named = [key for name in VALUES for key in _matching(name, fitting)]
            if named or len(fitting) == 1:
                return axis, unit, (named or fitting)[0]
        raise InputError(f"among {', '.join(self.arrays) or 'no arrays'} there is no axis with intensities: {ADVICE}")

    def _column(self, key: str, count: int) -> NDArray[Any]:
        column = self._whole(key).reshape(-1)
        column = np.char.decode(column, errors="replace") if column.dtype.kind == "S" else column
        return np.broadcast_to(column, count)

    def _whole(self, key: str) -> NDArray[Any]:
        _refuse_objects(self.arrays[key])
        if self.arrays[key].bytes > MAX_WHOLE:
            raise InputError(f"its array {key!r} is over {MAX_WHOLE >> 30} GiB: {ADVICE}, a spectrum in each row")
        with self.archive.open(f"{key}.npy") as file:
            return np.lib.format.read_array(file, allow_pickle=False)

    def _rows(self, key: str, points: int, rows: int) -> Iterator[NDArray[Any]]:
        stored = self.arrays[key]
        _refuse_objects(stored)
        if stored.fortran or stored.shape[-1] != points:
            whole = self._whole(key)
            whole = (whole if stored.shape[-1] == points else np.moveaxis(whole, 0, -1)).reshape(-1, points)
            yield from (whole[first : first + rows] for first in range(0, len(whole), rows))
            return
        with self.archive.open(f"{key}.npy") as file:
            Stored.read(file, self.archive.getinfo(file.name).file_size)
            while data := file.read(rows * points * stored.dtype.itemsize):
                yield np.frombuffer(data, stored.dtype).reshape(-1, points).copy()


def _matching(name: str, keys: list[str]) -> list[str]:
    return [key for key in keys if re.fullmatch(name, key, re.IGNORECASE)]
