"""JSON and XML."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from sersplat.builtin.readers.containers import as_tree, columns_of, container_spectra
from sersplat.builtin.readers.unsupported import is_exported
from sersplat.plugin import Floats, InputError, Spectra
from sersplat.reading import (
    GuardedReader,
    NoSpectraError,
    chunk_rows,
    grid_spectra,
    laser_line,
    names_and_metadata,
    raman_shifts,
    require,
    stated_settings,
)

MAX_BYTES = 1 << 30
"""A document is parsed whole, into several times its size."""

# LabSpec's identifiers of elements.
TYPE, UNIT, VALUES, NAME, VALUE = "0x6D707974", "0x7C696E75", "0x7D6CD4DB", "0x6D6D616E", "0x7D6C61DB"
EXACT = "0x8736F70"
_NUMBERS = re.compile(r"(?:[-+.\deE]{1,30}[\s,;]{1,9}){100}")


class Json(GuardedReader):
    """JSON: lists of intensities beside their axis, as from OpenSpecy, or a table as a list of rows."""

    format = "JSON"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        document = json.loads(_content(path))
        if columns := columns_of(document):
            yield from grid_spectra([list(columns), *zip(*columns.values(), strict=True)], laser)
        else:
            yield from container_spectra(path, as_tree({"data": document}), laser)


class Xml(GuardedReader):
    """Horiba LabSpec's XML export: a spectrum, a series or a map."""

    format = "XML"

    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        root = ElementTree.fromstring(_content(path))
        fields = [{each.get("ID"): each.text or "" for each in element} for element in root.iter("LSX")]
        axes = [each for each in fields if TYPE in each and UNIT in each]
        spectral = next((each for each in axes if each[TYPE] == "Spectr"), None)
        if spectral is None:
            may_hold = any(_NUMBERS.match(text.strip()) for text in root.itertext()) and not is_exported(path)
            what = "LabSpec XML without a spectral axis" if root.tag == "LSX_Data" else "XML in no layout that is known"
            raise (InputError if may_hold else NoSpectraError)(f"it is {what}: export the spectra as .txt or .spc")
        # The laser line is shown rounded, and kept exactly beside that.
        notes = [
            (each[NAME], each.get(EXACT) if each[NAME] == "Laser (nm)" else each.get(VALUE))
            for each in fields
            if NAME in each
        ]
        settings = stated_settings(
            [*notes, *(("Intensity unit", each[UNIT]) for each in axes if each[TYPE] == "Intens")]
        )
        shifts = raman_shifts(_numbers(spectral[VALUES]), spectral[UNIT], laser_line(settings.get("laser"), laser))
        rows = [_numbers(row.text or "") for row in root.iter("LSX_Row")]
        require(rows and all(len(row) == len(shifts) for row in rows), "its spectra have another length than its axis")
        places = _places([each for each in axes if VALUES in each and each is not spectral], len(rows))
        yield from Spectra(np.array(rows), shifts, metadata=settings | places).chunks(chunk_rows(len(shifts)))


def _content(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is over {MAX_BYTES >> 30} GiB: save the spectra as .csv, .parquet or .npz")
    return path.read_bytes()


def _numbers(text: str) -> Floats:
    return np.array(text.split(), dtype=np.float64)


def _places(axes: list[dict[Any, str]], count: int) -> dict[str, Any]:
    """Each spectrum's position or time. The first axis runs fastest."""
    steps = {f"{each[TYPE]} ({each[UNIT]})": each[VALUES].split() for each in reversed(axes)}
    if count == 1 or np.prod([len(each) for each in steps.values()], dtype=float) != count:
        return {}
    grids = np.meshgrid(*steps.values(), indexing="ij")
    return names_and_metadata({label: grid.ravel().tolist() for label, grid in zip(steps, grids, strict=True)})[1]
