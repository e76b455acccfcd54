"""A whole run's result against a library so large that tables of samples by substances would not fit in memory."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.library import name_key
from sersplat.data.origin import MethodT
from sersplat.data.result import FIGURES, Result, joined_samples
from sersplat.data.spectra import Bools, join_columns

LARGE_LIBRARY = 10_000
"""Substances. Results against more are packed."""
NOTED = 0.01
"""The probability from which a substance that was not found keeps its upper bound."""


class _Table:
    """An array, compressed. Nearly all its cells are 0 or NaN, so it shrinks a thousandfold."""

    def __init__(self, values: NDArray[Any]) -> None:
        import pyarrow

        self.shape, self.dtype, self.size = values.shape, values.dtype, values.nbytes
        self.content = pyarrow.compress(np.ascontiguousarray(values).data, "zstd", asbytes=True)

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        import pyarrow

        return np.frombuffer(pyarrow.decompress(self.content, self.size, "zstd"), self.dtype).reshape(self.shape)


class _Joined(Mapping[str, NDArray[Any]]):
    """Flags or notes, each unpacked when it is asked for."""

    def __init__(self, tables: Sequence[Mapping[str, Any]], sizes: Sequence[int]) -> None:
        self._tables, self._sizes = tables, sizes
        self._keys = dict.fromkeys(key for table in tables for key in table)

    def __getitem__(self, key: str) -> NDArray[Any]:
        own = [{key: np.asarray(table[key])} if key in table else {} for table in self._tables]
        return join_columns(own, self._sizes)[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


@dataclass(frozen=True, repr=False)
class PackedResult(Result[MethodT]):
    """Its table, images, fits and report are made chunk by chunk. An array (N, K) is made only when it is asked for.

    All figures are kept, but for the upper bounds of substances that were neither found, nor likely, nor limited.
    """

    parts: tuple[Result, ...] = field(default=(), init=False)

    @classmethod
    def of(cls, parts: Sequence[Result], **changes: Any) -> PackedResult:
        """From chunks that went through `packed`."""
        sizes, whole = [len(part) for part in parts], object.__new__(cls)
        vars(whole).update(
            {
                each.name: getattr(parts[0], each.name)
                for each in fields(Result)
                if each.name not in ("present", *FIGURES)
            },
            **joined_samples(parts),
            flags=_Joined([part.flags for part in parts], sizes),
            notes=_Joined([part.notes for part in parts], sizes),
            parts=tuple(parts),
        )
        vars(whole).update(changes)
        return whole

    def __getattr__(self, name: str) -> Any:
        if name not in ("present", *FIGURES):
            raise AttributeError(f"'Result' object has no attribute {name!r}")
        first = getattr(self.parts[0], name)
        values, start = np.empty((len(self), len(self.substances)), first.dtype), 0
        for part in self.parts:
            values[start : start + len(part)] = getattr(part, name)
            start += len(part)
        return vars(self).setdefault(name, values)

    def chunks(self) -> Iterator[Result]:
        if not self.parts:  # a copy made by `dataclasses.replace` holds whole arrays
            yield self
        for part in self.parts:
            yield replace(part, warnings=self.warnings, **part.arrays(np.asarray))

    def columns(self, all: bool = False) -> dict[str, NDArray[Any]]:
        tables = [Result.columns(chunk, all) for chunk in self.chunks()]
        return join_columns(tables, [len(table["sample"]) for table in tables])

    def without(self, substances: Collection[str]) -> Result:
        return replace(Result.concat([Result.without(chunk, substances) for chunk in self.chunks()]), shape=self.shape)

    def narrowed(self, kept: Iterable[str] = ()) -> Result:
        noted = np.any([_noted(chunk).any(axis=0) for chunk in self.chunks()], axis=0)
        keys = set(map(name_key, kept))
        return self.without(
            {
                name
                for name, own in zip(self.substances, noted.tolist(), strict=True)
                if not own and name_key(name) not in keys
            }
        )

    def _called(self, row: int) -> Bools:
        for part in self.parts:
            if row < len(part):
                return np.asarray(part.present)[row]
            row -= len(part)
        return super()._called(row)


def packed(result: Result) -> Result:
    """A chunk for `PackedResult.of`, with compressed tables in place of its arrays (N, K)."""
    noted = _noted(result)
    bounds: dict[str, Any] = {
        key: np.where(noted, getattr(result, key), np.nan) for key in ("amount_high", "detection_limit")
    }
    arrays = replace(result, **bounds).arrays(lambda v: _Table(v) if v.ndim == 2 and v.dtype != object else v)
    return replace(result, **arrays)


def _noted(result: Result) -> Bools:
    noted = result.reported | (result.probability >= NOTED)
    if result.verdicts:
        noted[:, result.verdicts.places[result.verdicts.places >= 0]] = True
    return noted
