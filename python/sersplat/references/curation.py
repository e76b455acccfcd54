"""The references that a method is trained on."""

import numpy as np
from numpy.typing import NDArray

from sersplat.data.library import BLANK, Library
from sersplat.data.spectra import Bools, Spectra
from sersplat.errors import InputError
from sersplat.events import warn
from sersplat.references.doubts import doubts
from sersplat.references.review import UNRELATED, Review
from sersplat.references.setups import comparable_amounts

MOST_NAMED = 12


def curated(library: Library, standards: Spectra | None = None) -> tuple[Library, Library]:
    """Each substance's main form, and the alternatives with the metadata `form`. Damage is masked in both.

    Faulty replicates are in neither, and a warning names them.
    """
    if not library.parts:
        return library, Library()
    review, form = Review(library, standards), np.full(len(library.labels), -1)
    others = []
    for name, forms in zip(review.names, review.forms, strict=True):
        if not forms and name != BLANK:
            raise InputError(
                f"no reference of {name!r} holds a signal (all zero, constant or missing): replace or remove it"
            )
        for number, rows in enumerate(forms):
            form[rows] = number
            if number and name != BLANK and review.likeness(rows, forms[0]) < UNRELATED:
                others.append(
                    f"{review.who(rows[0])} has few bands in common with replicate {review.number(forms[0][0])}"
                )
            elif number and not standards and (comparable_amounts(library, rows) > 0).any():
                others.append(f"{review.who(rows[0])} does not calibrate amounts")
    _tell("references left out", [f"{review.who(row)} {fault.reason}" for row, fault in sorted(review.faults.items())])
    _tell("references taken for another form of their substance", others)
    doubted = doubts(review)
    _tell("doubtful references", [doubt.message for doubt in doubted])
    unscaled = np.isin(library.labels, [doubt.place for doubt in doubted if doubt.kind == "scale"])
    main = _chosen(review.library, form, unscaled, False)
    return main.ordered(library.substances), _chosen(review.library, form, unscaled, True)


def _chosen(library: Library, form: NDArray[np.intp], unscaled: Bools, others: bool) -> Library:
    parts, ends = [], np.cumsum([*map(len, library.parts)])[:-1]
    for part, own, off in zip(library.parts, np.split(form, ends), np.split(unscaled, ends), strict=True):
        metadata = {key: column for key, column in part.metadata.items() if key != "form"}
        if off.any() and "amount" in metadata:
            metadata["amount"] = np.where(off, np.nan, metadata["amount"])
        part, rows = (
            part.replace(metadata=metadata | ({"form": own} if others else {})),
            own > 0 if others else own == 0,
        )
        parts += [part] if rows.all() else [part[rows]] if rows.any() else []
    return Library(*parts)


def _tell(what: str, items: list[str]) -> None:
    if items:
        more = f"; and {len(items) - MOST_NAMED} more that `sersplat library` lists" * (len(items) > MOST_NAMED)
        warn(f"{what}: {'; '.join(items[:MOST_NAMED])}{more}")
