"""What is left of each sample once the substances that a method finds in it are taken out."""

from collections.abc import Iterator
from itertools import groupby
from os import PathLike
from pathlib import Path

import numpy as np

from sersplat.api import train
from sersplat.condition.axis import AxisCorrection
from sersplat.data.library import Library
from sersplat.data.spectra import Spectra
from sersplat.errors import UsageError
from sersplat.pipeline.inputs import Samples
from sersplat.pipeline.method import Method

DAMAGE = ("no_signal", "saturated", "missing_values")


def is_method_file(path: object) -> bool:
    return isinstance(path, str | PathLike) and Path(path).suffix.lower() == ".sersplat"


def as_method(known: Method | Library | Samples) -> Method:
    if isinstance(known, Method):
        return known
    return Method.load(str(known)) if is_method_file(known) else train(known)


def residuals(
    method: Method, samples: Samples, axis: AxisCorrection | None
) -> Iterator[tuple[Spectra, list[list[str]]]]:
    """Residuals on one axis at a time, and the substances that were taken out of each."""
    # What a method has learnt from a run has no name yet, and is the very thing to search for.
    recovered = np.isin(method.substances, [each.name for each in method.learnt.components] if method.learnt else [])
    for result in method.stream(samples, axis_standard=axis):
        (spectra,), nowhere = result.spectra, np.zeros(len(result), bool)
        if not (fits := method.decompose(spectra, result.present & ~recovered)):
            raise UsageError("this method makes no fit, and so has no residual: train it with `audit` on")
        flags = {name: result.flags.get(name, nowhere) for name in DAMAGE}
        flags["explained"] = ~result.flags.get("unknown", nowhere) & ~flags["no_signal"]
        spectra, start = spectra.replace(flags=flags), 0
        for _, run in groupby(fits, key=lambda fit: fit.shifts.tobytes()):
            alike = list(run)
            some, start = spectra[start : start + len(alike)], start + len(alike)
            values = np.where(some.flags["no_signal"][:, None], np.nan, [fit.residual for fit in alike])
            yield some.replace(intensities=values, shifts=alike[0].shifts), [list(fit.components) for fit in alike]
