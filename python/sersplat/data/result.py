"""The answer for N samples and K substances."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic

import numpy as np
from numpy.typing import NDArray

from sersplat.data import backends
from sersplat.data.explanation import Explanation, Fit
from sersplat.data.limits import Verdicts
from sersplat.data.origin import MethodT, Origin
from sersplat.data.spectra import Bools, Floats, Spectra, join_columns, sources_of
from sersplat.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd
    from plotly.graph_objects import Figure

FIGURES = ("probability", "share", "amount", "amount_low", "amount_high", "detection_limit")
NOTES = ("leftover_bands", "confused_with", "resembles")
DETAILS = ("shift", "broadening", "spots_found", "spot_low", "spot_high")
"""Notes that are numbers."""
MOST_UNSEARCHED = 100
SURE = 0.9
"""The probability from which a call counts as sure."""
VERDICT_COLUMNS = ("verdict", "limit", "limit_unit", "verdict_reason")
COLUMNS = ("sample", "substance", "present", *FIGURES[:5], "unit", FIGURES[5], "unexplained", "flags")


@dataclass(frozen=True, repr=False)
class Result(Generic[MethodT]):
    """Arrays are (N, K), but `unexplained` and metadata are (N,), and flags and notes either. NaN is empty.

    Against more than 10,000 substances it is a `PackedResult`.

    Attributes:
        units: One per substance. It holds for the rows whose `amount` is not empty.
        shape: The leading shape of the spectra, such as a map's (rows, columns).
        spectra: The samples as analysed, in parts; kept for `fit`, `plot` and the report.
        quantifiers: For each substance, the plugin that gave its amounts.
        warnings: Those of the run.
        verdicts: Against the limits, if any were given.
    """

    samples: list[str]
    substances: list[str]
    present: Bools
    probability: Floats
    share: Floats
    amount: Floats
    amount_low: Floats
    amount_high: Floats
    detection_limit: Floats
    units: list[str]
    unexplained: Floats
    flags: dict[str, Bools] = field(default_factory=dict)
    notes: dict[str, NDArray[Any]] = field(default_factory=dict)
    metadata: dict[str, NDArray[Any]] = field(default_factory=dict)
    shape: tuple[int, ...] = (-1,)
    spectra: tuple[Spectra, ...] = ()
    method: MethodT | None = None
    quantifiers: list[str] | None = None
    warnings: tuple[str, ...] = ()
    verdicts: Verdicts | None = None

    def __len__(self) -> int:
        return len(self.samples)

    @classmethod
    def concat(cls, parts: Sequence[Result]) -> Result:
        if len(parts) == 1:
            return parts[0]
        sizes = [len(part) for part in parts]
        changes: dict[str, Any] = {
            key: np.concatenate([getattr(part, key) for part in parts]) for key in ("present", *FIGURES)
        }
        for key in ("flags", "notes"):
            changes[key] = join_columns([getattr(part, key) for part in parts], sizes)
        return replace(parts[0], **changes, **joined_samples(parts))

    def chunks(self) -> Iterator[Result]:
        """Its samples in parts whose arrays fit in memory."""
        yield self

    def narrowed(self, kept: Iterable[str] = ()) -> Result:
        """Of a very large library, only the substances `kept` and those that some sample may hold."""
        return self

    def patched(self, rows: NDArray[np.intp], other: Result) -> Result:
        """With the answers of `other` for these of its samples."""
        both, order = Result.concat([self, other]), np.arange(len(self))
        order[rows] = len(self) + np.arange(len(other))
        return replace(self, unexplained=both.unexplained[order], **both.arrays(lambda values: values[order]))

    def without(self, substances: Collection[str]) -> Result:
        """The other substances' columns."""
        kept = [place for place, name in enumerate(self.substances) if name not in substances]
        changes = self.arrays(lambda values: values[:, kept] if values.ndim == 2 else values)
        for key in ("substances", "units", "quantifiers"):
            changes[key] = (listed := vars(self)[key]) and [listed[place] for place in kept]
        return replace(self, method=None, **changes)

    def arrays(self, changed: Callable[[NDArray[Any]], Any]) -> dict[str, Any]:
        """The figures, flags and notes, each changed: arguments for `dataclasses.replace`."""
        arrays: dict[str, Any] = {key: changed(getattr(self, key)) for key in ("present", *FIGURES)}
        return arrays | {key: {name: changed(v) for name, v in vars(self)[key].items()} for key in ("flags", "notes")}

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Result:
        """A saved result table. Substances without a row count as absent."""
        return backends.readers().read_result(path)

    @property
    def inputs(self) -> tuple[Path, ...]:
        """The files and folders that were read to make it."""
        limits = [self.verdicts.limits.source] if self.verdicts and self.verdicts.limits.source else []
        return (*sources_of(self.spectra), *(self.method.inputs if self.method else ()), *limits)

    @property
    def verdict(self) -> NDArray[Any]:
        """(N, K): `pass`, `fail` or `inconclusive`, and empty for a substance without a limit."""
        words = np.full((len(self), len(self.substances) + 1), "", dtype=object)
        if self.verdicts:
            words[:, self.verdicts.places] = self.verdicts.words
        return words[:, :-1]

    @property
    def unsearched(self) -> Bools:
        """(N, K): the substances that could not be looked for."""
        flagged = self.flags.get("out_of_range", np.zeros(len(self), bool))
        return np.broadcast_to(flagged.reshape(len(self), -1), self.present.shape) & ~self.present

    @property
    def reported(self) -> Bools:
        """(N, K): the substances that were found, or that the calibration shows to be there all the same."""
        return self.present | (self.amount_low > 0)

    def columns(self, all: bool = False) -> dict[str, NDArray[Any]]:
        """The table: a row per sample and substance found, limited or not looked for, or with `all` for every one."""
        unsearched = self.unsearched
        # Too many to list are flagged on the sample's other rows.
        unlisted = (unsearched.sum(axis=1) > MOST_UNSEARCHED) & (not all)
        shown = np.ones_like(self.present) if all else self.reported | (unsearched & ~unlisted[:, None])
        substances, limited = self._limited()
        # Further columns stand for the limits that the library lacks, and for "no substance", so that a sample with
        # none keeps a row.
        shown = np.pad(shown, ((0, 0), (0, len(substances) - len(self.substances)))) | (limited >= 0)
        rows, columns = np.nonzero(np.column_stack([shown, ~shown.any(axis=1)]))
        named = columns < len(self.substances)
        cells = rows, np.where(named, columns, 0)

        def pick(values: NDArray[Any], empty: Any) -> NDArray[Any]:
            return values[rows] if values.ndim == 1 else np.where(named, values[cells], empty)

        table = {key: pick(getattr(self, key), np.nan) for key in (*FIGURES, "unexplained")}
        table["sample"] = np.array(self.samples, dtype=object)[rows]
        table["substance"] = np.array([*substances, ""], dtype=object)[columns]
        table["present"] = pick(self.present, False)
        counted = np.where(np.isnan(table["amount"]), -1, columns)
        table["unit"] = np.array([*self.units, ""], dtype=object)[counted]
        flags = {key: pick(mask, False) for key, mask in self.flags.items()}
        flags["out_of_range"] = flags.get("out_of_range", False) | unlisted[rows]
        table["flags"] = joined_flags(flags, len(rows))
        table = {key: table[key] for key in COLUMNS}
        if self.verdicts:
            table |= _verdict_columns(self.verdicts, rows, limited[columns])
        table |= {key: pick(note, np.nan if note.dtype.kind == "f" else "") for key, note in self.notes.items()}
        if self.quantifiers:
            table["quantifier"] = np.array([*self.quantifiers, ""], dtype=object)[counted]
        return table | {f"sample_{key}" if key in table else key: v[rows] for key, v in self.metadata.items()}

    def _limited(self) -> tuple[list[str], NDArray[np.intp]]:
        """The substances, followed by those that have only a limit, and for each the number of its limit or -1."""
        if not self.verdicts:
            return self.substances, np.full(len(self.substances), -1)
        places, lacking = self.verdicts.places, np.flatnonzero(self.verdicts.places < 0)
        limited = np.full(len(self.substances) + 1, -1)
        limited[places] = np.arange(len(places))
        return [*self.substances, *(self.verdicts.limits.substances[k] for k in lacking)], np.r_[limited[:-1], lacking]

    def to_frame(self, all: bool = False) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.columns(all))

    def image(self, substance: str, figure: str = "share") -> Floats:
        """One substance's figure for every sample, in the shape that the spectra had."""
        place = place_of(substance, self.substances, "substance")
        return np.concatenate([getattr(chunk, figure)[:, place].copy() for chunk in self.chunks()]).reshape(self.shape)

    def save(self, path: str | PathLike[str], all: bool = False) -> None:
        """As .csv, .json, .parquet or .xlsx, or as a report in .html."""
        backends.reports().save(self, Path(path), all)

    def fit(self, sample: str | int = 0) -> Fit:
        """A sample, by name or place, taken apart into background, substances and residual."""
        method, spectrum, row = self._source(sample)
        fits = method.decompose(spectrum, self._called(row)[None])
        if not fits:
            raise UsageError("this method makes no fit: leave `audit` on to get one")
        return fits[0]

    def explain(self, sample: str | int = 0) -> list[Explanation]:
        """What a network saw in a sample."""
        method, spectrum, _ = self._source(sample)
        return method.explain(spectrum)

    def plot(self, sample: str | int | None = None) -> Figure:
        """One sample's fit, or without a sample an overview of all."""
        return backends.reports().figure(self if sample is None else self.fit(sample))

    def _called(self, row: int) -> Bools:
        return self.present[row]

    def _source(self, sample: str | int) -> tuple[Origin, Spectra, int]:
        row = place = place_of(sample, self.samples, "sample") if isinstance(sample, str) else range(len(self))[sample]
        for part in self.spectra:
            if self.method and place < len(part):
                return self.method, part[place], row
            place -= len(part)
        raise UsageError("this result holds no spectra: analyse the samples again to see their fits")

    def __repr__(self) -> str:
        found = sum(chunk.present.sum() for chunk in self.chunks())
        return f"<Result: {len(self):,} samples × {len(self.substances):,} substances, {found:,} found>"

    def _repr_html_(self) -> str:
        return backends.reports().html(self)


def joined_samples(parts: Sequence[Result]) -> dict[str, Any]:
    """Those fields of the parts' concatenation that have no column for each substance."""
    sizes = [len(part) for part in parts]
    joined = {
        "samples": [name for part in parts for name in part.samples],
        "unexplained": np.concatenate([part.unexplained for part in parts]),
        "metadata": join_columns([part.metadata for part in parts], sizes),
        "spectra": tuple(spectra for part in parts for spectra in part.spectra),
        "shape": (sum(sizes),),
    }
    if verdicts := [part.verdicts for part in parts if part.verdicts]:
        joined["verdicts"] = replace(verdicts[0], outcomes=np.concatenate([each.outcomes for each in verdicts]))
    return joined


def _verdict_columns(verdicts: Verdicts, rows: NDArray[np.intp], limited: NDArray[np.intp]) -> dict[str, NDArray[Any]]:
    words, reasons = (np.where(limited < 0, "", texts[rows, limited]) for texts in (verdicts.words, verdicts.reasons))
    values, units = np.r_[verdicts.limits.values, np.nan], np.array([*verdicts.limits.units, ""], dtype=object)
    return dict(zip(VERDICT_COLUMNS, (words, values[limited], units[limited], reasons), strict=True))


def place_of(name: str, names: list[str], what: str) -> int:
    if name not in names:
        raise UsageError(f"the result has no {what} {name!r}; its first are: {', '.join(names[:5])}")
    return names.index(name)


def joined_flags(flags: Mapping[str, Bools], count: int) -> NDArray[Any]:
    """`;`-separated names, built once for each combination that occurs."""
    raised = sorted(name for name, mask in flags.items() if mask.any())
    codes = sum((flags[name].astype(np.int64) << bit for bit, name in enumerate(raised)), np.zeros(count, np.int64))
    distinct, places = np.unique(codes, return_inverse=True)
    texts = [";".join(name for bit, name in enumerate(raised) if code >> bit & 1) for code in distinct]
    return np.array(texts, dtype=object)[places]
