"""What is wrong with all the references of a substance at once, which no comparison of replicates can show."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from sersplat.condition.noise import featureless, noise_of
from sersplat.condition.scale import STEADY, normalised
from sersplat.data.library import BLANK
from sersplat.references.review import Review

HOLDS = 0.75
"""The cosine with the blank from which a reference is mostly the blank's bands, or the blank mostly its."""
APART = 2.0
"""A solvent's bands are never so many times stronger in a solution than alone, nor the whole solution's weaker."""
NOISE_SPAN = 12.0
"""In standard deviations. Noise about a level spans less."""
MOST_COMPARED = 200
"""Substances. A larger library was not measured beside its blank."""


class Doubt(NamedTuple):
    """`scale` means that the substance's references cannot calibrate amounts."""

    kind: Literal["damaged", "scale", "blank"]
    place: int
    message: str


def doubts(review: Review) -> list[Doubt]:
    """One at most for each substance. Only its main form is judged."""
    mains = {place: forms[0] for place, forms in enumerate(review.forms) if forms and review.names[place] != BLANK}
    found: dict[int, Doubt] = {}
    for doubt in (*_noise_only(review, mains), *_normalised(review, mains), *_against_blank(review, mains)):
        found.setdefault(doubt.place, doubt)
    return list(found.values())


def _noise_only(review: Review, mains: dict[int, np.ndarray]) -> Iterator[Doubt]:
    plain = []
    for chunk in (chunk for part in review.library.parts for chunk in part.chunks(1024)):
        values = chunk.intensities
        faint = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1) < NOISE_SPAN * noise_of(values)
        faint[faint] = featureless(values[faint])
        plain.append(faint)
    noise = np.concatenate(plain)
    for place in np.unique(review.labels[noise]).tolist():
        if place in mains and noise[mains[place]].all():
            message = f"the references of {review.names[place]} show no band above their noise"
            yield Doubt("damaged", place, f"{message}, so it may not be found: measure it again")


def _normalised(review: Review, mains: dict[int, np.ndarray]) -> Iterator[Doubt]:
    """Where all are, no amounts are given at all."""
    stating = _stating_amounts(review, mains)
    if len(stating) < 2:
        return
    rows = np.concatenate([normalised(chunk) for part in review.library.parts for chunk in part.chunks(1024)])
    some = [place for place in stating if rows[mains[place]].all()] if rows.any() else []
    for place in some if len(some) < len(stating) else ():
        message = f"the references of {review.names[place]} are normalised and the others are not"
        yield Doubt("scale", place, f"{message}, so it gets no amounts: give them as they were measured")


def _against_blank(review: Review, mains: dict[int, np.ndarray]) -> Iterator[Doubt]:
    if review.names[-1] != BLANK or not review.forms[-1] or len(mains) > MOST_COMPARED:
        return
    blank = review.forms[-1][0]
    places = [place for place, rows in mains.items() if review.measured_alike(rows, blank)]
    if len(places) < 2:
        return
    sizes, likeness = np.array([(review.size(mains[k]), review.likeness(mains[k], blank)) for k in places]).T
    held, alone = sizes * likeness, review.size(blank)
    # If most references hold too much of the blank, that was only measured more weakly.
    stained = (likeness > HOLDS) & (held > APART * alone)
    for own in np.flatnonzero(stained).tolist() if 2 * stained.sum() <= len(places) else ():
        name = review.names[places[own]]
        message = (
            f"the blank has the bands of {name} ({likeness[own]:.2f} alike), so small amounts of it would be missed"
        )
        yield Doubt("blank", places[own], f"{message}: measure a clean blank")
    stating = _stating_amounts(review, mains)
    for own, place in enumerate(places):
        usual = np.append(np.delete(held, own), alone)
        if (
            place in stating
            and len(usual) > 2
            and usual.max() < STEADY * usual.min()
            and APART * sizes[own] < usual.min()
        ):
            message = f"the references of {review.names[place]} are weaker than the blank that all the others hold"
            yield Doubt("scale", place, f"{message}, so it gets no amounts: measure them alike, or state the exposure")


def _stating_amounts(review: Review, mains: dict[int, np.ndarray]) -> list[int]:
    if "amount" not in review.library.metadata:
        return []
    amounts = review.library.metadata["amount"]
    stated = set(np.flatnonzero(amounts > 0).tolist()) if amounts.dtype.kind in "fiu" else set()
    return [place for place, rows in mains.items() if not stated.isdisjoint(rows.tolist())]
