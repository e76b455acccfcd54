"""References made ready to be compared with spectra. `Grid` and `Prepared` are public, for plugins."""

from sersplat.references.grid import Grid
from sersplat.references.prepared import Prepared

__all__ = ["Grid", "Prepared"]
