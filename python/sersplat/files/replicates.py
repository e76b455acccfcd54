"""Whether spectra under several names are replicates of one substance, by their names and by their bands."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from sersplat.data.library import name_key
from sersplat.data.spectra import Floats, Spectra

ALIKE, UNLIKE = 0.9, 0.6
"""Cosines of band-passed spectra. Different substances seldom reach the first, and most replicates pass the second."""

MOST_COMPARED = 50
_COUNTED = (
    "intensity|counts|spectrum|spec|scan|rep|replicate|run|spot|point|frame|measurement|trial|sample|col|y|s|v"
    "|processed|dark subtracted|mean|average"
)
_REPLICATE = re.compile(rf"(|{_COUNTED}|.*spec\W?data.*)[\W_\d]*")
# When, where and how a substance was measured.
_CIRCUMSTANCES = re.compile(
    rf"{_COUNTED}|column|sheet|tabelle|feuil|data|map|test|repeat|copy|raw|ref|reference|std|standard|pure|well|pos"
    r"|position|batch|lot|vial|day|week|fresh|old|new|aged|first|second|third|before|after|left|right|top|bottom|middle"
    r"|cent(er|re)|edge|dry|wet|low|high|powder|solid|liquid|solution|txt|csv|time|min|sec|ms|mw|[mnpuμ]m|pp[mb]|mg"
    r"|ml|[a-z]"
)
_COUNT = re.compile(r"(.*?)(?:[ _.#-]+([0-9]{1,4}))?", re.DOTALL)


def is_replicate(name: str, stem: str) -> bool:
    """Such as `rep 1`, or `urea_2` in the file `urea`."""
    return bool(_REPLICATE.fullmatch(name_key(name).replace(name_key(stem), "").strip(" _-")))


def wording(name: str, titles: Iterable[str]) -> tuple[str, ...]:
    """What a name says beyond numbers, circumstances, and the `titles` of its file and folder."""
    known = {word for title in titles for word in _words(title)}
    return tuple(word for word in _words(name) if word not in known and not _CIRCUMSTANCES.fullmatch(word))


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name_key(name))


def uncounted(names: Iterable[str]) -> dict[str, str]:
    """`urea 1` and `urea 2` are `urea`. `PCB 28` and `PCB 52` stay as they are."""
    numbers: dict[str, dict[str, int]] = defaultdict(dict)
    for name in names:
        if found := _COUNT.fullmatch(name):
            numbers[found[1]][name] = int(found[2] or 0)
    counted = {base for base, each in numbers.items() if len(each) > 1 and max(each.values()) <= len(each)}
    return {name: base if base in counted else name for base, each in numbers.items() for name in each}


def cosines(spectra: Sequence[Spectra]) -> list[float]:
    """Of each further spectrum with the first, over the range that both cover. 1 where one has no bands."""
    return [_cosine(spectra[0], other) for other in spectra[1:MOST_COMPARED]]


def _cosine(one: Spectra, other: Spectra) -> float:
    low, high = max(one.shifts[0], other.shifts[0]), min(one.shifts[-1], other.shifts[-1])
    if high <= low:
        return 1
    axis = np.linspace(low, high, int(np.clip((high - low) / 2, 64, 4000)))
    first, second = _bands(one, axis), _bands(other, axis)
    size = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / size) if size else 1


def _bands(spectrum: Spectra, axis: Floats) -> Floats:
    """Without spikes and the background, at about 2 cm⁻¹ a point. Zeros if no band stands out of the noise."""
    known = np.isfinite(spectrum.intensities[0])
    values = spectrum.intensities[0, known].astype(np.float64)
    if len(values) < 5:
        return np.zeros(len(axis) - 40)
    calm = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(values, 2, "edge"), 5), axis=1)
    narrow, wide = (np.hanning(width) / np.hanning(width).sum() for width in (11, 41))
    bands = np.convolve(np.interp(axis, spectrum.shifts[known], calm), np.pad(narrow, 15) - wide, "valid")
    return bands * (np.abs(bands).max() > 2 * np.median(np.abs(np.diff(values))))
