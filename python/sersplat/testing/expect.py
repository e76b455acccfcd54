"""The assertions that the suites share. They raise by themselves, so that they hold under `python -O` too."""

import copy
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from sersplat.data.explanation import Explanation
from sersplat.data.spectra import Spectra

ROUNDING = 1e-5
"""Of an array's largest value: what float32 arithmetic in another order may change."""


def expect(condition: Any, complaint: str) -> None:
    if not condition:
        raise AssertionError(complaint)


def alike(first: Any, second: Any, complaint: str, tolerance: float = 0) -> None:
    """Compare arrays, and lists, mappings, dataclasses and spectra of them. NaN equals NaN."""
    left, right = dict(_leaves(first)), dict(_leaves(second))
    for where in left | right:
        same = where in left and where in right and _same(left[where], right[where], tolerance)
        expect(same, f"{complaint} (see {where.lstrip('.')})" if where else complaint)


def _leaves(value: Any, where: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, Spectra) or is_dataclass(value):
        value = vars(value)
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(item, f"{where}.{key}")
    elif isinstance(value, list | tuple):
        for place, item in enumerate(value):
            yield from _leaves(item, f"{where}[{place}]")
    else:
        yield where, np.asarray(value)


def _same(first: Any, second: Any, tolerance: float) -> bool:
    if first.shape != second.shape or first.dtype.kind != "f" or second.dtype.kind != "f":
        return np.array_equal(first, second)
    scale = np.abs(first[np.isfinite(first)]).max(initial=0)
    return np.allclose(first, second, rtol=0, atol=tolerance * scale, equal_nan=True)


@contextmanager
def unchanged(*given: Any) -> Iterator[None]:
    before = copy.deepcopy(given)
    yield
    alike(before, given, "it changed what it was given: work on a copy")


def independent_rows(answer: Callable[[Any], Mapping[str, Any]], count: int) -> None:
    """`answer(rows)` gives named arrays with a row each for those spectra. A name left out stands for all false."""
    together = answer(np.arange(count))
    for rows in (np.array([0]), np.array([3]), np.array([count - 1]), np.arange(count)[:0:-2]):
        apart, complaint = answer(rows), "a spectrum's answer depends on the others in its batch"
        for name in {**together, **apart}:
            both = [some for some in (together.get(name), apart.get(name)) if some is not None]
            if len(both) == 2:
                alike({name: both[0][rows]}, {name: both[1]}, complaint, ROUNDING)
            else:
                alone = both[0][rows] if name in together else both[0]
                expect(not any(value and value == value for value in alone.flat), f"{complaint} (see {name})")


def valid_spectra(spectra: Any) -> None:
    expect(isinstance(spectra, Spectra), f"it gave {type(spectra).__name__}, not Spectra")
    values, shifts, count = spectra.intensities, spectra.shifts, len(spectra.names)
    expect(values.shape == (count, len(shifts)), f"intensities are {values.shape}, not {(count, len(shifts))}")
    expect(values.dtype in (np.float32, np.float64), f"intensities are {values.dtype}, not float32 or float64")
    expect(not np.isinf(values).any(), "some intensities are infinite: mask such points with NaN")
    expect(np.isfinite(shifts).all() and (np.diff(shifts) > 0).all(), "the shifts are not strictly ascending")
    for key, column in (spectra.metadata | spectra.flags).items():
        expect(np.shape(column) == (count,), f"{key!r} does not have one value for each spectrum")


def valid_probability(probability: Any, shape: tuple[int, int]) -> None:
    expect(np.shape(probability) == shape, f"probability is {np.shape(probability)}, not {shape}")
    expect(((probability >= 0) & (probability <= 1)).all(), "a probability is NaN, or outside 0 to 1")


def valid_explanations(explanations: Any, samples: list[str] | list[None]) -> None:
    for explanation in explanations:
        expect(isinstance(explanation, Explanation), f"it gave {type(explanation).__name__}, not Explanation")
        expect(explanation.sample in samples, f"{explanation.title!r} is about the sample {explanation.sample!r}")
        for name, (x, y) in explanation.series.items():
            expect(np.ndim(x) == 1 and np.shape(x) == np.shape(y), f"x and y of the series {name!r} differ in shape")
