"""Text that is no table, and is known by its keys."""

from collections.abc import Sequence

import numpy as np

from sersplat.files.axes import raman_shifts
from sersplat.files.layout import to_numbers
from sersplat.plugin import InputError, Spectra


def is_jcamp(lines: Sequence[str]) -> bool:
    return any(line[:8].upper() in ("##JCAMP-", "##JCAMPD") for line in lines[:8])


def mira_spectrum(lines: Sequence[str]) -> Spectra | None:
    """Metrohm's MIRA Cal writes `key,value` lines: all intensities in one, and the two ends of an even axis."""
    fields = {key.strip('"').lower(): text.strip('", ') for key, _, text in (line.partition(",") for line in lines)}
    if not {"firstwavenumber", "lastwavenumber", "intensities"} <= fields.keys():
        return None
    first, last = to_numbers([fields["firstwavenumber"], fields["lastwavenumber"]], "Wavenumber")
    intensities = to_numbers(fields["intensities"].split(","), "Intensities")
    # The axis is only implied, so a line that was cut off would stretch the spectrum.
    if len(intensities) != last - first + 1:
        raise InputError(f"it has {len(intensities):,} intensities for {first:g} to {last:g} cm⁻¹: export it again")
    return Spectra(intensities, raman_shifts(np.linspace(first, last, len(intensities)), "cm-1"))
