"""Simulated data, for trying sersplat without any."""

from sersplat.demo.pesticides import AMOUNT, BANDS, CLASSES, COUNTS, SHIFTS, SUBSTANCES, UNIT, library, samples

__all__ = ["AMOUNT", "BANDS", "CLASSES", "COUNTS", "SHIFTS", "SUBSTANCES", "UNIT", "library", "samples"]
