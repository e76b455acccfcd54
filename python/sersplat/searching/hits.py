"""The hit lists of N samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.result import joined_flags, place_of
from sersplat.data.spectra import Bools, Floats, Spectra, join_columns, sources_of
from sersplat.files.tables import write_table
from sersplat.searching.digest import Digest
from sersplat.searching.index import Index
from sersplat.searching.ranked import Hit, Ranked

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True, repr=False)
class Hits:
    """Arrays are (N, top), best first, and empty or NaN past a sample's last hit.

    Attributes:
        score: From 0 to 1: how alike the bands are. It is no probability.
        shift: In cm⁻¹: how much higher the sample has the reference's bands.
        flags: Masks of N values.
        taken_out: In a search of residuals, the substances taken out of each sample, joined by `; `.
        spectra: As they were searched, in parts.
        row: Each hit's place in the index.
        others: The files read besides the samples'.
    """

    samples: list[str]
    score: Floats
    shift: Floats
    flags: dict[str, Bools]
    metadata: Columns
    taken_out: NDArray[Any] | None
    spectra: tuple[Spectra, ...]
    index: Index
    row: NDArray[np.intp]
    others: tuple[Path, ...]
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, index: Index, spectra: Spectra, top: int, others: tuple[Path, ...], found: list[list[str]] | None = None
    ) -> Hits:
        ranking = index.rank(spectra, top, found)
        return cls(
            samples=spectra.names,
            score=ranking.score,
            shift=ranking.shift,
            flags=spectra.flags | ranking.flags,
            metadata=spectra.metadata,
            taken_out=np.array(["; ".join(names) for names in found], object) if found else None,
            spectra=(spectra,),
            index=index,
            row=ranking.row,
            others=others,
        )

    @classmethod
    def concat(cls, parts: Sequence[Hits], warnings: tuple[str, ...]) -> Hits:
        arrays = [key for key, value in vars(parts[0]).items() if isinstance(value, np.ndarray)]
        changes: dict[str, Any] = {key: np.concatenate([getattr(part, key) for part in parts]) for key in arrays}
        for key in ("flags", "metadata"):
            changes[key] = join_columns([getattr(part, key) for part in parts], [*map(len, parts)])
        samples = [name for part in parts for name in part.samples]
        spectra = tuple(spectra for part in parts for spectra in part.spectra)
        return replace(parts[0], samples=samples, spectra=spectra, warnings=warnings, **changes)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def substance(self) -> NDArray[Any]:
        return self.index.names[self.row]

    @property
    def inputs(self) -> tuple[Path, ...]:
        return (*sources_of(self.spectra), *self.others)

    def columns(self) -> Columns:
        """A row for each hit. A sample with none keeps one row, which names no substance."""
        rows, ranks = cells = np.nonzero((self.row >= 0) | (np.arange(self.row.shape[1]) == 0))
        table = {"sample": np.array(self.samples, object)[rows], "rank": ranks + 1, "substance": self.substance[cells]}
        table |= {"score": self.score[cells], "shift": self.shift[cells]}
        table["flags"] = joined_flags(self.flags, len(self))[rows]
        if self.taken_out is not None:
            table["taken_out"] = self.taken_out[rows]
        return table | {f"sample_{key}" if key in table else key: v[rows] for key, v in self.metadata.items()}

    def band_columns(self, sample: str | int | None = None) -> Columns:
        """A row for each band of one sample, or of all."""
        overlays = [self.of_sample(each).overlay for each in (range(len(self)) if sample is None else [sample])]
        bands = [overlay.sample.bands for overlay in overlays]
        names = np.array([overlay.sample.name for overlay in overlays], object)
        return {
            "sample": np.repeat(names, [len(own.shift) for own in bands]),
            "position": np.concatenate([own.shift for own in bands]).round(1),
            "height": np.concatenate([own.height for own in bands]).astype(np.float32),
            "relative_height": np.concatenate([own.relative_height for own in bands]).round(3),
            "width": np.concatenate([own.width for own in bands]).round(1),
            "matched_by": np.array(["; ".join(by) for overlay in overlays for by in overlay.matched_by()], object),
        }

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.columns())

    def bands(self, sample: str | int | None = None) -> pd.DataFrame:
        """The bands of one sample, by name or place, or of all."""
        import pandas as pd

        return pd.DataFrame(self.band_columns(sample))

    def of_sample(self, sample: str | int) -> Ranked:
        row = place = place_of(sample, self.samples, "sample") if isinstance(sample, str) else range(len(self))[sample]
        for part in self.spectra:
            if place < len(part):
                break
            place -= len(part)
        # A copy, so that whoever keeps one sample does not keep its chunk.
        spectrum = part[place].replace(intensities=part.intensities[[place]])
        figures = zip(self.score[row].tolist(), self.shift[row].tolist(), self.row[row].tolist(), strict=True)
        hits = [Hit(self.index.names[own], score, shift, own) for score, shift, own in figures if own >= 0]
        flags = [name for name, mask in self.flags.items() if mask[row]]
        return Ranked(spectrum, hits, flags, "" if self.taken_out is None else self.taken_out[row], self.index)

    def plot(self, sample: str | int = 0) -> Figure:
        """A sample above its best hits."""
        from plotly.graph_objects import Figure

        from sersplat.searching.page import overlay_chart

        return Figure(overlay_chart(self.of_sample(sample).overlay))

    def add_to(self, digest: Digest) -> Digest:
        digest.add(self.spectra, self.index.names[self.row[:, 0]], self.score[:, 0], self.flags, self.of_sample)
        return digest

    def save(self, path: str | PathLike[str]) -> None:
        """As .csv, .json, .parquet or .xlsx, or as a report in .html."""
        if Path(path).suffix.lower() == ".html":
            from sersplat.searching.page import write_report

            write_report(self.add_to(Digest()), Path(path), self.inputs, notices=self.warnings)
        else:
            write_table(Path(path), [self.columns()], self.inputs)

    def __repr__(self) -> str:
        return f"<Hits: {len(self):,} samples in {len(self.index):,} substances>"

    def _repr_html_(self) -> str:
        from sersplat.searching.page import notebook_html

        return notebook_html(self.add_to(Digest()))
