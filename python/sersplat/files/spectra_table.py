"""Spectra written as one table: a name, metadata, and a column per shift."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.spectra import MAX_POINTS, Spectra, common_axis, join_columns
from sersplat.errors import InputError
from sersplat.events import warn
from sersplat.files.folders import AnyPath
from sersplat.files.jcamp_writer import JCAMP, write_jcamp
from sersplat.files.layout.metadata import METADATA
from sersplat.files.outputs import check_output, output_path
from sersplat.files.spool import Columns, spooled
from sersplat.files.table_writers import spelled
from sersplat.files.tables import output_suffix, write_table
from sersplat.plugin.atomic import atomic_path

_BLOCK_VALUES = 1 << 20


def write_spectra(
    path: AnyPath, chunks: Iterable[Spectra], inputs: Iterable[AnyPath] = (), label: str = "sample"
) -> None:
    """Stream spectra to a table, an .npz file or JCAMP-DX, atomically. `label` heads the column of names.

    Values are written as they are in JCAMP-DX, or if the axes are all stretches of one axis. Otherwise the
    spectra are interpolated onto a common one, with a warning. Cells beyond a spectrum's own range are empty.
    """
    suffix = output_suffix(path, (".csv", ".tsv", ".parquet", ".xlsx", ".npz", *JCAMP))
    if suffix in JCAMP:
        with output_path(path, inputs) as temporary:
            write_jcamp(temporary, chunks, label)
        return
    folder = check_output(path, inputs).parent
    survey = _Survey()
    # The header names every shift and every metadata column, so it must wait for the last chunk.
    with spooled((survey.take(chunk) for chunk in chunks if len(chunk)), folder) as replay:
        axis = survey.axis()
        blocks = _blocks(replay, survey.empty, axis)
        if suffix == ".npz":
            with atomic_path(path) as temporary:
                _write_npz(temporary, blocks, survey, axis, label)
        else:
            shifts = [spelled(shift) for shift in axis.tolist()]
            write_table(path, (_table(block, label, shifts) for block in blocks))


class _Survey:
    """What the chunks so far need of the table.

    Attributes:
        empty: Every column but the intensities, with no rows, in a type that holds all its values.
        union: All the shifts, for as long as each chunk's axis is an unbroken stretch of them.
    """

    def __init__(self) -> None:
        self.count = 0
        self.dtype = np.dtype(np.float32)
        self.empty: Columns = {}
        self.union: NDArray[np.float64] | None = np.empty(0)
        self._widest: list[Spectra] = []

    def take(self, chunk: Spectra) -> Columns:
        """Note a chunk, and return it as arrays."""
        labels = {"names": np.array(chunk.names, dtype=object)}
        labels |= {METADATA + key: column for key, column in chunk.metadata.items()}
        self.count += len(chunk)
        self.dtype = np.result_type(self.dtype, chunk.intensities)
        self.empty = join_columns([self.empty, {key: column[:0] for key, column in labels.items()}], [0, 0])
        if not any(np.array_equal(chunk.shifts, seen.shifts) for seen in self._widest):
            self._take_axis(chunk.shifts)
        return {**labels, "intensities": chunk.intensities, "shifts": chunk.shifts}

    def _take_axis(self, shifts: NDArray[np.float64]) -> None:
        if self.union is not None:
            union = np.union1d(self.union, shifts)
            exact = len(union) <= MAX_POINTS and all(_start(part, union) is not None for part in (self.union, shifts))
            self.union = union if exact else None
        # Only these three decide the common axis, however many files have axes of their own.
        axes = [*self._widest, Spectra(np.empty((0, len(shifts))), shifts)]
        self._widest = [
            min(axes, key=lambda part: part.shifts[0]),
            max(axes, key=lambda part: part.shifts[-1]),
            min(axes, key=lambda part: float(np.median(np.diff(part.shifts)))),
        ]

    def axis(self) -> NDArray[np.float64]:
        if not self.count:
            raise InputError("there are no spectra to write")
        if self.union is not None:
            return self.union
        axis = common_axis(self._widest)
        warn(
            f"the spectra lie on different axes, so they are interpolated onto one, of {len(axis):,} points from "
            f"{axis[0]:g} to {axis[-1]:g} cm⁻¹. To keep the measured points, write each file to a table of its own"
        )
        return axis


def _start(part: NDArray[np.float64], whole: NDArray[np.float64]) -> int | None:
    """Where `part` begins in `whole`, if it is an unbroken stretch of it."""
    start = int(np.searchsorted(whole, part[0])) if len(part) else 0
    return start if np.array_equal(whole[start : start + len(part)], part) else None


def _blocks(chunks: Iterable[Columns], empty: Columns, axis: NDArray[np.float64]) -> Iterator[dict[str, NDArray[Any]]]:
    """The chunks on `axis`, cut and joined to an even size, each with every column."""
    rows = max(_BLOCK_VALUES // len(axis), 1)
    held: list[Columns] = []
    sizes: list[int] = []
    count = 0
    for chunk in chunks:
        for first in range(0, len(chunk["names"]), rows):
            piece = {key: column[first : first + rows] for key, column in chunk.items() if key != "shifts"}
            held.append(piece | {"intensities": _on(piece["intensities"], chunk["shifts"], axis)})
            sizes.append(len(piece["names"]))
            if (count := count + sizes[-1]) >= rows:
                yield join_columns([empty, *held], [0, *sizes])
                held, sizes, count = [], [], 0
    if held:
        yield join_columns([empty, *held], [0, *sizes])


def _on(values: NDArray[Any], shifts: NDArray[np.float64], axis: NDArray[np.float64]) -> NDArray[Any]:
    start = _start(shifts, axis)
    if start is None:
        return Spectra(values, shifts).on(axis).intensities
    return np.pad(values, [(0, 0), (start, len(axis) - start - len(shifts))], constant_values=np.nan)


def _table(block: dict[str, NDArray[Any]], label: str, shifts: list[str]) -> Columns:
    table, values = {label: block.pop("names")}, block.pop("intensities")
    for key, column in block.items():
        name = key.removeprefix(METADATA)
        if name == label and np.array_equal(column, table[label]):
            continue
        # Metadata must not pass for the column of names, or for a shift.
        table[key if name.strip().lower() == label or _is_number(name) else name] = column
    return table | dict(zip(shifts, values.T, strict=True))


def _is_number(name: str) -> bool:
    return name.strip().lstrip("+-").replace(".", "", 1).isdigit()


def _write_npz(
    path: Path, blocks: Iterable[dict[str, NDArray[Any]]], survey: _Survey, axis: NDArray[np.float64], label: str
) -> None:
    labels = []
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("intensities.npy", "w", force_zip64=True) as member:
            header = {"descr": survey.dtype.str, "fortran_order": False, "shape": (survey.count, len(axis))}
            np.lib.format.write_array_header_1_0(member, header)
            for block in blocks:
                member.write(block.pop("intensities").astype(survey.dtype, copy=False).tobytes())
                labels.append(block)
        columns = join_columns(labels, [len(block["names"]) for block in labels])
        for key, column in {"shifts": axis, label: columns.pop("names"), **columns}.items():
            # An array of objects would be pickled.
            plain = np.array([spelled(cell) for cell in column]) if column.dtype == object else column
            with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, plain, allow_pickle=False)
