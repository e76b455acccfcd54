"""A result sample by sample, holding only the substances worth a mention."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat.data.limits import REASONS
from sersplat.data.result import FIGURES, SURE, Result
from sersplat.data.spectra import Bools
from sersplat.report import wording

SMALL_LIBRARY = 8
MOST_ABSENT = 8
NOTABLE_SHIFT, NOTABLE_BROADENING = 2.0, 4.0  # cm⁻¹
NOTABLE_UNEXPLAINED = 0.1
DOUBT = f"found with a probability under {SURE:g}, or not found with one over {1 - SURE:.1f}"


@dataclass(slots=True)
class Finding:
    """One substance in one sample, found or not. `place` is its column in the result."""

    place: int
    substance: str
    unit: str
    present: bool
    doubtful: bool
    flags: list[str]
    probability: float
    share: float
    amount: float
    amount_low: float
    amount_high: float
    detection_limit: float
    verdict: str = ""
    allowed: str = ""
    reason: str = ""

    @property
    def reported(self) -> bool:
        """Found, or shown to be there by the calibration."""
        return self.present or self.amount_low > 0

    @property
    def unsearched(self) -> bool:
        return not self.present and "out_of_range" in self.flags

    @property
    def estimate(self) -> str:
        """The amount; for a substance not found, how much could have been missed."""
        if math.isnan(self.amount):
            return "not looked for" if self.unsearched else ""
        if not self.reported:
            return "" if math.isnan(self.amount_high) else f"<{wording.bound(self.amount_high, self.unit)}"
        return wording.quantity(self.amount, self.unit)

    @property
    def interval(self) -> str:
        ends = wording.span(self.amount_low, self.amount_high) if self.reported else ""
        return ends and f"({ends})"

    @property
    def quantity(self) -> str:
        return f"{self.estimate} {self.interval}".strip()

    @property
    def judgement(self) -> str:
        return self.verdict and f"{self.verdict} at a limit of {self.allowed}{self.reason and ': ' + self.reason}"

    @property
    def heading(self) -> str:
        """With the `details`, a table's cell that needs no key."""
        if self.reported:
            return self.estimate or "found"
        if self.unsearched or math.isnan(self.probability) or self.reason == REASONS["no_signal"]:
            return "not looked for" if self.unsearched else self.reason or "not found"
        return "possible" if self.doubtful else "not found"

    @property
    def details(self) -> list[str]:
        lines = [self.interval if self.reported else "" if self.unsearched else self.estimate]
        if self.doubtful or (self.present and self.probability <= 0.99):
            lines.append(f"probability {wording.chance(self.probability)}")
        if self.present and (share := wording.percent(self.share)):
            lines.append(f"{share} of the signal")
        return [line for line in (*lines, self.judgement) if line]

    @property
    def style(self) -> str:
        return f"{'found ' * self.reported}{'doubt ' * (self.doubtful or self.unsearched)}{self.verdict}".rstrip()

    @property
    def limit(self) -> str:
        if not math.isnan(self.amount):
            return wording.bound(self.detection_limit, self.unit)
        share = wording.percent(self.detection_limit)
        return share and f"{share} share"


@dataclass(slots=True)
class Answer:
    """One sample. `flags` are its own and those of any substance; `findings` start with the largest found."""

    row: int
    name: str
    findings: list[Finding]
    flags: list[str]
    own_flags: list[str]
    unexplained: float
    leftover_bands: str
    confused_with: str
    resembles: str = ""
    shift: float = math.nan
    broadening: float = math.nan
    verdict: str = ""

    @property
    def correction(self) -> str:
        """How the references were changed to fit, if by enough to matter."""
        said = [f"axis {self.shift:+.1f} cm⁻¹ off"] if abs(self.shift) >= NOTABLE_SHIFT else []
        if abs(self.broadening) >= NOTABLE_BROADENING:
            said.append(f"bands {'broader' if self.broadening > 0 else 'narrower'} by {abs(self.broadening):.0f} cm⁻¹")
        return ", ".join(said)

    @property
    def remarks(self) -> list[str]:
        said = {
            "resembles {}": self.resembles,
            "hard to tell apart: {}": self.confused_with,
            "leftover bands at {} cm⁻¹": self.leftover_bands,
            "corrected for: {}": self.correction,
        }
        return [text.format(value) for text, value in said.items() if value]

    @property
    def found(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.present]

    @property
    def possible(self) -> list[Finding]:
        """Not found, and not ruled out."""
        return [finding for finding in self.findings if finding.doubtful and not finding.reported]

    @property
    def absence(self) -> str:
        """What stands for a substance without a finding."""
        return "no signal" if "no_signal" in self.flags else "not found"

    @property
    def doubtful(self) -> bool:
        return any(finding.doubtful for finding in self.findings)


def doubtful(result: Result) -> Bools:
    return np.where(result.present, result.probability < SURE, result.probability > 1 - SURE)


def per_sample(mask: Bools) -> Bools:
    """A flag raised for any substance counts for the sample."""
    return np.asarray(mask.any(axis=1)) if mask.ndim == 2 else mask


def answers(result: Result, first_row: int = 0, all: bool = False) -> Iterator[Answer]:
    """Unless `all`, a large library's absent substances are left out but for the few doubtful or flagged."""
    doubts = doubtful(result)
    masks = {flag: result.flags[flag] for flag in wording.by_gravity(result.flags) if result.flags[flag].any()}
    by_substance = {flag: mask for flag, mask in masks.items() if mask.ndim == 2}
    by_sample = {flag: per_sample(mask) for flag, mask in masks.items()}
    reported = result.reported
    mentioned = reported | doubts | (len(result.substances) <= SMALL_LIBRARY)
    for mask in by_substance.values():
        mentioned |= mask
    # A dead spectrum's probabilities of 0 would read as proof of a clean sample.
    mentioned[by_sample.get("no_signal", [])] = False
    mentioned |= all
    limits, words, reasons = _limits(result)
    mentioned[:, list(limits)] = True
    kept = reported.copy()
    kept[:, list(limits)] = True
    overall = result.verdicts.overall if result.verdicts else None
    shifts, broadenings = (result.notes.get(key, np.full(len(result), np.nan)) for key in ("shift", "broadening"))
    names, units = (list(map(wording.plain, texts)) for texts in (result.substances, result.units))
    figures = [getattr(result, key) for key in FIGURES]
    confused, leftover = result.notes.get("confused_with"), result.notes.get("leftover_bands")

    # Through lists, since taking values from an array one at a time is slow.
    rows, places = np.nonzero(_capped(mentioned, kept, result.probability) if not all else mentioned)
    share = np.where(result.share[rows, places] > 0, result.share[rows, places], 0)
    order = np.lexsort((-result.probability[rows, places], -share, ~reported[rows, places], rows))
    cells = rows, places = rows[order], places[order]
    at, own = places.tolist(), _raised({flag: mask[cells] for flag, mask in by_substance.items()}, len(rows))
    columns = [values[cells].tolist() for values in (result.present, doubts, *figures)]
    findings = map(Finding, at, [names[k] for k in at], [units[k] for k in at], *columns[:2], own, *columns[2:])
    counts, raised = np.bincount(rows, minlength=len(result)).tolist(), _raised(by_sample, len(result))
    for row, (name, count, flags) in enumerate(zip(result.samples, counts, raised, strict=True)):
        listed = list(islice(findings, count))
        for finding in listed if limits else ():
            if finding.place in limits:
                column, finding.allowed = limits[finding.place]
                finding.verdict, finding.reason = words[row, column], reasons[row, column]
        yield Answer(
            first_row + row,
            wording.plain(name),
            listed,
            flags,
            [flag for flag in flags if flag not in by_substance],
            result.unexplained.item(row),
            _note(leftover, row),
            _note(confused, row),
            _note(result.notes.get("resembles"), row),
            shifts.item(row),
            broadenings.item(row),
            "" if overall is None else overall[row],
        )


def _capped(mentioned: Bools, kept: Bools, probability: NDArray[Any]) -> Bools:
    """Of the substances that need not be `kept`, only each sample's likeliest."""
    spare = mentioned & ~kept
    for row in np.flatnonzero(spare.sum(axis=1) > MOST_ABSENT):
        places = np.flatnonzero(spare[row])
        mentioned[row, places[np.argsort(-probability[row, places], kind="stable")[MOST_ABSENT:]]] = False
    return mentioned


def _raised(masks: dict[str, Bools], count: int) -> list[list[str]]:
    raised: list[list[str]] = [[] for _ in range(count)]
    for flag, mask in masks.items():
        for place in np.flatnonzero(mask).tolist():
            raised[place].append(flag)
    return raised


def _limits(result: Result) -> tuple[dict[int, tuple[int, str]], NDArray[Any], NDArray[Any]]:
    """By a substance's place, its limit's number and text; then the verdicts and their reasons."""
    if not (verdicts := result.verdicts):
        return {}, np.empty(0), np.empty(0)
    texts = map(wording.stated, verdicts.limits.values, verdicts.limits.units)
    limits = {
        place: entry for place, entry in zip(verdicts.places.tolist(), enumerate(texts), strict=True) if place >= 0
    }
    return limits, verdicts.words, verdicts.reasons


def _note(notes: NDArray[Any] | None, row: int) -> str:
    """A note may be given for the sample or for each substance, and lists things between semicolons."""
    if notes is None:
        return ""
    text = str(notes[row]) if notes.ndim == 1 else ";".join(dict.fromkeys(filter(None, notes[row])))
    return text and wording.plain(", ".join(part.strip() for part in text.split(";")))
