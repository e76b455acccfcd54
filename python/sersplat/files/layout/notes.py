"""The lines of `key: value` that instruments write above or below a table."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from sersplat._core import reading as core
from sersplat.files.axes import Axis, unit_of
from sersplat.files.layout.conventions import PER_SECOND, Note, is_setting, stated_settings
from sersplat.files.layout.labels import POSITIONS, are_words, key_of, split_unit, trimmed, words

MAX_LINES = 2000

_KEY_VALUE = re.compile(r'[\s#"]*([^=:;,\t"]{1,60})[=:;,\t"\s]*[=:;,\t][\s"]*(.{1,80}?)[=:;,\t"\s]*')
_AXIS_UNIT = re.compile(
    r"x ?(axis ?)?(units?|mode|label|title|type)|x ?axis|spectral units?|calibration type|horizontal axis"
)
_AXIS_LIST = re.compile(r"axis(type|unit)\[\d\]")
_SPAN = re.compile(r"(spectral |wavelength |scan )?range|spectro|cent(er|re|ral)( ?wavelength)?")


class Notes:
    """What the lines around a table state. `mark` is the table's decimal mark, if that is known."""

    def __init__(self, above: Sequence[str], below: Sequence[str], separator: str, mark: str | None) -> None:
        self.lines, self.separator = [*above[:MAX_LINES], *below], separator
        self.lists = separator == "," and mark != ","
        self.notes = [note for note in map(_note, (line for line in self.lines if len(line) < 400)) if note]
        # The header may give the intensities' unit.
        self.notes += [("intensity unit", found[0]) for line in above[-2:] if (found := PER_SECOND.search(line[:400]))]

    def __eq__(self, other: object) -> bool:
        """Lines that say nothing of use, such as dates, make no difference."""
        return isinstance(other, Notes) and (self.notes, self.lists) == (other.notes, other.lists)

    @property
    def has_lists(self) -> bool:
        """Whether a value such as `1000,250` is taken for several."""
        return self.lists and any(re.search(r"\d,\d", text) for _, text in self.notes)

    def metadata(self) -> dict[str, Any]:
        """For all the table's spectra."""
        return stated_settings(self._shared())

    def _shared(self) -> list[Note]:
        if not self.lists:
            return self.notes
        # Values that differ belong to columns. Text, such as a grating's name, may simply hold a comma.
        values = [(label, text, set(filter(None, re.split(", *", text)))) for label, text in self.notes]
        return [
            (label, each.pop() if len(each) == 1 else text)
            for label, text, each in values
            if len(each) == 1 or not re.search(r"\d,+ *\d", text)
        ]

    def of_columns(self, columns: Sequence[int]) -> list[dict[str, Any]] | None:
        """The metadata of each column of intensities, where lines have a value above each."""
        if len(columns) < 2 or (self.separator == "," and not self.lists):
            return None
        rows = {}
        for line in self.lines:
            label = re.split(r"[,;\t|]", line, maxsplit=1)[0].strip(' #":=')
            if len(label) > 60 or not is_setting(label) or key_of(label)[0] in ("x", "y"):
                continue
            cells = trimmed(core.split(line, self.separator))
            own = [cells[column] if column < len(cells) else "" for column in columns]
            filled = [cell for cell in own if cell]
            # `Laser,785,nm` and `Laser,785,,` hold for the whole table.
            if filled and any(cells[2:]) and len({bool(re.search(r"\d", cell)) for cell in filled}) == 1:
                rows[label] = own
        if not rows:
            return None
        shared = [note for note in self._shared() if note[0] not in rows]
        return [stated_settings([*shared, *zip(rows, own, strict=True)]) for own in zip(*rows.values(), strict=True)]

    def axis_unit(self, axis: Axis) -> str:
        """The unit that the notes give this axis, if any."""
        plain = {words(label): text for label, text in reversed(self.notes)}
        # Horiba lists its axes, each with a type and a unit.
        listed = [key.replace("type", "unit") for key, text in plain.items() if "axistype" in key and text == "Spectr"]
        unit = " ".join(text for key, text in plain.items() if key in listed or _AXIS_UNIT.fullmatch(key))
        if "nm" in (plain.get("unit"), plain.get("units")) and "amount" not in self.metadata():  # not nM
            return unit if unit_of(unit) else "nm"
        spans = (f"{split_unit(label)[1]} {text}" for label, text in self.notes if _is_span(label))
        return unit if unit_of(unit) else next((unit_of(span) for span in spans if _describes(span, axis)), unit)

    def position_labels(self, count: int) -> list[str]:
        """For unlabelled numbers in front of spectra. One alone may be a time, a depth or a place on a line."""
        plain = {words(label): text for label, text in self.notes if _AXIS_LIST.fullmatch(words(label))}
        kinds = {text: plain.get(key.replace("type", "unit"), "") for key, text in plain.items() if "type" in key}
        listed = [f"{kind} ({unit})" for kind, unit in sorted(kinds.items()) if kind not in ("Spectr", "Intens")]
        keys = [key_of(label)[0] for label in listed]
        if len(listed) == count and (keys == ["x", "y"] or (count == 1 and keys[0] in (*POSITIONS, "temperature"))):
            return listed
        return ["position"] if count == 1 else [*"xyz", *(f"position {n + 1}" for n in range(3, count))][:count]


def is_note_row(cells: Sequence[str]) -> bool:
    """Whether a row gives a setting for each column, as `Exposure (s),1,2` does."""
    known = key_of(cells[0])[0] not in ("", "x", "y", "z", "unit") and is_setting(cells[0])
    return known and any(cells[1:]) and not are_words(cells[1:]).any()


# The files of a folder differ in few lines, and mostly in none that matters here.
@lru_cache(maxsize=1024)
def _note(line: str) -> Note | None:
    if line.startswith("ENLIGHTEN"):
        return "ENLIGHTEN Version", "any"
    found = _KEY_VALUE.fullmatch(line)
    if not found:
        return None
    label = found[1].strip()
    about_axis = _AXIS_UNIT.fullmatch(words(label)) or _AXIS_LIST.fullmatch(words(label)) or _is_span(label)
    # `785<tab>nm` is one value.
    return (
        (label, re.sub(r"(?<=\d)[,;\t](?=[^\W\d]{1,4}$|%$)", " ", found[2]))
        if about_axis or is_setting(label)
        else None
    )


def _is_span(label: str) -> bool:
    return bool(_SPAN.fullmatch(words(split_unit(label)[0])))


def _describes(span: str, axis: Axis) -> bool:
    """Whether a range or a centre in nm is this axis's own. Often it is that of a spectrum since converted."""
    known = axis[np.isfinite(axis)]
    numbers = sorted(float(each.replace(",", ".")) for each in re.findall(r"\d+(?:[.,]\d+)?", span))
    if unit_of(span) != "nm" or len(known) < 2 or len(numbers) not in (1, 2):
        return False
    low, high = known.min(), known.max()
    expected = [low, high] if len(numbers) == 2 else [(low + high) / 2]
    return bool(180 < low < high < 2 * low and np.allclose(numbers, expected, rtol=0, atol=0.1 * (high - low)))
