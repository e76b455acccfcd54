"""Masking and flagging the damage in each spectrum before any model sees it."""

from sersplat._core import damage
from sersplat.data.spectra import Spectra


def screen(spectra: Spectra) -> Spectra:
    """Mask padding, dropouts and saturated plateaus, and set the flags `saturated`, `missing_values` and `no_signal`.

    A spectrum with `no_signal` is masked whole. Each is judged alone and whatever its scale, and the
    intensities are copied only if some point must be masked.
    """
    masked, found = damage.screen(spectra.intensities)
    flags = dict(spectra.flags)
    for name, bit in (
        ("saturated", damage.SATURATED),
        ("missing_values", damage.MISSING_VALUES),
        ("no_signal", damage.NO_SIGNAL),
    ):
        flags[name] = (found & bit != 0) | flags.get(name, False)
    return spectra.replace(intensities=spectra.intensities if masked is None else masked, flags=flags)
