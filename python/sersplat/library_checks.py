"""What a library holds, and what in it deserves a second look.

Spectra are compared by the cosine of their band shapes over the range that both cover, which neither a
baseline nor the scale changes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d

from sersplat import kernels
from sersplat.data.library import BLANK, Library
from sersplat.data.spectra import Floats, Spectra
from sersplat.pipeline.damage import screen

ALIKE = 0.97
"""Two substances at least this similar are reported as a pair."""
MATCH = 0.8
"""A replicate this similar to another substance may be that substance."""

# In cm⁻¹: the grid, the smoothing, the width of what counts as baseline, and where the laser line's wing ends.
_STEP, _SMOOTH, _BASELINE, _LOWEST = 3.0, 4.0, 25.0, 200.0
_BLOCK = 1024


@dataclass(frozen=True)
class Substance:
    """One entry of the library, or `blank`.

    Attributes:
        shifts: The range that its replicates cover, or None if none has any signal.
        amounts: The lowest and highest amount in each unit.
        nearest: The substance most like it, or empty if none can be compared with it.
    """

    name: str
    replicates: int
    shifts: tuple[float, float] | None
    amounts: dict[str, tuple[float, float]]
    nearest: str
    similarity: float


@dataclass(frozen=True)
class Finding:
    """One thing to look at.

    Attributes:
        replicate: Counted from 1 within `substance`, in the library's order; None for a pair.
        other: The substance that a mislabelled replicate looks like, or the second of a pair.
    """

    kind: Literal["damaged", "mislabel", "outlier", "alike"]
    substance: str
    replicate: int | None
    other: str | None
    message: str


@dataclass(frozen=True)
class LibraryCheck:
    substances: list[Substance]
    findings: list[Finding]


def check_library(library: Library) -> LibraryCheck:
    """List the substances, and find damaged, outlying and mislabelled replicates and pairs that are too alike."""
    if not library.parts:
        return LibraryCheck([], [])
    library = library.map(screen)
    names = [*library.substances, BLANK] if (library.labels < 0).any() else library.substances
    labels = library.labels % len(names)
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    shapes = band_shapes(library)
    typical, agreement = np.empty((len(names), shapes.shape[1]), np.float32), np.empty(len(labels))
    for place, rows in enumerate(members):
        typical[place], agreement[rows] = _consensus(shapes[rows])

    count = len(library.substances)
    own = _without(typical[:count], typical[count]) if len(names) > count else typical
    nearest, similarity = _nearest(own, own, np.arange(count))
    findings = [
        *_replicate_findings(library, names, members, agreement, *_nearest(shapes, typical, labels)),
        *_pair_findings(names, nearest, similarity),
    ]
    neighbours = [(names[k], float(s)) if s > 0 else ("", 0.0) for k, s in zip(nearest, similarity, strict=True)]
    neighbours += [("", 0.0)] * (len(names) - count)
    ends = np.concatenate([_ends(part) for part in library.parts])
    substances = [
        Substance(name, len(rows), _span(ends[rows]), _amounts(library, rows), *neighbour)
        for name, rows, neighbour in zip(names, members, neighbours, strict=True)
    ]
    return LibraryCheck(substances, findings)


def band_shapes(library: Library) -> Floats:
    """(N, L) of unit length on one grid: each spectrum's smoothed slope less the local mean slope. NaN is unknown."""
    start, stop = min(part.shifts[0] for part in library.parts), max(part.shifts[-1] for part in library.parts)
    start = max(start, _LOWEST) if stop > 2 * _LOWEST else start
    # Three times finer at first, so that smoothing averages the noise of every measured point.
    fine = np.linspace(start, stop, int(np.clip(3 * (stop - start) / _STEP, 6, 15_000)))
    shapes = []
    for chunk in (chunk for part in library.parts for chunk in part.chunks(_BLOCK)):
        despiked, _ = kernels.run(chunk.intensities, chunk.shifts, [{"name": "despike"}])
        slope = np.diff(chunk.replace(intensities=despiked).on(fine).intensities)
        slope = _smoothed(slope, 3 * _SMOOTH / _STEP, least=0.98)[:, ::3]
        shapes.append(_unit(slope - _smoothed(slope, _BASELINE / _STEP, least=0.01)).astype(np.float32))
    return np.concatenate(shapes)


def _smoothed(values: Floats, sigma: float, least: float) -> Floats:
    """A Gaussian mean of the known points, unknown itself where they hold less than `least` of the weight."""
    known = ~np.isnan(values)
    total = gaussian_filter1d(np.where(known, values, 0), sigma, mode="constant", truncate=3)
    weight = gaussian_filter1d(known.astype(values.dtype), sigma, mode="constant", truncate=3)
    return total / np.where(known & (weight >= least), weight, np.nan)


def _unit(values: Floats) -> Floats:
    length = np.sqrt(np.nansum(values**2, axis=-1, keepdims=True))
    return values / np.where(length > 0, length, np.nan)


def _consensus(shapes: Floats) -> tuple[Floats, Floats]:
    """A substance's typical shape, and each replicate's similarity to that of the others (NaN if it has none)."""
    values, known = np.nan_to_num(shapes), ~np.isnan(shapes)
    voters = known.any(axis=1)
    for _ in range(2):
        votes, present = values * voters[:, None], known & voters[:, None]
        with np.errstate(invalid="ignore", divide="ignore"):
            typical = votes.sum(axis=0) / present.sum(axis=0)
            others = np.where(present.sum(axis=0) > present, votes.sum(axis=0) - votes, np.nan)
            others /= present.sum(axis=0) - present
            both = known & ~np.isnan(others)
            a, b = np.where(both, shapes, 0), np.where(both, others, 0)
            agreement = (a * b).sum(axis=1) / np.sqrt((a * a).sum(axis=1) * (b * b).sum(axis=1))
        if np.isfinite(agreement).sum() < 3:
            break
        # The second round leaves out the worst quarter, so that an outlier does not taint its mates.
        voters &= ~(agreement < np.nanquantile(agreement, 0.25) - 1e-6)
    return _unit(typical), agreement


def _without(shapes: Floats, background: Floats) -> Floats:
    """What is each substance's own, once the blank that all of them hold is taken out."""
    direction = np.nan_to_num(background)
    overlap = np.maximum(~np.isnan(shapes) @ direction**2, 1e-9)
    return _unit(shapes - np.outer(np.nan_to_num(shapes) @ direction / overlap, direction))


def _nearest(shapes: Floats, candidates: Floats, own: NDArray[np.intp]) -> tuple[NDArray[np.intp], Floats]:
    """For each shape, the most similar candidate other than its own, and that similarity."""
    nearest, similarity = np.zeros(len(shapes), np.intp), np.zeros(len(shapes))
    b, b_known = np.nan_to_num(candidates).T, np.isfinite(candidates).astype(np.float32).T
    for first in range(0, len(shapes), _BLOCK):
        rows = slice(first, first + _BLOCK)
        a, a_known = np.nan_to_num(shapes[rows]), np.isfinite(shapes[rows]).astype(np.float32)
        # The share of each one's signal that lies where the other is known. A small overlap proves nothing.
        shared = (a**2 @ b_known) * (a_known @ b**2)
        cosines = np.where(shared > 0.2, a @ b / np.sqrt(np.maximum(shared, 0.2)), 0)
        cosines[np.arange(len(a)), own[rows]] = 0
        nearest[rows], similarity[rows] = cosines.argmax(axis=1), np.minimum(cosines.max(axis=1), 1)
    return nearest, similarity


def _replicate_findings(
    library: Library,
    names: list[str],
    members: list[NDArray[np.intp]],
    agreement: Floats,
    rivals: NDArray[np.intp],
    resemblance: Floats,
) -> Iterator[Finding]:
    flags = {flag: np.concatenate([part.flags[flag] for part in library.parts]) for flag in ("no_signal", "saturated")}
    files = library.metadata.get("file")
    for name, rows in zip(names, members, strict=True):
        usual, limit = _usual_and_limit(agreement[rows])
        for number, row in enumerate(rows, start=1):
            who = f"{name}, replicate {number}" + (f" ({files[row]})" if files is not None and files[row] else "")
            own, like, rival = agreement[row], resemblance[row], names[rivals[row]]
            if flags["no_signal"][row] or flags["saturated"][row]:
                fault = "has no signal" if flags["no_signal"][row] else "is saturated"
                yield Finding("damaged", name, number, None, f"{who} {fault}: measure it again")
            if rival != BLANK and like >= MATCH and like - own > 0.05 and 1 - own > 3 * (1 - like):
                message = f"{who} looks like {rival} ({like:.2f}) more than like its mates ({own:.2f}): check its name"
                yield Finding("mislabel", name, number, rival, message)
            elif own < limit:
                message = f"{who} is unlike its mates ({own:.2f}, where {usual:.2f} is usual): check or remove it"
                yield Finding("outlier", name, number, None, message)


def _usual_and_limit(agreement: Floats) -> tuple[float, float]:
    """The median agreement of a substance's replicates, and the agreement below which one is an outlier."""
    misfit = np.log(np.maximum(1 - agreement[np.isfinite(agreement)], 1e-6))
    if len(misfit) < 3:
        return np.nan, -np.inf
    middle = np.median(misfit)
    # Misfits spread by factors, as the noise does along a dilution series. Four times the median is never odd.
    limit = middle + max(np.log(4), 3 * 1.48 * np.median(abs(misfit - middle)))
    return 1 - np.exp(middle), min(1 - np.exp(limit), MATCH)


def _pair_findings(names: list[str], nearest: NDArray[np.intp], similarity: Floats) -> Iterator[Finding]:
    """Each substance with its nearest only, so that a family of n gives n pairs at most, not n²."""
    pairs = {(min(k, nearest[k]), max(k, nearest[k])): similarity[k] for k in np.flatnonzero(similarity >= ALIKE)}
    for (first, second), alike in sorted(pairs.items(), key=lambda pair: -pair[1]):
        message = f"{names[first]} and {names[second]} are too alike ({alike:.3f}) to tell apart in a noisy mixture"
        yield Finding("alike", names[first], None, names[second], message)


def _ends(spectra: Spectra) -> Floats:
    """(N, 2): each spectrum's first and last usable shift."""
    known = ~spectra.mask
    ends = np.column_stack([spectra.shifts[known.argmax(axis=1)], spectra.shifts[::-1][known[:, ::-1].argmax(axis=1)]])
    return np.where(known.any(axis=1, keepdims=True), ends, np.nan)


def _span(values: Floats) -> tuple[float, float] | None:
    known = values[np.isfinite(values)]
    return (float(known.min()), float(known.max())) if len(known) else None


def _amounts(library: Library, rows: NDArray[np.intp]) -> dict[str, tuple[float, float]]:
    amounts, units = library.metadata.get("amount"), library.metadata.get("unit")
    if amounts is None or amounts.dtype.kind not in "fiu":
        return {}
    given = np.full(len(rows), "") if units is None or units.dtype != object else units[rows]
    return {str(unit): span for unit in dict.fromkeys(given) if (span := _span(amounts[rows][given == unit]))}
