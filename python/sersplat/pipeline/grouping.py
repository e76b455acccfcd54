"""Pooling the spots of one sample into one spectrum."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sersplat import kernels
from sersplat.data.library import name_key
from sersplat.data.spectra import Floats, Spectra
from sersplat.errors import UsageError
from sersplat.pipeline.acquisition import GAINS, SAME_LASER, positive

MUST_AGREE = {"dilution": 0.0, "laser": SAME_LASER}


@dataclass
class _Group:
    shifts: Any = None
    total: Floats | None = None
    spots: int = 0
    metadata: dict[str, Any] | None = None
    flags: set[str] = field(default_factory=set)
    settings: dict[str, set[float]] = field(default_factory=dict)

    def add(self, spots: Spectra) -> None:
        """Dead spots are left out. A point masked in any other is masked in the mean, which would else step there."""
        constant = {key: v[0] for key, v in spots.metadata.items() if (v == v[0]).all()}
        known = constant if self.metadata is None else self.metadata
        self.metadata = {key: value for key, value in known.items() if constant.get(key) == value}
        for key in (*GAINS, *MUST_AGREE):
            if (values := positive(spots.metadata, key)) is not None:
                self.settings.setdefault(key, set()).update(values[~np.isnan(values)].tolist())
        alive = spots[~np.all(spots.mask, axis=1)]
        if self.total is None:
            self.shifts = spots.shifts
        if len(alive):
            total = alive.on(self.shifts).intensities.sum(axis=0, dtype=np.float64)
            self.total = total if self.total is None else self.total + total
            self.spots += len(alive)
            self.flags.update(name for name, mask in alive.flags.items() if mask.any())

    def mean(self, name: str) -> Spectra:
        values = np.full(len(self.shifts), np.nan) if self.total is None else self.total / self.spots
        for key, tolerance in MUST_AGREE.items():
            if key in self.settings and max(self.settings[key]) - min(self.settings[key]) > tolerance:
                raise UsageError(f"the spots of {name!r} differ in {key}, so they cannot be pooled: group them apart")
        # A setting that the spots state stays stated, for amounts to be withheld if it cannot be corrected.
        settings = {key: np.mean(sorted(stated)) for key, stated in self.settings.items()}
        pooled = Spectra(values, self.shifts, [name], {**(self.metadata or {}), **settings, "spots": self.spots})
        return pooled.replace(flags={flag: np.ones(1, bool) for flag in (self.flags if self.spots else ["no_signal"])})


def pooled(chunks: Iterable[Spectra], by: str) -> Iterator[Spectra]:
    """The mean spectrum of each group, in order of first appearance. Memory grows with the groups alone."""
    groups: dict[str, _Group] = {}
    for chunk in chunks:
        members: dict[str, list[int]] = {}
        for row, name in enumerate(_group_names(chunk, by)):
            members.setdefault(name, []).append(row)
        # A spike is plain in its own spot, and would pass for a weak band in the mean.
        chunk = chunk.replace(intensities=kernels.run(chunk.intensities, chunk.shifts, [{"name": "despike"}])[0])
        for name, rows in members.items():
            groups.setdefault(name, _Group()).add(chunk[rows])
    batch: list[Spectra] = []
    for name, group in groups.items():
        if batch and (len(batch) == 512 or not np.array_equal(batch[0].shifts, group.shifts)):
            yield Spectra.concat(batch)
            batch = []
        batch.append(group.mean(name))
    if batch:
        yield Spectra.concat(batch)


def _group_names(spectra: Spectra, by: str) -> list[str]:
    """A spectrum that has no group stands alone under its own name."""
    if by.startswith("re:"):
        try:
            pattern = re.compile(by[3:])
        except re.error as error:
            raise UsageError(f"cannot group by {by!r}: {error}") from None
        matches = [pattern.search(name) for name in spectra.names]
        labels = [match and (" ".join(filter(None, match.groups())) or match.group()) for match in matches]
    else:
        key = next((key for key in spectra.metadata if name_key(key) == name_key(by)), None)
        if key is None:
            columns = ", ".join(spectra.metadata) or "none"
            raise UsageError(
                f"cannot group by {by!r}: use folder, re:PATTERN or a column (the samples have: {columns})"
            )
        labels = [_label(value) for value in spectra.metadata[key].tolist()]
    return [label or name for label, name in zip(labels, spectra.names, strict=True)]


def _label(value: Any) -> str:
    if isinstance(value, float):
        return "" if np.isnan(value) else f"{value:.15g}"
    return str(value).strip()
