"""The default simulator, and the frame that the other mixing laws share."""

from __future__ import annotations

from typing import Any

import numpy as np
from pydantic import Field

from sersplat import kernels
from sersplat.builtin.simulators.compositions import CompositionOptions, draw_fractions
from sersplat.builtin.simulators.instrument import InstrumentOptions, measure
from sersplat.builtin.simulators.stock import Stock
from sersplat.plugin import FRACTION, Floats, InputError, Mixtures, Simulator, Spectra, State, Training

BAND_SPACING = 30  # cm⁻¹; bands this far apart vary independently


class MixingOptions(InstrumentOptions, CompositionOptions):
    replicates: bool = Field(True, description="Draw on single replicates and blanks rather than on their means.")
    spot: float = Field(0.05, ge=0, le=3, description="Relative variation of each substance's signal between spots.")
    band_intensity: float = Field(0.2, ge=0, le=1, description="Greatest relative variation of single bands' heights.")
    band_shift: float = Field(1, ge=0, le=5, description="Greatest variation of single bands' positions, in cm⁻¹.")


class Linear(Simulator):
    """Add up the references in proportion to their amounts.

    Amounts are in the library's unit if all its references carry amounts in one. Otherwise an amount is a
    multiple of the reference's signal.
    """

    Options = MixingOptions
    options: MixingOptions
    stock: Stock

    def fit(self, training: Training) -> None:
        self.stock = Stock.of(training.library, self.options.replicates)

    def state(self) -> State:
        return self.stock.state()

    def restore(self, state: State) -> None:
        fields: dict[str, Any] = state.json | state.tensors
        self.stock = Stock(**fields)

    def respond(self, weights: Floats) -> Floats:
        """(N, K) signals for (N, K) amounts, both as multiples of the reference's."""
        return weights

    def interact(self, weights: Floats) -> Floats | float:
        """(N, L): what the substances give together beyond the sum of their own signals."""
        return 0.0

    def simulate(self, count: int, rng: np.random.Generator, amounts: Floats | None = None) -> Mixtures:
        from scipy.sparse import csr_array

        stock, options = self.stock, self.options
        if amounts is None:
            weights = self._draw(count, rng)
            held = np.nonzero(weights)
            references = stock.any_of(held[1], rng)
            amounts = weights.copy()
            amounts[held] *= stock.amounts[references]
        else:
            amounts = checked_amounts(amounts, count, stock.substances)
            held = np.nonzero(amounts)
            references = stock.nearest(held[1], amounts[held], rng)
            weights = amounts.copy()
            weights[held] /= stock.amounts[references]
        signals = self.respond(weights) * rng.lognormal(-(options.spot**2) / 2, options.spot, weights.shape)
        signals = signals.astype(np.float32)
        mixing = csr_array((signals[held], (held[0], references)), shape=(count, len(stock.signals)))
        clean = mixing @ stock.signals + stock.blanks[rng.integers(len(stock.blanks), size=count)]
        bands = signals @ stock.bands
        if options.band_intensity:
            clean += options.band_intensity * bands * _ripples(count, stock.shifts, rng)
        if options.band_shift:
            slopes = signals @ np.gradient(stock.bands, stock.shifts, axis=1).astype(np.float32)
            clean += options.band_shift * slopes * _ripples(count, stock.shifts, rng)
        heights = np.where(amounts.any(axis=1), bands.max(axis=1), np.median(stock.bands.max(axis=1)))
        values = measure(options, clean + self.interact(weights), stock.shifts, heights, rng)
        return labelled(values, stock.shifts, stock.substances, amounts, stock.unit)

    def _draw(self, count: int, rng: np.random.Generator) -> Floats:
        fractions = draw_fractions(self.options, count, len(self.stock.substances), rng)
        if self.options.compositions == "table1" or self.stock.unit == FRACTION:
            return fractions
        return fractions / self.options.dilution ** rng.random((count, 1))


def _ripples(count: int, shifts: Floats, rng: np.random.Generator) -> Floats:
    """Random curves that change from band to band, each with a standard deviation between 0 and 1."""
    knots = np.linspace(shifts[0], shifts[-1], min(len(shifts), 2 + int(np.ptp(shifts) / BAND_SPACING)))
    curves = rng.standard_normal((count, len(knots)), dtype=np.float32) * rng.random((count, 1), dtype=np.float32)
    return kernels.interpolate(curves, knots, shifts)


def checked_amounts(amounts: Floats, count: int, substances: list[str]) -> Floats:
    amounts = np.asarray(amounts, dtype=np.float64)
    if amounts.shape != (count, len(substances)):
        raise InputError(
            f"amounts of shape {amounts.shape} do not fit {count} mixtures of {len(substances)} substances: "
            "give a row for each mixture and a column for each substance"
        )
    if not (np.isfinite(amounts) & (amounts >= 0)).all():
        raise InputError("some amounts are negative or missing: give 0 for a substance that is absent")
    return amounts


def labelled(values: Floats, shifts: Floats, substances: list[str], amounts: Floats, unit: str) -> Mixtures:
    names = [f"simulated-{number + 1}" for number in range(len(values))]
    return Mixtures(Spectra(values, shifts, names), list(substances), amounts, unit)
