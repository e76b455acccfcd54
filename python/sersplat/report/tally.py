"""Counts over any number of samples, in bounded memory."""

from collections import Counter
from functools import cached_property

import numpy as np

from sersplat.data.discovery import Discovery
from sersplat.data.result import Result
from sersplat.data.spectra import Spectra
from sersplat.report import wording
from sersplat.report.answers import doubtful, per_sample
from sersplat.report.maps import Maps, odds
from sersplat.report.wording import Table, counted

MOST_NAMED = 3
SMALL_RUN = 20
"""Up to so many samples, any call counts. In a run of k times as many, a substance's odds must add up to k."""


class Tally:
    """Add each chunk of one analysis. The arrays have a value for each substance."""

    def __init__(self) -> None:
        self.samples = self.empty = self.flagged = self.doubtful = self.simulated = 0
        self.flags = Counter[str]()
        self.substances: list[str] = []
        self.learnt: Discovery | None = None
        self.maps = Maps()

    def add(self, result: Result) -> None:
        if not self.samples:
            self.substances, self.units = result.substances, result.units
            self.learnt = result.method.learnt if result.method else None
            self.found, self.doubts = np.zeros((2, len(self.substances)), dtype=np.int64)
            self.shares, self._odds = np.zeros((2, len(self.substances)))
            self.least, self.most = np.full((2, len(self.substances)), np.nan)
        flagged = np.zeros(len(result), dtype=bool)
        for flag, mask in result.flags.items():
            raised = per_sample(mask)
            flagged |= raised
            if raised.any():
                self.flags[flag] += int(raised.sum())
        doubts = doubtful(result)
        self.samples += len(result)
        self.flagged += int(flagged.sum())
        self.doubtful += int(doubts.any(axis=1).sum())
        self.empty += int((~result.present.any(axis=1)).sum())
        self.simulated += count_simulated(result)
        self.found += result.present.sum(axis=0)
        self.doubts += doubts.sum(axis=0)
        cells = np.nonzero(result.present)
        np.add.at(self.shares, cells[1], result.share[cells])
        np.add.at(self._odds, cells[1], odds(result.probability[cells]))
        np.fmin.at(self.least, cells[1], result.amount[cells])
        np.fmax.at(self.most, cells[1], result.amount[cells])
        self.maps.add(result)
        vars(self).pop("by_chance", None)

    @cached_property
    def by_chance(self) -> list[int]:
        """The places of the substances whose calls are no more than testing so many samples could give."""
        needed = self.samples / SMALL_RUN * (self.samples > SMALL_RUN)
        few = np.flatnonzero((self.found > 0) & (self._odds < needed))
        return few[self.maps.joint_odds(few) < needed].tolist()

    @property
    def commonest(self) -> list[int]:
        """The places of the substances found anywhere, most often found first."""
        return np.argsort(-self.found, kind="stable")[: np.count_nonzero(self.found)].tolist()

    def headline(self) -> str:
        names = [
            wording.plain(self.substances[place]) + (f" in {self.found[place]:,}" if self.samples > 1 else "")
            for place in self.commonest
            if place not in self.by_chance
        ]
        found = ", ".join(names) if len(names) <= MOST_NAMED else counted(len(names), "substance")
        more = f"; {len(self.by_chance):,} {'more ' * bool(found)}may be chance" if self.by_chance else ""
        found = found or ("nothing for sure" if more else "")
        return f"{counted(self.samples, 'sample')}: found {found or 'no substance of the library'}{more}"

    def cautions(self) -> str:
        counts = {"flagged": self.flagged, "uncertain": self.doubtful, "with nothing found": self.empty}
        said = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        return f"Samples: {said}." if said else "No sample is flagged or uncertain."

    def substance_table(self, most: int) -> Table:
        """Those found, then those that were only possible."""
        places = np.lexsort((-self.doubts, -self.found))[: np.count_nonzero(self.found + self.doubts)].tolist()
        places = [place for place in places if place not in self.by_chance]
        rows = [self._substance_row(place) for place in places[:most]]
        header = ["substance", "found in", "of samples", "uncertain in", "mean share", "amounts"]
        notes = [f"{len(places) - most:,} rarer substances are not listed."] if len(places) > most else []
        if few := [
            f"{wording.plain(self.substances[k])} ({self.found[k]:,})" for k in self.commonest if k in self.by_chance
        ]:
            notes.append(
                f"Found no more often or more surely than chance could give in {counted(self.samples, 'sample')}, "
                f"so measure those again: {wording.listed(few, 12)}."
            )
        if never := [wording.plain(self.substances[place]) for place in np.flatnonzero(self.found == 0)]:
            notes.append(f"Found in no sample: {wording.listed(never, 8)}.")
        return Table("Substances", header, rows, tuple(header[1:5]), " ".join(notes))

    def flag_table(self) -> Table:
        rows = [[wording.plain(f), f"{self.flags[f]:,}", wording.meaning(f)] for f in wording.by_gravity(self.flags)]
        return Table("Flags", ["flag", "samples", "meaning"], rows, ("samples",))

    def _substance_row(self, place: int) -> list[str]:
        found, least, most = int(self.found[place]), self.least[place], self.most[place]
        amounts = wording.span(least, most) if least < most else wording.number(least)
        return [
            wording.plain(self.substances[place]),
            f"{found:,}",
            wording.percent(found / self.samples),
            f"{self.doubts[place]:,}",
            wording.percent(self.shares[place] / found) if found else "",
            amounts and f"{amounts} {wording.plain(self.units[place])}".rstrip(),
        ]


def count_simulated(result: Result | Spectra) -> int:
    return result.metadata["origin"].tolist().count("simulated") if "origin" in result.metadata else 0
