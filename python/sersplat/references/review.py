"""Each reference against its substance's others: which are faulty, and which are another form."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sersplat.condition.acquisition import Acquisition
from sersplat.condition.damage import screen
from sersplat.data.library import BLANK, Library
from sersplat.data.spectra import Floats, Spectra
from sersplat.references import similarity
from sersplat.references.setups import comparable_amounts, setups

Rows: TypeAlias = NDArray[np.intp]
Found: TypeAlias = Iterator[tuple[np.intp, "Fault"]]
"""Faults, each with its place among the rows that were checked."""

MATCH = 0.8
"""A replicate this similar to another substance may be that substance, and to its mates is no outlier."""
UNRELATED = 0.3
"""Forms of one substance share more bands than this."""
LINKED = 0.7
"""Replicates are of one form if a chain of pairs this similar, noise aside, joins them."""
NESTED = 0.85
"""A form that holds this share of another's bands is only stronger, beside the substrate or the solvent."""
NOISE, CLEAR = 0.3, 0.6
"""Of a spectrum's bands, the share above the noise: below the first it may be noise only, above the second not."""
FAINT = 3.0
"""Noise only is so many times weaker than the replicates with bands."""
USUAL_SPREAD, FAR = 0.35, 4.5
"""The spread of log intensity that few replicates are given credit for, and the spreads that make one a fault."""
OUTVOTED = 4
"""So many mates make a lone unlike spectrum a fault, and not a form."""
MOST_LINKED = 200


@dataclass(frozen=True)
class Fault:
    """Why a reference is left out. `other` is the substance that it looks like."""

    kind: Literal["damaged", "mislabel", "outlier"]
    reason: str
    other: str | None = None


class Review:
    """Rows count the spectra of the library's parts in turn.

    Attributes:
        library: With damage masked.
        names: The substances, and then `blank` if there is one.
        members: The rows of each name.
        faults: By row.
        forms: For each name its sound rows, form by form, the main one first.
    """

    def __init__(self, library: Library, standards: Spectra | None = None) -> None:
        self.library = library = library.map(screen)
        self.names = [*library.substances, BLANK] if (library.labels < 0).any() else library.substances
        self.labels = library.labels % len(self.names)
        self.members = np.split(np.argsort(self.labels, kind="stable"), np.cumsum(np.bincount(self.labels))[:-1])
        self._standards = [standards[:1]] if standards else []
        alive = ~self.flagged("no_signal")
        self.faults = {int(row): Fault("damaged", "has no signal") for row in np.flatnonzero(~alive)}
        self.forms = [self._sorted_out(rows[alive[rows]]) for rows in self.members]

    def flagged(self, flag: str) -> NDArray[np.bool_]:
        return np.concatenate([part.flags[flag] for part in self.library.parts])

    def who(self, row: int) -> str:
        files = self.library.metadata.get("file")
        file = f" ({files[row]})" if files is not None and files[row] else ""
        return f"{self.names[self.labels[row]]}, replicate {self.number(row)}{file}"

    def number(self, row: int) -> int:
        return int(np.searchsorted(self.members[self.labels[row]], row)) + 1

    def likeness(self, rows: Rows, others: Rows) -> float:
        """Of two sets of replicates."""
        return float(similarity.cosines(self._typical(rows)[None], self._typical(others)[None])[0, 0])

    def size(self, rows: Rows) -> float:
        """How strong these replicates' bands are, at the library's usual exposure and power."""
        return float(np.median(self._bands[1][rows]))

    def measured_alike(self, rows: Rows, others: Rows) -> bool:
        return bool(self._setups[rows[0]] == self._setups[others[0]])

    @cached_property
    def typical(self) -> Floats:
        """The shape of each name."""
        return np.array([self._typical(rows) for rows in self.members])

    @cached_property
    def _bands(self) -> tuple[Floats, Floats]:
        parts = self.library.parts
        return similarity.band_shapes([*map(Acquisition.of(parts).scaled, parts)])

    @cached_property
    def _damaged(self) -> NDArray[np.bool_]:
        return self.flagged("missing_values") | self.flagged("saturated")

    @cached_property
    def _blank(self) -> Floats:
        return self._typical(self.members[-1])

    @cached_property
    def _setups(self) -> Rows:
        """That of the standards comes last."""
        return setups([*self.library.parts, *self._standards])

    @cached_property
    def _rivals(self) -> tuple[Rows, Floats]:
        return similarity.most_similar(self._bands[0], self.typical, self.labels)

    def _typical(self, rows: Rows) -> Floats:
        return similarity.consensus(self._bands[0][rows])[0] if len(rows) > 1 else self._bands[0][rows[0]]

    def _sorted_out(self, rows: Rows) -> list[Rows]:
        if len(rows) < 2:
            return [rows] * len(rows)
        forms = []
        for setup in np.unique(self._setups[rows]):
            alike = rows[self._setups[rows] == setup]
            for check in (self._noise_only, self._mislabelled):
                alike = self._passing(alike, check(alike))
            for form in self._forms(alike):
                for check in (self._unlike, self._out_of_scale):
                    form = self._passing(form, check(form))
                forms.append(form)
        return sorted(forms, key=self._merit, reverse=True)

    def _passing(self, rows: Rows, found: Found) -> Rows:
        """A check that every replicate fails has nothing to go by."""
        faults = {int(rows[place]): fault for place, fault in found} if len(rows) > 1 else {}
        if not 0 < len(faults) < len(rows):
            return rows
        self.faults |= faults
        return rows[~np.isin(rows, list(faults))]

    def _merit(self, rows: Rows) -> tuple[bool, bool, int, float]:
        """Of being the main form. The last figure keeps the choice apart from the order of the files."""
        calibrating = self._setups[-1:] if self._standards else self._setups_with_amounts
        with_amounts = bool((comparable_amounts(self.library, rows) > 0).any())
        clear = float(similarity.clarity(self._bands[0][rows]).mean())
        return self._setups[rows[0]] in calibrating, with_amounts, len(rows), clear

    @cached_property
    def _setups_with_amounts(self) -> Rows:
        amounts = self.library.metadata.get("amount", np.zeros(len(self.labels)))
        return np.unique(self._setups[amounts > 0]) if amounts.dtype.kind in "fiu" else self._setups[:0]

    def _levels(self, rows: Rows) -> Floats:
        """Their amounts, with those not stated as one level above all."""
        return np.nan_to_num(comparable_amounts(self.library, rows), nan=np.inf)

    def _noise_only(self, rows: Rows) -> Found:
        clarity, sizes, levels = similarity.clarity(self._bands[0][rows]), self._bands[1][rows], self._levels(rows)
        clear = clarity > CLEAR
        # A blank may well be noise only.
        if self.library.labels[rows[0]] >= 0 or clear.mean() > 0.5:
            for place in np.flatnonzero(clarity < NOISE):
                peers = sizes[clear & (levels <= levels[place])]
                if len(peers) and FAINT * sizes[place] < np.median(peers):
                    yield place, Fault("damaged", "is noise only")

    def _mislabelled(self, rows: Rows) -> Found:
        own = similarity.consensus(self._bands[0][rows])[1]
        for place in np.flatnonzero(own < 0.95):
            rival, like = (column[rows[place]] for column in self._rivals)
            nearer = like - own[place] > 0.05 and 1 - own[place] > 3 * (1 - like)
            # One that looks like the blank is only faint.
            if like >= MATCH and nearer and (name := self.names[rival]) != BLANK:
                reason = f"looks like {name} ({like:.2f}) more than like its mates ({own[place]:.2f})"
                yield place, Fault("mislabel", reason, name)

    def _forms(self, rows: Rows) -> list[Rows]:
        """Along a dilution series the shape changes too, so replicates of different amounts stay together."""
        if len(rows) < 2 or len(set(self._levels(rows))) > 1 or self.library.labels[rows[0]] < 0:
            return [rows]
        shapes = self._bands[0][rows]
        clarity = similarity.clarity(shapes)
        # One that has lost a band to a gap or to saturation is no form of its own.
        whole = ~self._damaged[rows]
        nodes = np.flatnonzero((clarity > CLEAR) & (whole | ~whole.any()))
        nodes = nodes[:: 1 + len(nodes) // MOST_LINKED]
        alike = similarity.cosines(shapes, shapes[nodes])
        linked = (alike[nodes] >= LINKED * np.sqrt(np.outer(clarity[nodes], clarity[nodes]))).astype(np.float32)
        if linked.all():
            return [rows]
        for _ in range(len(nodes).bit_length()):
            linked = (linked @ linked).clip(max=1)
        group = linked.argmax(axis=1)[alike.argmax(axis=1)]
        main, *others = sorted((rows[group == each] for each in np.unique(group)), key=len, reverse=True)
        forms, usual = [main], self._typical(main)
        for other in others:
            shape, like = self._typical(other), self.likeness(other, main)
            if max(similarity.holds(usual, shape), similarity.holds(shape, usual)) >= NESTED:
                forms[0] = np.union1d(forms[0], other)
            elif len(main) >= 2 * len(other) and (like < UNRELATED or (len(other) == 1 and len(main) >= OUTVOTED)):
                self.faults |= dict.fromkeys(other.tolist(), Fault("outlier", f"is unlike its mates ({like:.2f})"))
            else:
                forms.append(other)
        return forms

    def _unlike(self, rows: Rows) -> Found:
        """The shape changes along a dilution series, so a replicate is judged by those at or around its amount."""
        levels = self._levels(rows)
        for level in np.unique(levels):
            own, below, above = (np.flatnonzero(side) for side in (levels == level, levels < level, levels > level))
            if len(own) >= 3:
                agreement = similarity.consensus(self._bands[0][rows[own]])[1]
                usual, least = float(np.nanmedian(agreement)), _least_agreement(agreement)
            elif len(below) and len(above):
                around = rows[[below[levels[below].argmax()], above[levels[above].argmin()]]]
                agreement = similarity.cosines(self._bands[0][rows[own]], self._bands[0][around]).max(axis=1)
                usual = self.likeness(around[:1], around[1:])
                least = usual / 2 if usual >= MATCH else -np.inf
            else:
                continue
            for place, like in zip(own[agreement < least], agreement[agreement < least], strict=True):
                yield place, Fault("outlier", f"is unlike its mates ({like:.2f}; usually {usual:.2f})")

    def _out_of_scale(self, rows: Rows) -> Found:
        """Only references that calibrate amounts need be on one scale."""
        levels = self._levels(rows)
        places = np.flatnonzero((levels > 0) & np.isfinite(levels) & (self.library.labels[rows] >= 0))
        shapes, sizes, levels = self._bands[0][rows[places]], self._bands[1][rows[places]], levels[places]
        if self.names[-1] == BLANK:
            sizes = sizes * np.sqrt(1 - similarity.cosines(shapes, self._blank[None])[:, 0] ** 2)
        sizes = np.log(sizes + np.finfo(float).tiny)
        values, level, counts = np.unique(levels, return_inverse=True, return_counts=True)
        middles = np.array([np.median(sizes[level == each]) for each in range(len(values))])
        off, judged = sizes - middles[level], counts[level] >= 3
        free = judged.sum() - (counts >= 3).sum()
        spread = np.quantile(np.abs(off[judged]), 0.75, method="lower") / 1.15 if free else 0
        limit = FAR * np.sqrt((free * spread**2 + 2 * USUAL_SPREAD**2) / (free + 2))
        for place in np.flatnonzero(~judged):
            # With too few mates at its amount: more of a substance gives no less signal.
            below, above = sizes[levels < levels[place]], sizes[levels > levels[place]]
            weaker = min(sizes[place] - np.median(below), 0) if len(below) > 1 else 0
            off[place] = weaker or (max(sizes[place] - np.median(above), 0) if len(above) > 1 else 0)
        for place in np.flatnonzero(np.abs(off) > limit):
            factor, how = np.exp(min(abs(off[place]), 20)), "stronger" if off[place] > 0 else "weaker"
            yield places[place], Fault("outlier", f"is {factor:,.{int(factor < 10)}f} times {how} than its mates")


def _least_agreement(agreement: Floats) -> float:
    """That below which one of these replicates is an outlier."""
    misfit = np.log(np.maximum(1 - agreement[np.isfinite(agreement)], 1e-6))
    if len(misfit) < 3:
        return -np.inf
    middle = np.median(misfit)
    # Misfits spread by factors, as the noise does along a dilution series. Four times the median is never odd.
    return min(1 - np.exp(middle + max(np.log(4), 3 * 1.48 * np.median(abs(misfit - middle)))), MATCH)
