"""From evidence and calls to a result."""

from collections.abc import Mapping

import numpy as np

from sersplat.data.evidence import FRACTION, Calls, Evidence
from sersplat.data.result import Result
from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.events import warn
from sersplat.pipeline.acquisition import positive


def assemble(
    spectra: Spectra, substances: list[str], evidence: Evidence, calls: Calls, obstacles: Mapping[str, Bools]
) -> Result:
    """`obstacles` are the reasons to withhold absolute amounts, each with its rows."""
    shape = len(spectra), len(substances)
    flags = dict(spectra.flags)
    for name, mask in evidence.flags.items():
        flags[name] = flags[name] | mask if name in flags and mask.ndim == 1 else mask
    dead = flags.get("no_signal", np.zeros(len(spectra), bool))[:, None]
    present = calls.present & ~dead
    probability = evidence.probability if calls.probability is None else calls.probability

    def given(values: Floats | None) -> Floats:
        return np.full(shape, np.nan) if values is None else np.asarray(values, dtype=np.float64)

    scale = np.ones(len(spectra))
    if evidence.amount is not None:
        if (dilution := positive(spectra.metadata, "dilution")) is not None and FRACTION not in (evidence.units or ()):
            scale = np.nan_to_num(dilution, nan=1.0)
        for reason, rows in () if evidence.relative else obstacles.items():
            warn(f"amounts are withheld because {reason}")
            scale[rows] = np.nan
            flags["amounts_withheld"] = np.isnan(scale)
    amount, low, high, limit = (
        given(values) * scale[:, None]
        for values in (evidence.amount, evidence.amount_low, evidence.amount_high, evidence.amount_limit)
    )
    counted = ~np.isnan(amount)
    if "extrapolated" in flags:
        flags["extrapolated"] = flags["extrapolated"].reshape(len(spectra), -1) & present & counted

    def if_present(values: Floats) -> Floats:
        return np.where(present | np.isnan(values), values, 0.0)

    return Result(
        samples=spectra.names,
        substances=substances,
        present=present,
        probability=np.where(dead, 0.0, probability),
        share=if_present(given(evidence.share)),
        amount=if_present(amount),
        amount_low=if_present(low),
        amount_high=high,
        detection_limit=np.where(
            counted, np.where(np.isnan(limit) & ~present, high, limit), given(evidence.detection_limit)
        ),
        units=evidence.units or [""] * len(substances),
        unexplained=np.full(len(spectra), np.nan) if evidence.unexplained is None else evidence.unexplained,
        flags=flags,
        notes=evidence.notes,
        metadata=spectra.metadata,
        shape=spectra.shape,
        spectra=(spectra,),
    )
