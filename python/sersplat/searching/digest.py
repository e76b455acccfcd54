"""A search of any size in a few tables, the same in the terminal, a notebook and the report."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.report import wording
from sersplat.report.tally import count_simulated
from sersplat.report.wording import Table, counted, plain
from sersplat.searching.ranked import Ranked

MOST_SAMPLES = 60
MOST_SUBSTANCES = 40
MOST_HITS = 25
MOST_BANDS = 20
CAUTION = "A score says how alike two spectra are, not how likely a substance is: `sersplat analyze` says that."
FLAGS = {
    "blank": "The library's blank is more like the sample than any hit is.",
    "little_overlap": "The sample shares under 300 cm⁻¹ with its first hit or with the library: too little to go by.",
    "explained": "The analysis did not flag this sample `unknown`, so the hits may match only its misfit.",
}


def meaning(flag: str) -> str:
    return FLAGS.get(flag) or wording.meaning(flag)


class Digest:
    """It keeps the first samples, and the best sample of each first hit."""

    def __init__(self) -> None:
        self.samples = self.simulated = 0
        self.firsts, self.flags = Counter[str](), Counter[str]()
        self._leading: list[Ranked] = []
        self._best: dict[str, Ranked] = {}

    def add(
        self,
        spectra: Sequence[Spectra],
        first: NDArray[Any],
        score: Floats,
        flags: Mapping[str, Bools],
        ranked: Callable[[int], Ranked],
    ) -> None:
        """Each sample's first hit and its score, and what gives a sample's whole list."""
        self._leading += map(ranked, range(min(len(first), MOST_SAMPLES - len(self._leading))))
        self.samples += len(first)
        self.simulated += sum(map(count_simulated, spectra))
        self.firsts.update(filter(None, first))
        self.flags.update({name: int(mask.sum()) for name, mask in flags.items() if mask.any()})
        order = np.argsort(-score, kind="stable")[::-1]
        for name, row in dict(zip(first[order], order.tolist(), strict=True)).items():
            if name and (name not in self._best or score[row] > self._best[name].hits[0].score):
                self._best[name] = ranked(row)

    @property
    def whole(self) -> bool:
        return self.samples <= MOST_SAMPLES

    @property
    def shown(self) -> list[Ranked]:
        """Every sample of a few; of many, the best one for each of the commonest first hits."""
        return self._leading if self.whole else [self._best[name] for name, _ in self._commonest]

    @property
    def _commonest(self) -> list[tuple[str, int]]:
        return self.firsts.most_common(MOST_SUBSTANCES)

    def headline(self) -> str:
        return f"{counted(self.samples, 'sample')} searched in {counted(len(self._leading[0].index), 'substance')}"

    def tables(self) -> list[Table]:
        flags = [[name, f"{self.flags[name]:,}", meaning(name)] for name in wording.by_gravity(self.flags)]
        return [
            self._hit_table() if self.whole else self._summary(),
            Table("Flags", ["flag", "samples", "meaning"], flags, ("samples",)),
        ]

    def _hit_table(self) -> Table:
        rows = []
        for one in self._leading:
            cells = hit_cells(one) or [["", "no hit", "", ""]]
            rows.append([plain(one.name), *cells[0], " ".join(one.flags), plain(one.taken_out)])
            rows += ([plain(one.name), *more, "", ""] for more in cells[1:])
        return Table("", ["sample", *HIT_HEADER, "flags", "taken out"], rows, NUMERIC, CAUTION)

    def _summary(self) -> Table:
        rows = [
            [plain(name), f"{count:,}", f"{self._best[name].hits[0].score:.3f}", plain(self._best[name].name)]
            for name, count in self._commonest
        ]
        more = f"The {MOST_SUBSTANCES} commonest of {len(self.firsts):,}. " * (len(self.firsts) > MOST_SUBSTANCES)
        note = f"{more}This is a summary: --output FILE.csv writes every sample's hits. {CAUTION}"
        return Table("", ["first hit", "samples", "best score", "in sample"], rows, ("samples", "best score"), note)


HIT_HEADER = ["rank", "substance", "score", "shift"]
NUMERIC = ("rank", "score", "shift", "position", "height", "width")


def hit_cells(one: Ranked) -> list[list[str]]:
    return [
        [str(rank), plain(hit.substance), f"{hit.score:.3f}", f"{hit.shift:+.1f}"]
        for rank, hit in enumerate(one.hits[:MOST_HITS], 1)
    ]


def band_table(one: Ranked, title: str) -> Table:
    """The highest bands, in order of position."""
    bands, matched = one.overlay.sample.bands, one.overlay.matched_by()
    rows = [
        [
            f"{bands.shift[band]:.1f}",
            wording.percent(bands.relative_height[band]),
            f"{bands.width[band]:.0f}",
            plain(", ".join(matched[band])),
        ]
        for band in np.sort(np.argsort(-bands.height)[:MOST_BANDS])
    ]
    note = f"The {MOST_BANDS} highest of {len(matched)} bands." * (len(matched) > MOST_BANDS)
    return Table(title, ["position", "height", "width", "also in"], rows, NUMERIC, note)
