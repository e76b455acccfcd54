"""The labels above columns of shifts and intensities."""

import re
from collections.abc import Sequence
from functools import lru_cache

from sersplat._core import reading as core
from sersplat.errors import InputError
from sersplat.files.axes import unit_of
from sersplat.files.escaping import unescape
from sersplat.files.layout.labels import are_words, key_of, split_unit, words
from sersplat.files.layout.notes import is_note_row

_AXIS = re.compile(
    r"(raman ?|rel\w* |abs\w* )?(shifts?|wave ?num\w*|wave ?len\w*|wellen\w+|wave|wn|lambda|x ?axis|x|pixels?|px"
    r"|channels?|frequency|energy|raman|1 ?/ ?cm|cm\W{0,3}[1¹]|cm⁻¹|nm|m?ev)(?![a-z]).{0,12}"
)
# The later a pattern, the more finished the intensities. Those of the first are no spectrum of the sample.
_GRADES = [
    re.compile(pattern + r"( data)?( ?\d*)")
    for pattern in (
        r"(dark|reference|sample(?! ?\d)|background|baseline|%? ?tr?|transmi\w+|absorbance|irradiance.*"
        r"|.*correction ratio|std( ?dev)?|stdev|sd|sem|standard deviation|err(or)?|y ?err(or)?|uncertainty"
        r"|noise|fit|residuals?)",
        r"(raw( intensity| counts)?)",
        r"((raman )?intens\w*|int|counts?|(ccd )?cts|signal|spectrum|scope|value|y|mean|average)",
        r"(dark subtracted|processed|scope corrected.*|corrected)",
    )
]
_STEP = (
    r"baselines?|background|bg|dark|raw|smooth(ed|ing)?|normali[sz]ed|norm|correct(ed|ion)|subtract(ed|ion)|removed"
    r"|filtered|despiked|denoised|derivative|fit(ted)?|processed|irradiance|ratio|snv"
)
_ANY_STEP = re.compile(rf"(?<![a-z])({_STEP})(?![a-z])")
_ONLY_STEPS = re.compile(rf"(({_STEP}|data|intensity|counts|spectrum|signal|relative|and|\d+) )+")
_UNITS_ONLY = re.compile(r"[(\[].*[)\]]|a\.? ?u\.?|arb.*|counts?|cnt|.*\bcts|cps|adu|", re.IGNORECASE)
PEAKS = re.compile(r"fwhm|assignment|\bpeak (pos|cent|height|area|no)|\bwidth\b|\barea\b", re.IGNORECASE)


@lru_cache(maxsize=4096)
def axis_rank(label: str) -> float:
    """How directly a label names Raman shifts; 0 if it names no axis."""
    name, unit = split_unit(label)
    if not (_AXIS.fullmatch(words(name).strip("([")) or unit_of(unit) == "cm-1") or key_of(label)[0] == "laser":
        return 0
    ranks = {"cm-1": 4, "shift": 4, "nm": 3, "wavelength": 3, "eV": 3, "meV": 3, "pixel": 0.5}
    return ranks.get(unit_of(label), 1.5) + ("shift" in label.lower())


@lru_cache(maxsize=4096)
def grade_of(label: str) -> int | None:
    """How finished the intensities that a label names are; None if it may be a sample's name."""
    name = words(split_unit(label)[0])
    return next((grade for grade, pattern in enumerate(_GRADES) if pattern.fullmatch(name)), None)


def wanted_stages(labels: Sequence[str]) -> list[bool]:
    """Which columns are the spectra, where others are the dark, raw or further processed stages of the same."""
    # The brackets of `Intensity (smoothed)` hold no unit.
    labels = [
        re.sub(r"[()\[\]]", " ", each) if _ANY_STEP.search(split_unit(each)[1].lower()) else each for each in labels
    ]
    grades = [grade_of(label) for label in labels]
    best = max((grade for grade in grades if grade), default=None)
    # Only a table of one measurement's stages has several kinds of them.
    staged = len({grade for grade in grades if grade is not None}) > 1
    names = [words(re.sub("(?<=[a-z])(?=[A-Z])", " ", split_unit(label)[0])) for label in labels[:64]]
    derived = {
        place
        for place, name in enumerate(names)
        if grades[place] is None and _ANY_STEP.search(name) and (staged or _ONLY_STEPS.fullmatch(f"{name} "))
    }
    wanted = [place not in derived and (best is None or grade in (None, best)) for place, grade in enumerate(grades)]
    # Of several finished forms, the first is the least changed.
    finished = [place for place in range(len(names)) if (grades[place] == 3 if any(wanted) else place in derived)]
    for place in finished:
        wanted[place] = names[place].rstrip(" 0123456789") == names[finished[0]].rstrip(" 0123456789")
    return wanted


def label_rows(above: Sequence[str], separator: str, width: int, first: int = 0) -> list[list[str]]:
    """The header's rows: labels, with any units or comments below them and any names above.

    `first` is the first column that is not empty.
    """
    rows: list[list[str]] = []
    _check_first_row(above, separator, width)
    for line in reversed(above[-8:]):
        if not line.strip("-=_*+~:|,; \t"):
            continue
        if is_note_row(core.split(line, separator)):
            continue
        row = _fitted(line, separator, width)
        # Labels may be separated otherwise than the rows. Names are not, but titles are.
        if row is None or (rows and not all(map(_is_unit, rows[0])) and len(core.split(line, separator)) < width):
            break
        rows.insert(0, row)
        labels = [cell for cell in row if cell]
        # Between spaces, any title of the right length would pass for names.
        wants_names = separator != " " and (not row[first] or len(set(labels)) < len(labels))
        if not (wants_names or all(map(_is_unit, row))):
            break
    return _with_stages(rows)


def _with_stages(rows: list[list[str]]) -> list[list[str]]:
    """A stage such as `Raw` that stands above an empty column heads the columns after it, as in ENLIGHTEN."""
    stage = ""
    for column, (upper, lower) in enumerate(zip(*rows, strict=True) if len(rows) == 2 else ()):
        if upper:
            heads = not lower and rows[0][column + 1 :][:1] == [""] and rows[1][column + 1]
            stage = upper if heads and grade_of(upper) is not None else ""
            rows[0][column] = "" if stage else upper
        elif lower:
            rows[0][column] = stage
    return rows


def _check_first_row(above: Sequence[str], separator: str, width: int) -> None:
    """A mistyped first row must not pass for the header, and hide the true one above it."""
    header, row = ([], []) if len(above) < 2 else (core.split(line, separator)[:width] for line in above[-2:])
    if len(header) == len(row) == width and row[0] and are_words(header).all() and not any(map(axis_rank, row)):
        named = any(axis_rank(label) > 1.5 for label in header) and any(map(grade_of, header))
        if named and any(re.search(r"\d", cell) and not word for cell, word in zip(row, are_words(row), strict=True)):
            raise InputError(f"its first row, {above[-1][:60]!r}, has a word among its numbers: correct or delete it")


def _is_unit(cell: str) -> bool:
    return bool(_UNITS_ONLY.fullmatch(cell)) or (len(cell) < 12 and unit_of(cell) in ("cm-1", "nm"))


def _fitted(line: str, separator: str, width: int) -> list[str] | None:
    """The line as a label for each column, if it can be that. Headers are often separated otherwise than rows."""
    # Renishaw marks every label as a comment.
    line = line.replace("\t#", "\t") if line.startswith("#") else line
    line = line.lstrip("#% \t" if separator == " " else "#%")
    own = core.split(line, separator)
    others = (re.split(pattern, line.strip()) for pattern in (r"\t+| {2,}", r"[,;]", r"\s+(?![(\[])"))
    if len(own) > 1 and all(cell.startswith("[") for cell in own):
        own += [""] * (width - len(own))
    for cells in (own, [cell for cell in own if cell], *others):
        if len(cells) >= width and not any(cells[width:]):
            cells = [unescape(cell.strip()) for cell in cells[:width]]
            return None if _is_note(cells) else cells
    # R's header has no cell for the row names.
    return ["", *own] if line.startswith('"') and len(own) == width - 1 else None


def _is_note(cells: list[str]) -> bool:
    """Such as `Laser,785` or `Sample,river water`. Numbers label spectra only beside an axis's label or a gap."""
    key, *values = cells
    if not key or axis_rank(key):
        return key.endswith(("=", ":"))
    known = len(values) == 1 and key_of(key)[0] and not (axis_rank(values[0]) or grade_of(values[0]))
    return bool(key.endswith(("=", ":")) or known or (any(values) and not are_words(values).any()))


def unit_of_pair(above: Sequence[str], separator: str) -> str | None:
    """The unit of the first of two columns; None if the header leaves a doubt that it is their axis."""
    rows = label_rows(above, separator, 2)
    first, second = column_labels(rows, 2)
    plain = not axis_rank(second) and (axis_rank(first) or not first) and not PEAKS.search(f"{first} {second}")
    return axis_unit(rows, 0, above) if plain else None


def column_labels(rows: list[list[str]], width: int) -> list[str]:
    """For each column, the one of its labels that says most about what it holds."""

    def telling(label: str) -> tuple[bool, ...]:
        return axis_rank(label) > 0, grade_of(label) is not None, bool(key_of(label)[0]), bool(label)

    return rows[0] if len(rows) == 1 else [max(each, key=telling) for each in zip(*rows, strict=True)] or [""] * width


def axis_unit(rows: list[list[str]], column: int, above: Sequence[str]) -> str:
    """The words of the header that give a column's unit, if any do."""
    label = " ".join(row[column] for row in rows)
    if above and not rows:
        # A last line may name the axis without fitting the columns: `Wavelength in nm against counts`.
        line = above[-1].lstrip("#%; \t")
        label = line if axis_rank(line.partition(" ")[0]) and not re.search(r"\d{3}", line) else ""
    return label if unit_of(label) else ""
