"""What a library holds, and what in it deserves a second look."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sersplat.data.library import Library
from sersplat.data.spectra import Floats, Spectra
from sersplat.references.doubts import doubts
from sersplat.references.review import UNRELATED, Review
from sersplat.references.similarity import most_similar, without_background

ALIKE = 0.97
"""Two substances at least this similar are reported as a pair."""
MENDS = {"damaged": "measure it again", "mislabel": "check its name", "outlier": "check or remove it"}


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
        replicate: Counted from 1 within `substance`, in the library's order; None for a pair or a whole substance.
        other: The substance that a mislabelled replicate looks like, or the second of a pair.
    """

    kind: Literal["damaged", "mislabel", "outlier", "form", "alike", "scale", "blank"]
    substance: str
    replicate: int | None
    other: str | None
    message: str


@dataclass(frozen=True)
class LibraryCheck:
    substances: list[Substance]
    findings: list[Finding]


def check_library(library: Library) -> LibraryCheck:
    """List the substances, and find faulty replicates, other forms, and pairs that are too alike."""
    if not library.parts:
        return LibraryCheck([], [])
    review = Review(library.with_blanks())
    library, names, members, typical = review.library, review.names, review.members, review.typical
    count = len(library.substances)
    own = without_background(typical[:count], typical[count]) if len(names) > count else typical
    nearest, similarity = most_similar(own, own, np.arange(count))
    findings = [Finding(kind, names[place], None, None, message) for kind, place, message in doubts(review)]
    findings += [*_replicate_findings(review), *_form_findings(review), *_pair_findings(names, nearest, similarity)]
    neighbours = [(names[k], float(s)) if s > 0 else ("", 0.0) for k, s in zip(nearest, similarity, strict=True)]
    neighbours += [("", 0.0)] * (len(names) - count)
    ends = np.concatenate([_ends(part) for part in library.parts])
    substances = [
        Substance(name, len(rows), _span(ends[rows]), _amounts(library, rows), *neighbour)
        for name, rows, neighbour in zip(names, members, neighbours, strict=True)
    ]
    return LibraryCheck(substances, findings)


def _replicate_findings(review: Review) -> Iterator[Finding]:
    saturated = review.flagged("saturated")
    for name, rows in zip(review.names, review.members, strict=True):
        for number, row in enumerate(rows.tolist(), start=1):
            if fault := review.faults.get(row):
                message = f"{review.who(row)} {fault.reason}, and is left out: {MENDS[fault.kind]}"
                yield Finding(fault.kind, name, number, fault.other, message)
            elif saturated[row]:
                yield Finding("damaged", name, number, None, f"{review.who(row)} is saturated: {MENDS['damaged']}")


def _form_findings(review: Review) -> Iterator[Finding]:
    for name, forms in zip(review.names, review.forms, strict=True):
        for rows in forms[1:]:
            like, first = review.likeness(rows, forms[0]), review.number(forms[0][0])
            if len(rows) == len(forms[0]) == 1 and like < UNRELATED:
                for row in sorted([forms[0][0], rows[0]]):
                    message = f"{review.who(row)} is unlike its one mate ({like:.2f}): {MENDS['outlier']}"
                    yield Finding("outlier", name, review.number(row), None, message)
            else:
                more = f", with {len(rows) - 1} more," * (len(rows) > 1)
                message = (
                    f"{review.who(rows[0])}{more} is of another form or instrument than replicate {first} "
                    f"({like:.2f} alike), and is kept as an alternative"
                )
                yield Finding("form", name, review.number(rows[0]), None, message)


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
