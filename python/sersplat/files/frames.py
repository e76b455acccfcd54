"""Spectra from a pandas frame."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sersplat.data.spectra import Spectra
from sersplat.errors import InputError
from sersplat.files.layout.metadata import with_settings

if TYPE_CHECKING:
    import pandas as pd


def read_frame(frame: pd.DataFrame) -> Spectra:
    shifts = {label: shift for label in frame.columns if (shift := _shift(label)) is not None}
    if not shifts:
        raise InputError("no column of the frame is labelled with a Raman shift: put one spectrum in each row")
    metadata = {str(label): frame[label].to_numpy() for label in frame.columns if label not in shifts}
    named = next((key for key in metadata if key.strip().lower() in ("sample", "substance")), None)
    names = frame.index if named is None else metadata.pop(named)
    return Spectra(frame[list(shifts)].to_numpy(), list(shifts.values()), list(names), with_settings(metadata))


def _shift(label: Any) -> float | None:
    try:
        return float(label)
    except (TypeError, ValueError):
        return None
