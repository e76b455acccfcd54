"""The export of Metrohm's MIRA Cal: `key,value` lines, with all intensities in one and the ends of an even axis."""

from collections.abc import Sequence

import numpy as np

from sersplat.plugin import InputError, Spectra
from sersplat.reading import raman_shifts, stated_settings, to_numbers

LABELS = {"inttime": "Integration time (s)", "wavelength": "Laser"}


def mira_spectrum(lines: Sequence[str]) -> Spectra | None:
    fields = {key.strip('"').lower(): text.strip('", ') for key, _, text in (line.partition(",") for line in lines)}
    if not {"firstwavenumber", "lastwavenumber", "intensities"} <= fields.keys():
        return None
    first, last = to_numbers([fields["firstwavenumber"], fields["lastwavenumber"]], "Wavenumber")
    intensities = to_numbers(fields.pop("intensities").split(","), "Intensities")
    # The axis is only implied, so a line that was cut off would stretch the spectrum.
    if len(intensities) != last - first + 1:
        raise InputError(f"it has {len(intensities):,} intensities for {first:g} to {last:g} cm⁻¹: export it again")
    notes = [(LABELS.get(key, key), text) for key, text in fields.items()]
    settings = stated_settings([*notes, ("Instrument", "Metrohm MIRA")])
    return Spectra(intensities, raman_shifts(np.linspace(first, last, len(intensities)), "cm-1"), metadata=settings)
