"""MATLAB files, on SciPy, and on `h5py` for version 7.3."""

from __future__ import annotations

import struct
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sersplat.builtin.readers.arrays import MAX_WHOLE
from sersplat.builtin.readers.containers import as_tree, container_spectra
from sersplat.plugin import InputError, Spectra
from sersplat.reading import Array, GuardedReader, require, unpacked_limit

HEADER = 128
MATRIX, COMPRESSED = 14, 15  # types of element
PLAIN = (1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18)
MAX_DEPTH = 30


class Matlab(GuardedReader):
    """MATLAB: WITec's export, and arrays of intensities beside their axis."""

    format = "MATLAB"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        with path.open("rb") as file:
            header = file.read(HEADER)
        require(header[-2:] in (b"IM", b"MI"), "its header is not that of version 5 or later")
        order, limit = "<" if header[-2:] == b"IM" else ">", min(unpacked_limit(path.stat().st_size), MAX_WHOLE)
        is_hdf5 = struct.unpack_from(f"{order}H", header, HEADER - 4) == (0x200,)
        variables = _hdf5_variables(path, limit) if is_hdf5 else _variables(path, order, limit)
        yield from container_spectra(path, as_tree(_with_datasets(variables)), laser)


def _variables(path: Path, order: str, limit: int) -> dict[str, Any]:
    from scipy.io import loadmat
    from scipy.io.matlab import MatlabOpaque

    _Elements(order, limit).check(memoryview(path.read_bytes())[HEADER:], 0)
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        variables = loadmat(file, simplify_cells=True)
    variables = {key: value for key, value in variables.items() if not key.startswith("__")}
    if variables and all(isinstance(value, MatlabOpaque) for value in variables.values()):
        raise InputError(
            "it holds a MATLAB table or object, which only MATLAB can read: save it with writetable as .csv"
        )
    return variables


class _Elements:
    """Checks a file's structure. SciPy unpacks and allocates whatever is declared, and crashes on an unknown type."""

    def __init__(self, order: str, limit: int) -> None:
        self.order, self.limit, self.left = order, limit, limit

    def check(self, content: memoryview, depth: int) -> None:
        require(depth < MAX_DEPTH, "its variables are nested too deeply")
        for kind, body in self._split(content):
            if kind == COMPRESSED and not depth:
                self.check(self._unpacked(body), 1)
            elif kind == MATRIX:
                self._check_matrix(body)
                self.check(body, depth + 1)
            else:
                require(depth and kind in PLAIN, "an element is of no known type")

    def _split(self, content: memoryview) -> Iterator[tuple[int, memoryview]]:
        place = 0
        while place + 8 <= len(content):
            kind, size = struct.unpack_from(f"{self.order}II", content, place)
            # A small element shares its eight bytes with its tag.
            kind, size, start = (kind & 0xFFFF, kind >> 16, place + 4) if kind >> 16 else (kind, size, place + 8)
            require(start + size <= len(content) and (start == place + 8 or size <= 4), "an element runs past its end")
            yield kind, content[start : start + size]
            place = start + size + (0 if kind == COMPRESSED else -(start + size - place) % 8)

    def _check_matrix(self, body: memoryview) -> None:
        """Its flags must promise the parts that follow them."""
        parts = list(self._split(body))
        if not parts:
            return
        require(len(parts) >= 3 and len(parts[0][1]) == 8, "a variable has no description")
        (flags,) = struct.unpack_from(f"{self.order}I", parts[0][1])
        kind, is_complex = flags & 0xFF, bool(flags & 0x800)
        if kind == 17:  # an object, which has no dimensions
            return
        sizes = np.frombuffer(parts[1][1], f"{self.order}i4").astype(float)
        require(len(sizes) and sizes.min() >= 0 and (kind == 5 or sizes.prod() <= 8 * len(body)), "a size is absurd")
        if kind == 4 or 5 <= kind <= 15:
            count = 3 + (3 if kind == 5 else 1) + (is_complex and kind != 4)
            require(len(parts) == count and MATRIX not in dict(parts), "a variable's parts disagree with its flags")

    def _unpacked(self, body: memoryview) -> memoryview:
        unpacker = zlib.decompressobj()
        content = unpacker.decompress(body, self.left + 1)
        self.left -= len(content)
        if self.left < 0:
            raise InputError(f"it unpacks to over {self.limit >> 20:,} MiB: save it in parts")
        return memoryview(content)


def _hdf5_variables(path: Path, limit: int) -> dict[str, Any]:
    """As SciPy gives those of earlier versions."""
    import h5py

    from sersplat.builtin.readers.hdf5 import MAX_OBJECTS, checked, is_elsewhere, members

    objects = 0

    def value(member: Any, depth: int) -> Any:
        nonlocal limit, objects
        objects += 1
        require(depth < MAX_DEPTH and objects < MAX_OBJECTS, "its variables are nested too deeply")
        if isinstance(member, h5py.Group):
            return {name: value(each, depth + 1) for name, each in members(member) if not name.startswith("#")}
        if is_elsewhere(member) or member.attrs.get("MATLAB_empty"):
            return None
        array = checked(member, limit)[()].T
        limit -= array.nbytes
        if member.attrs.get("MATLAB_class") == b"char":
            texts = ["".join(map(chr, row)).rstrip() for row in array.tolist()]
            return texts[0] if len(texts) == 1 else texts
        if h5py.check_ref_dtype(member.dtype):
            return np.frompyfunc(lambda each: value(member.file[each], depth + 1), 1, 1)(array).squeeze()
        return array.squeeze()

    with h5py.File(path, "r", locking=False) as file:
        return value(file, 0)


def _with_datasets(value: Any) -> Any:
    """With each structure in the form of Eigenvector's DataSet, which WITec exports, as named arrays."""
    if isinstance(value, list):
        return [_with_datasets(each) for each in value]
    if not isinstance(value, dict):
        return value
    if "data" not in value or not (scales := _scales(value.get("axisscale"))):
        return {key: _with_datasets(each) for key, each in value.items()}
    data, (shifts, unit) = np.asarray(value["data"]), scales[-1]
    arrays = {"axis": Array.of(shifts, unit), "intensities": Array.of(data), "name": value.get("name")}
    count, image = data.size // max(shifts.size, 1), _scales(value.get("imageaxisscale"))
    if len(image) == 2 and image[0][0].size * image[1][0].size == count:
        # An image is unfolded column by column.
        (y, y_unit), (x, x_unit) = image
        arrays |= {"x": Array.of(np.repeat(x, y.size), x_unit), "y": Array.of(np.tile(y, x.size), y_unit)}
    elif len(scales) == 2 and scales[0][0].size == count > 1:
        places, unit = scales[0]
        arrays["time" if unit in ("s", "ms", "min", "h") else "position"] = Array.of(places, unit)
    return arrays


def _scales(cells: Any) -> list[tuple[np.ndarray, str]]:
    """Each dimension's values and unit."""
    rows = cells.tolist() if isinstance(cells, np.ndarray) and cells.dtype == object else cells
    if not isinstance(rows, list) or not all(isinstance(row, list) and len(row) == 2 for row in rows):
        return []
    return [(np.ravel([] if row[0] is None else row[0]), row[1] if isinstance(row[1], str) else "") for row in rows]
