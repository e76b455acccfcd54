"""What a library holds, and what in it deserves a second look."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sersplat.condition.damage import screen
from sersplat.data.library import BLANK, Library
from sersplat.data.spectra import Floats, Spectra
from sersplat.similarity import band_shapes, consensus, most_similar, without_background

ALIKE = 0.97
"""Two substances at least this similar are reported as a pair."""
MATCH = 0.8
"""A replicate this similar to another substance may be that substance."""
UNRELATED = 0.3
"""A substance's only two replicates are both reported if they are less similar than this."""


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
        typical[place], agreement[rows] = consensus(shapes[rows])

    count = len(library.substances)
    own = without_background(typical[:count], typical[count]) if len(names) > count else typical
    nearest, similarity = most_similar(own, own, np.arange(count))
    findings = [
        *_replicate_findings(library, names, members, agreement, *most_similar(shapes, typical, labels)),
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


def _replicate_findings(
    library: Library,
    names: list[str],
    members: list[NDArray[np.intp]],
    agreement: Floats,
    rivals: NDArray[np.intp],
    resemblance: Floats,
) -> Iterator[Finding]:
    flags = {flag: np.concatenate([part.flags[flag] for part in library.parts]) for flag in ("no_signal", "saturated")}
    files, amounts = library.metadata.get("file"), library.metadata.get("amount")
    mislabelled = (resemblance >= MATCH) & (resemblance - agreement > 0.05) & (1 - agreement > 3 * (1 - resemblance))
    mislabelled &= rivals < len(library.substances)  # one that looks like the blank is only faint
    for name, rows in zip(names, members, strict=True):
        usual, limit = _usual_and_limit(agreement[rows])
        if len(rows) == 2 and name != BLANK and not mislabelled[rows].any():
            limit = UNRELATED
        for number, row in enumerate(rows, start=1):
            who = f"{name}, replicate {number}" + (f" ({files[row]})" if files is not None and files[row] else "")
            own, like, rival = agreement[row], resemblance[row], names[rivals[row]]
            if flags["no_signal"][row] or flags["saturated"][row]:
                fault = "has no signal" if flags["no_signal"][row] else "is saturated"
                yield Finding("damaged", name, number, None, f"{who} {fault}: measure it again")
            if mislabelled[row]:
                message = f"{who} looks like {rival} ({like:.2f}) more than like its mates ({own:.2f}): check its name"
                yield Finding("mislabel", name, number, rival, message)
            elif own < limit and not (amounts is not None and _usual_at_its_amount(row, rows, amounts, agreement)):
                among = f"its one mate ({own:.2f})" if len(rows) == 2 else f"its mates ({own:.2f}; usually {usual:.2f})"
                message = f"{who} is unlike {among}: check or remove it"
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


def _usual_at_its_amount(row: int, rows: NDArray[np.intp], amounts: NDArray[Any], agreement: Floats) -> bool:
    """The faint end of a dilution series is noisy and mostly background, which is no fault of one replicate."""
    mates = rows[amounts[rows] == amounts[row]]
    return len(mates) >= 3 and agreement[row] >= _usual_and_limit(agreement[mates])[1]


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
