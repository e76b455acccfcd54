"""HDF5 files, on `h5py`: NeXus, ramanchada's .cha, and any layout that keeps intensities beside their axis."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from sersplat.builtin.readers.arrays import MAX_WHOLE
from sersplat.builtin.readers.containers import container_spectra
from sersplat.plugin import InputError, Spectra
from sersplat.reading import Array, GuardedReader, unpacked_limit

MAX_OBJECTS = 200_000
_LIGHT = re.compile("beam|source|laser", re.IGNORECASE)


class Hdf5(GuardedReader):
    """HDF5: NeXus, .cha, and arrays of intensities beside their axis."""

    format = "HDF5"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        with h5py.File(path, "r", locking=False) as file:
            yield from container_spectra(path, _Walk(file).group(file, ()), laser)


def members(group: h5py.Group) -> Iterator[tuple[str, Any]]:
    """Those that lie in this file. A link or a dataset may name any other file on the machine."""
    for name in group:
        if (member := _local(group, name)) is not None:
            yield name, member


def _local(group: h5py.Group, way: str, links: int = 8) -> Any:
    """Followed a step at a time, since a link within the file may lead through one that leaves it."""
    member = group.file if way.startswith("/") else group
    for name in filter(None, way.split("/")):
        link = member.get(name, getlink=True) if isinstance(member, h5py.Group) else None
        if isinstance(link, h5py.SoftLink) and links:
            member = _local(member, link.path, links - 1)
        else:
            member = member[name] if isinstance(link, h5py.HardLink) else None
    return None if is_elsewhere(member) else member


def is_elsewhere(member: Any) -> bool:
    return isinstance(member, h5py.Dataset) and bool(member.external or member.is_virtual)


def checked(dataset: h5py.Dataset, limit: float = MAX_WHOLE) -> h5py.Dataset:
    """A dataset may declare any size, and be filled in on reading."""
    limit = min(limit, unpacked_limit(dataset.id.get_storage_size()))
    if dataset.nbytes > limit:
        raise InputError(f"its array {dataset.name!r} unpacks to over {int(limit) >> 20:,} MiB: save it in parts")
    return dataset


class _Walk:
    def __init__(self, file: h5py.File) -> None:
        self.seen: dict[Any, Any] = {file.id: None}

    def group(self, group: h5py.Group, way: tuple[str, ...]) -> dict[str, Any]:
        tree, about = {}, _attributes(group)
        signal = str(about.pop("signal", ""))
        axes = tuple(re.split("[:,]", str(about.pop("axes", ""))))
        for name, member in members(group):
            if len(self.seen) > MAX_OBJECTS:
                raise InputError(f"it holds over {MAX_OBJECTS:,} groups and arrays: save the spectra as one array")
            if isinstance(member, h5py.Dataset):
                self.seen[member.id] = None
                # NeXus names a setting by the part of the instrument that it belongs to.
                is_line = name.endswith("wavelength") and way and _LIGHT.search(way[-1]) and member.size == 1
                tree["laser" if is_line else name] = _leaf(member, name == signal, axes)
            elif isinstance(member, h5py.Group) and member.id not in self.seen:
                self.seen[member.id] = None
                tree[name] = self.group(member, (*way, name))
        # Beside the plot that NeXus marks, the detector's own group links to the same array.
        if any(isinstance(each, dict) and each.get("NX_class") == "NXdata" for each in tree.values()):
            tree = {key: each if _is_plot(each) else _without_arrays(each) for key, each in tree.items()}
        return about | {name: each for name, each in tree.items() if each is not None}


def _is_plot(tree: Any) -> bool:
    return isinstance(tree, dict) and (tree.get("NX_class") == "NXdata" or any(map(_is_plot, tree.values())))


def _without_arrays(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    return {key: _without_arrays(each) for key, each in tree.items() if not isinstance(each, Array)}


def _attributes(member: Any) -> dict[str, Any]:
    """Single values, and lists of names joined by commas."""
    found = {}
    for key in member.attrs:
        stored = member.attrs.get_id(key)
        # Other types of variable length than text can crash the library when they are damaged.
        is_plain = stored.dtype.kind in "fiu" or h5py.check_string_dtype(stored.dtype)
        if is_plain and stored.shape is not None and math.prod(stored.shape) <= 16:
            values = np.ravel(member.attrs[key]).tolist()
            texts = [each.decode(errors="replace") if isinstance(each, bytes) else each for each in values]
            if len(texts) == 1 or all(isinstance(each, str) for each in texts):
                found[key] = texts[0] if len(texts) == 1 else ",".join(texts)
    return found


def _leaf(dataset: h5py.Dataset, is_signal: bool, axes: tuple[str, ...]) -> Any:
    is_text = h5py.check_string_dtype(dataset.dtype) is not None
    if not dataset.size or not (is_text or dataset.dtype.kind in "fiu"):
        return None
    notes = _attributes(dataset)
    unit = str(notes.pop("units", notes.pop("unit", "")))
    if dataset.size == 1:
        return f"{_whole(dataset).item()} {unit}".strip()
    dtype, rows = np.dtype(str) if is_text else dataset.dtype, partial(_rows, dataset)
    is_signal, dimensions = is_signal or str(notes.get("signal")) == "1", axes if len(axes) == dataset.ndim else ()
    whole = partial(_whole, dataset)
    return Array(
        dataset.shape, dtype, whole, rows, unit or str(notes.get("long_name", "")), notes, dimensions, is_signal
    )


def _whole(dataset: h5py.Dataset) -> NDArray[Any]:
    if h5py.check_string_dtype(checked(dataset).dtype):
        return np.array(dataset.asstr("utf-8", "replace")[()], dtype=str)
    return np.asarray(dataset[()])


def _rows(dataset: h5py.Dataset, rows: int) -> Iterator[NDArray[Any]]:
    """Of a map, whole lines."""
    if dataset.ndim == 1:
        yield _whole(dataset)
        return
    step = max(rows // math.prod(checked(dataset, math.inf).shape[1:-1]), 1)
    for first in range(0, len(dataset), step):
        yield dataset[first : first + step]
