"""Pooling the spots of one sample into one answer."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sersplat.condition.acquisition import POWER_UNIT, SAME_LASER, SETTINGS, positive
from sersplat.condition.noise import featureless, noise_of
from sersplat.data.library import name_key
from sersplat.data.result import Result
from sersplat.data.spectra import Floats, Spectra
from sersplat.errors import UsageError
from sersplat.events import warn
from sersplat.pipeline.identity import merged
from sersplat.pipeline.judging import judge
from sersplat.pipeline.plan import Plan
from sersplat.pipeline.spots import Spots

MUST_AGREE = {"dilution": 0.0, "laser": SAME_LASER}
FAINT = 1 / 3
"""Spots are faint if this part of their mean signal would be lost in the noise."""
BATCH_CELLS = 1 << 18
DAMAGE = ("saturated", "missing_values")


@dataclass
class _Sum:
    """A point masked in any spot is masked in the mean, which would else step there."""

    number: int
    spectrum: Spectra | None = None
    spots: int = 0
    flags: set[str] = field(default_factory=set)

    def add(self, spots: Spectra, flags: Iterable[str]) -> None:
        before = self.spectrum
        total = (spots.on(before.shifts) if before else spots).intensities.sum(axis=0, dtype=np.float64, keepdims=True)
        # The first spot's settings stand for all: they were scaled to one, or amounts are withheld anyway.
        self.spectrum = (
            before.replace(intensities=before.intensities + total) if before else spots[:1].replace(intensities=total)
        )
        self.spots += len(spots)
        self.flags.update(flags)


@dataclass
class _Group:
    """The spots in three sums: sound, with amounts withheld (as when out of focus), and only noise."""

    sums: tuple[_Sum, _Sum, _Sum]
    shifts: Floats
    measured: int = 0
    metadata: dict[str, Any] | None = None
    settings: dict[str, set[float]] = field(default_factory=dict)

    def used(self) -> _Sum:
        """The best kind of spots that there is. Noise counts too if the others are so faint that it may be theirs."""
        best, dark = next((total for total in self.sums if total.spots), self.sums[0]), self.sums[2]
        if best is dark or not (best.spectrum and dark.spectrum):
            return best
        level = noise_of(dark.spectrum.intensities) / np.sqrt(dark.spots)
        noise = level * np.random.default_rng(0).standard_normal(len(best.spectrum.shifts))
        if featureless(noise + FAINT * best.spectrum.intensities / best.spots)[0]:
            best.add(dark.spectrum, dark.flags)
            best.spots += dark.spots - 1
            dark.spectrum = None
        return best

    def note(self, spots: Spectra) -> None:
        constant = {key: v[0] for key, v in spots.metadata.items() if (v == v[0]).all()}
        known = constant if self.metadata is None else self.metadata
        self.metadata = {key: value for key, value in known.items() if constant.get(key) == value}
        self.measured += len(spots)
        for key in MUST_AGREE:
            if (values := positive(spots.metadata, key)) is not None:
                self.settings.setdefault(key, set()).update(values[~np.isnan(values)].tolist())

    def mean(self, name: str) -> Spectra:
        for key, tolerance in MUST_AGREE.items():
            if key in self.settings and max(self.settings[key]) - min(self.settings[key]) > tolerance:
                raise UsageError(f"the spots of {name!r} differ in {key}, so they cannot be pooled: group them apart")
        used, metadata = self.used(), dict(self.metadata or {})
        if total := used.spectrum:
            metadata |= {
                key: total.metadata[key][0] for key in (*SETTINGS, POWER_UNIT, "dilution") if key in total.metadata
            }
        metadata |= {"spots": used.spots, "spots_left_out": self.measured - used.spots}
        values = total.intensities / used.spots if total else np.full(len(self.shifts), np.nan)
        pooled = Spectra(values, total.shifts if total else self.shifts, [name], metadata)
        return pooled.replace(
            flags={flag: np.ones(1, bool) for flag in used.flags}, sources=total.sources if total else ()
        )


def pooled(plan: Plan, substances: list[str], singles: Iterable[Result], by: str) -> Iterator[Result]:
    """From the results of single spots to one for each group, in order of first appearance.

    The groups' mean spectra are judged afresh. Memory grows with the groups alone.
    """
    groups: dict[str, _Group] = {}
    spots = Spots(len(substances))
    for result in singles:
        spots.add(result, _summed(plan, result, by, groups))
    for batch in _batches(groups, max(1, BATCH_CELLS // max(len(substances), 512))):
        means = Spectra.concat([mean for mean, _ in batch])
        numbers, counts = np.array([number for _, number in batch]), means.metadata["spots"]
        if (means.metadata["spots_left_out"] * counts).any():
            warn("dead spots, and spots without amounts, are left out of their groups: `spots_left_out` counts them")
        result = judge(plan, substances, means, spots.known(numbers, counts))
        yield spots.described(result, numbers, counts)


def _summed(plan: Plan, result: Result, by: str, groups: dict[str, _Group]) -> Any:
    """Add a chunk's spots to their groups, and give the number of the sum that each went to."""
    (given,) = result.spectra
    members: dict[str, list[int]] = {}
    for row, name in enumerate(_group_names(given, by)):
        members.setdefault(name, []).append(row)
    # A spike is plain in its own spot, and would pass for a weak band in the mean.
    chunk = plan.conditioning.despiked(plan.conditioning.measured(given))
    flags = merged({name: np.zeros(len(chunk), bool) for name in ("amounts_withheld", *DAMAGE)}, result.flags)
    kinds = np.where(flags["no_signal"], 2, flags["amounts_withheld"])
    kinds[chunk.mask.all(axis=1)] = -1
    numbers = np.full(len(chunk), -1)
    for name, listed in members.items():
        if name not in groups:
            groups[name] = _Group((_Sum(first := 3 * len(groups)), _Sum(first + 1), _Sum(first + 2)), chunk.shifts)
        group, rows = groups[name], np.array(listed)
        group.note(given[rows])
        for kind, total in enumerate(group.sums):
            if len(own := rows[kinds[rows] == kind]):
                total.add(chunk[own], (flag for flag in (*DAMAGE, "amounts_withheld") if flags[flag][own].any()))
                numbers[own] = total.number
    return numbers


def _batches(groups: dict[str, _Group], size: int) -> Iterator[list[tuple[Spectra, int]]]:
    batch: list[tuple[Spectra, int]] = []
    for name, group in groups.items():
        mean = group.mean(name)
        if batch and (len(batch) == size or not np.array_equal(batch[0][0].shifts, mean.shifts)):
            yield batch
            batch = []
        batch.append((mean, group.used().number))
    if batch:
        yield batch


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
