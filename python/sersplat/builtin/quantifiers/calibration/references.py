"""What the library's references say of amounts."""

from __future__ import annotations

import numpy as np

from sersplat.builtin.quantifiers.calibration.views import Grid, Seen
from sersplat.plugin import Bools, Floats, InputError, Library, Spectra, Training, recipes_of, unit_factor

IN_THE_BLANK = 0.25  # of the blank's signal: a reference that shows more was measured in it


def strengths_of(training: Training, wanted: Bools) -> Floats:
    """Each reference as a multiple of its substance's mean, which a lone one is itself."""
    library = training.library
    labels, strengths = library.labels, np.ones(len(library.labels))
    wanted = wanted & (np.bincount(labels + 1)[labels + 1] > 1)
    ends = np.cumsum([len(part) for part in library.parts])
    for part, end in zip(library.parts, ends, strict=True):
        rows = np.flatnonzero(wanted[end - len(part) : end])
        for some in np.array_split(rows, 1 + len(rows) // 256) if len(rows) else ():
            own = labels[end - len(part) + some]
            if signals := training.measure(part[some], own[:, None] == np.arange(len(library.substances))):
                strengths[end - len(part) + some] = signals.signal[np.arange(len(some)), own]
    # The signals are multiples of the mean, so theirs is 1, whatever a fit with all its freedom makes of them.
    return strengths / (np.bincount(labels + 1, strengths) / np.bincount(labels + 1).clip(1))[labels + 1]


def displaced_blank(training: Training) -> Floats:
    """(K,): how much less of the blank a model finds in each substance's mean reference than it holds.

    Broad bands make the two hard to tell apart. A reference truly holds all of the blank, or none if it is neat.
    """
    library, count = training.library, len(training.substances)
    signals = training.measure(Spectra(library.means, library.spectra.shifts), np.eye(count, dtype=bool))
    held = np.zeros(count) if not signals or signals.blank is None else np.nan_to_num(signals.blank)
    return (held > IN_THE_BLANK) - held


def stated_amounts(library: Library) -> tuple[Floats, list[str]]:
    """Each reference's amount, and each substance's unit."""
    column = library.metadata.get("amount", np.full(len(library.labels), np.nan))
    try:
        amounts = np.array([np.nan if cell == "" else cell for cell in column.tolist()], dtype=float)
    except ValueError as error:
        raise InputError(f"the library's `amount` must hold plain numbers, with the unit in `unit` ({error})") from None
    if (amounts < 0).any() or np.isinf(amounts).any():
        raise InputError("the library's `amount` holds a negative or infinite number: correct or empty it")
    amounts[library.labels < 0] = np.nan
    units = [""] * len(library.substances)
    for row, (place, unit) in enumerate(zip(library.labels, library.metadata.get("unit", ()), strict=False)):
        if amounts[row] > 0 and isinstance(unit, str) and unit.strip():
            units[place] = units[place] or unit.strip()
            if (factor := unit_factor(unit, units[place])) is None:
                name = library.substances[place]
                raise InputError(f"the references of {name!r} are in {units[place]} and in {unit}: use one unit")
            amounts[row] *= factor
    return amounts, units


def as_standards(library: Library, grid: Grid, used: Bools, unit: str, total: float) -> tuple[Seen, Floats] | None:
    """The mean of each level of the references, and of the blank, with its amounts of the `used` substances.

    Where amounts are parts of a `total`, a reference is all of it.
    """
    stated, units = stated_amounts(library)
    factors = np.array([unit_factor(own, unit) or np.nan if own and unit else 1.0 for own in units])
    own = library.labels[:, None] == np.flatnonzero(used)
    amounts = np.where(own, total or stated[:, None] * factors[used], 0.0)
    cells, whole = (np.concatenate(each) for each in zip(*map(grid.binned, library.parts), strict=True))
    known = whole & ((amounts > 0).any(axis=1) | (library.labels < 0) & (not total))
    if not amounts[known].any():
        return None
    members = recipes_of(amounts[known]) == np.unique(recipes_of(amounts[known]))[:, None]
    means = members / members.sum(axis=1, keepdims=True)
    nothing = np.full((len(means), own.shape[1]), np.nan)
    return Seen(grid, means @ cells[known], nothing, nothing, nothing[:, 0]), means @ amounts[known]
