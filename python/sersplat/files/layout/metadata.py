"""The columns beside a table's spectra, as metadata."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sersplat._core import reading as core
from sersplat.data.settings import SPELLINGS, in_usual_unit, laser_of, power, spelled
from sersplat.errors import InputError
from sersplat.files.layout.labels import NAMES, POSITIONS, key_of, split_quantity, split_unit, take_names, words

Metadata = dict[str, NDArray[Any]]

METADATA = "metadata."
"""What the name of a metadata array begins with in an .npz file."""

_SCALING = ("exposure", "accumulations", "laser_power", "dilution", "amount")
_AS_WRITTEN = ("substance", "unit", "laser_power_unit")


class _NoQuantityError(ValueError):
    """With the first cell that is none."""


def names_and_metadata(
    columns: Mapping[str, list[str]], separator: str = ",", mark: str | None = "."
) -> tuple[list[str] | None, Metadata]:
    """Labelled columns of text, with a cell for each spectrum, read as those of a table are."""
    others = dict(columns)
    return take_names(others), metadata_columns(others, separator, mark)


def metadata_columns(columns: Mapping[str, Sequence[str]], separator: str = ",", mark: str | None = None) -> Metadata:
    """Well-known columns under their usual keys, in their usual units and spellings. The others stay text."""
    labels: dict[str, str] = {}
    # Of two columns for one key, a power in mW says more than one in per cent.
    for label in sorted(columns, key=lambda label: (key_of(label)[0] != label, "w" not in key_of(label)[1].lower())):
        labels.setdefault(key_of(label)[0], label)
    metadata: Metadata = {}
    for label, cells in columns.items():
        key, unit = key_of(label)
        if not key or labels[key] != label or key in NAMES or key in _AS_WRITTEN:
            metadata.setdefault(key if key in _AS_WRITTEN and labels[key] == label else label, _texts(cells))
        elif key in SPELLINGS:
            metadata[key] = _settings(key, unit, cells)
        else:
            try:
                values, units = _quantities(key, unit, cells, separator, mark)
                if key == "laser_power":
                    metadata |= _powers(label, values, units, columns.get(labels.get("laser_power_unit", "\0")))
                elif key == "amount":
                    metadata |= {key: values} | ({"unit": _texts(units)} if any(units) and "unit" not in labels else {})
                else:
                    metadata[key] = _converted(key, values, units)
            except _NoQuantityError as error:
                if key in _SCALING and (key != "amount" or words(split_unit(label)[0]) == key):
                    mend = "write a plain number, or nothing"
                    raise InputError(f"the column {label!r} holds {str(error)!r}: {mend}") from None
                metadata[label] = _texts(cells)
    return metadata


def with_settings(columns: Metadata, places: bool = False) -> Metadata:
    """With arrays such as `Power (mW)`, and with `places` also `x (mm)`, read as a table's columns are."""
    wanted = {*SPELLINGS, "exposure", "accumulations", "laser", "laser_power", "laser_power_unit"}
    wanted |= {*POSITIONS, "temperature", "amount", "unit", "dilution"} if places else set()
    keys = {label: key_of(label)[0] for label in columns}
    odd = [
        label for label, key in keys.items() if key in wanted and (key != label or columns[label].dtype.kind in "OU")
    ]
    cells = {label: ["" if cell is None else str(cell) for cell in columns[label].tolist()] for label in odd}
    return metadata_columns(cells, mark=".") | {label: each for label, each in columns.items() if label not in cells}


def _texts(cells: Sequence[str]) -> NDArray[Any]:
    return np.array(cells, dtype=object)


def _settings(key: str, unit: str, cells: Sequence[str]) -> NDArray[Any]:
    spellings = {cell: spelled(key, cell, unit) for cell in set(cells)}
    if key == "filter" and all(isinstance(each, float) or not each for each in spellings.values()):
        return np.array([spellings[cell] or np.nan for cell in cells])
    return _texts([str(spellings[cell]) for cell in cells])


def _quantities(
    key: str, unit: str, cells: Sequence[str], separator: str, mark: str | None
) -> tuple[NDArray[np.float64], list[str]]:
    """The values, and the unit of each."""
    values, is_text = core.numbers(cells, separator, mark)
    if not is_text.any():
        return values, [unit] * len(cells)
    if key == "laser":
        lines = {cell: laser_of(cell, unit) if cell else np.nan for cell in set(cells)}
        if None not in lines.values():
            return np.array([lines[cell] for cell in cells]), [""] * len(cells)
    parts = [split_quantity(cell) if text else (cell, "") for cell, text in zip(cells, is_text, strict=True)]
    values, is_text = core.numbers([number for number, _ in parts], separator, None)
    if is_text.any():
        raise _NoQuantityError(cells[int(is_text.argmax())])
    return values, [own or unit for _, own in parts]


def _converted(key: str, values: NDArray[np.float64], units: list[str]) -> NDArray[np.float64]:
    distinct = set(units)
    if distinct == {""} or (len(distinct) == 1 and in_usual_unit(key, 1, units[0]) == 1):
        return values
    if key in ("x", "y", "z", "position") and len(distinct) == 1 and in_usual_unit(key, 1, units[0]) is None:
        return values  # pixels or steps
    converted = [in_usual_unit(key, value, unit) for value, unit in zip(values.tolist(), units, strict=True)]
    if None in converted:
        raise _NoQuantityError(f"{values[converted.index(None)]:g} {units[converted.index(None)]}")
    return np.array(converted)


def _powers(label: str, values: NDArray[np.float64], units: list[str], beside: Sequence[str] | None) -> Metadata:
    """`beside` is a column of their units. Without any unit, only `laser power` is known to be in mW."""
    usual = "mW" if words(label) == "laser power" else "level"
    if usual == "mW" and not any(units) and beside is None:
        return {"laser_power": values}
    units = [own or other or usual for own, other in zip(units, beside or units, strict=True)]
    powers = []
    for value, unit in zip(values.tolist(), units, strict=True):
        if (found := power(value, unit)) is None:
            raise _NoQuantityError(f"{value:g} {unit}")
        powers.append((value, "") if np.isnan(value) else found)
    return {
        "laser_power": np.array([value for value, _ in powers]),
        "laser_power_unit": _texts([unit for _, unit in powers]),
    }
