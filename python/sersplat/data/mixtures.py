"""Samples whose contents are known."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np

from sersplat.data import backends
from sersplat.data.backends import FilePath, PluginOptions
from sersplat.data.library import name_key
from sersplat.data.spectra import Floats, Spectra
from sersplat.errors import InputError


@dataclass(frozen=True)
class Truth:
    """`amounts[sample, substance]`; 1 or 0 where only presence is known."""

    samples: list[str]
    substances: list[str]
    amounts: Floats
    unit: str = ""

    def rows(self, samples: Sequence[str]) -> Floats:
        """The amounts of the named samples, matched whatever their case or outer spaces."""
        exact = {name: row for row, name in enumerate(self.samples)}
        if -1 in (rows := [exact.get(name, -1) for name in samples]):
            loose = {name_key(name): row for name, row in exact.items()}
            rows = [exact.get(name, loose.get(name_key(name), -1)) for name in samples]
        if missing := [name for name, row in zip(samples, rows, strict=True) if row < 0]:
            raise InputError(
                f"the table of known amounts has no row for {len(missing)} of the samples, "
                f"such as {missing[0]!r}: add a row for each"
            )
        return self.amounts[rows]

    def columns(self, substances: Sequence[str]) -> Floats:
        """The amounts of the named substances; 0 for one that the table does not name."""
        columns = {name_key(name): column for column, name in enumerate(self.substances)}
        padded = np.column_stack([self.amounts, np.zeros(len(self.amounts))])
        return padded[:, [columns.get(name_key(name), -1) for name in substances]]


@dataclass(frozen=True)
class Mixtures:
    """Spectra with `amounts[spectrum, substance]`: standards, validation samples or simulated mixtures."""

    spectra: Spectra
    substances: list[str]
    amounts: Floats
    unit: str = ""

    @classmethod
    def from_truth(cls, spectra: Spectra, truth: Truth) -> Mixtures:
        return cls(spectra, truth.substances, truth.rows(spectra.names), truth.unit)

    @classmethod
    def read(
        cls,
        spectra: FilePath | Sequence[FilePath],
        amounts: FilePath,
        laser: float | None = None,
        options: PluginOptions | None = None,
    ) -> Mixtures:
        """From files or folders of spectra, and a table with `sample` and a column per substance."""
        paths = [spectra] if isinstance(spectra, str | PathLike) else spectra
        return backends.readers().read_mixtures(paths, amounts, laser, options)

    @property
    def truth(self) -> Truth:
        return Truth(self.spectra.names, self.substances, self.amounts, self.unit)

    def over(self, substances: Sequence[str]) -> Mixtures:
        """With a column for each of `substances`, in their order."""
        return Mixtures(self.spectra, list(substances), self.truth.columns(substances), self.unit)

    def __len__(self) -> int:
        return len(self.spectra)
