"""The plugin `rs_mlp_amounts`. torch and SciPy are imported only once it trains or is restored."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from sersplat.builtin.networks.history import training_curves
from sersplat.builtin.quantifiers.rs_mlp.options import AmountOptions
from sersplat.plugin import (
    FRACTION,
    Amounts,
    Bools,
    Explanation,
    Floats,
    HeldOut,
    InputError,
    Intervals,
    Mixtures,
    Quantifier,
    Signals,
    Spectra,
    State,
    Training,
    folds_of,
    recipes_of,
    warn,
)

if TYPE_CHECKING:
    from sersplat.builtin.networks.inference import Runner

FEWEST_RECIPES, ENOUGH_RECIPES, FEWEST_HOLDING = 6, 25, 3
CONSTANT_SUM = 0.01  # the departure of a standard's total that rounding can account for
LEAST_COVER = 0.95  # of the standards' range
USELESS = 0.95  # of the error of answering the other standards' mean
SPARE_COMPONENTS = 3  # beyond one for each substance, in telling whether a spectrum is like the standards
UNLIKE = 2  # times the misfit that 95 % of held-out standards stay under
OUTSIDE = 1.1  # times the top standard


def teachable(standards: Mixtures) -> bool:
    """Whether they are varied enough to train a network and to test it."""
    recipes = np.unique(standards.amounts[:, standards.amounts.any(axis=0)], axis=0)
    if len(recipes) < FEWEST_RECIPES or np.isin(recipes, (0, 1)).all():
        return False
    mixed = recipes.shape[1] == 1 or np.count_nonzero(recipes, axis=1).max() > 1
    return bool(mixed and np.count_nonzero(recipes, axis=0).min() >= FEWEST_HOLDING and np.ptp(recipes, axis=0).all())


class RsMlpAmounts(Quantifier):
    """Matched filters and a small network, pretrained on a simulator fitted to the standards and tuned on them."""

    Options = AmountOptions
    options: AmountOptions
    slow = True

    about: dict[str, Any]
    """The `unit`, the `total` of parts of a whole or else 0, the `standards`' names, and the `histories`."""
    arrays: dict[str, Any]
    runner: Runner

    def fit(self, training: Training) -> None:
        from sersplat.builtin.networks.inference import Runner
        from sersplat.builtin.networks.matching.catalogue import Replicates
        from sersplat.builtin.networks.matching.grid import grid_for, on_grid
        from sersplat.builtin.networks.runtime import choose_device
        from sersplat.builtin.quantifiers.rs_mlp.training import SIMULATED, Lessons, trained, weights_of

        if not (standards := training.standards) or not teachable(standards):
            raise InputError(
                f"rs_mlp_amounts needs standards of {FEWEST_RECIPES} or more different blends, with each substance in "
                f"{FEWEST_HOLDING} and at two levels: give more with --standards and --amounts, or leave the plugin out"
            )
        used, (total, unit) = standards.amounts.any(axis=0), _total(standards)
        seen, grid = training.view(standards.spectra), grid_for(training.references)
        covered = np.flatnonzero(on_grid(seen, grid)[1].mean(axis=0) > 0.5)
        grid = grid[covered[0] : covered[-1] + 1]
        self.arrays = {"grid": grid, "used": used}
        spectra, whole = self._cells(seen)
        # Sorted, so that the standards' order changes nothing.
        rows = np.lexsort([spectra.sum(axis=1), *standards.amounts.T[::-1]])
        rows = rows[(whole & (standards.amounts.any(axis=1) | (not total)))[rows]]
        spectra, true = spectra[rows], standards.amounts[rows][:, used]
        size, top = np.sqrt(np.mean(spectra**2)), np.full(used.sum(), total) if total else true.max(axis=0)

        references = borrowed = None
        if not np.any(training.library.metadata.get("estimated", False)):  # those have seen every standard
            references = _paired(Replicates.of(training.references, grid).catalogue(np.flatnonzero(used)).references)
        if count := round(self.options.borrowed * SIMULATED):
            more = training.simulator().simulate(count, np.random.default_rng([training.seed, 4]))
            held = more.over(training.substances).amounts[:, used] / top
            held /= held.sum(axis=1, keepdims=True).clip(1e-12) if total else 1
            borrowed = self._cells(training.view(more.spectra))[0] / size, held
        lessons = Lessons(spectra / size, true / top, references, bool(total), borrowed)
        found = trained(lessons, self.options, training, choose_device(self.device))

        # Each fold is blended by the other folds' errors, or the choice of banks would flatter it.
        predicted, folds = np.zeros(true.shape), folds_of(true)
        for fold in np.unique(folds):
            weights = weights_of(found.answers[folds != fold], lessons.amounts[folds != fold])
            predicted[folds == fold] = _closed((found.answers[folds == fold] * weights).sum(axis=1) * top, total)
        recipes = recipes_of(true).max() + 1
        error = np.sqrt(np.mean((predicted.clip(0) - true) ** 2, axis=0))
        refused = error > USELESS * true.std(axis=0) * recipes / (recipes - 1)
        for name in np.array(training.substances)[used][refused]:
            warn(f"{name} gets no amounts: rs_mlp_amounts does no better than the standards' mean")
        # A weak signal is often not called, and may still be measured better than by an amount of 0.
        signals = training.measure(standards.spectra[rows])
        called = signals.present[:, used] if signals else true > 0
        trusted = np.sum(~called * (true**2 - (predicted.clip(0) - true) ** 2), axis=0) <= 0
        self.arrays |= {
            "trusted": trusted,
            "filters": found.filters / size,
            "weights": weights_of(found.answers, lessons.amounts) * top,
            "intervals": _intervals(true, predicted.clip(0)).table,
            "limits": Intervals.fit(true, predicted).table,
            "true": true,
            "predicted": predicted,
            "refused": refused,
            **_likeness(spectra, true, bool(total)),
        }
        names = [standards.spectra.names[row] for row in rows]
        self.about = {"unit": unit, "total": total, "standards": names, "histories": found.histories}
        self.runner = Runner(found.heads)

    def _cells(self, spectra: Spectra) -> tuple[Floats, Bools]:
        """The band-passed spectra, and which of them cover the standards' range."""
        from sersplat.builtin.networks.matching.grid import band_passed, on_grid

        values, known = on_grid(spectra, self.arrays["grid"])
        return _paired(band_passed(values)), known.mean(axis=1) >= LEAST_COVER

    def quantify(self, spectra: Spectra, present: Bools, signals: Signals | None) -> Amounts:
        arrays, total = self.arrays, self.about["total"]
        cells, whole = self._cells(spectra)
        # einsum, unlike BLAS, rounds a row alike however many rows come with it.
        answers = np.hstack(self.runner(np.einsum("nl,bkl->nbk", cells, arrays["filters"])))
        amount = _closed((answers * arrays["weights"]).sum(axis=1), total).clip(0)
        strangeness = (_misfit(cells, arrays["components"], bool(total)) / arrays["misfit"])[:, None]
        intervals, noise, unlike = Intervals(arrays["intervals"]), strangeness.clip(1), strangeness > UNLIKE
        half, called = intervals.half_width(amount, noise), present[:, arrays["used"]]
        low, high = (amount - half).clip(0), (amount + half).clip(max=total or np.inf)
        # What the model missed stands only on the word of a calibration that fits the spectrum.
        inferred = ~called & (low > 0) & ~unlike & (called.any(axis=1, keepdims=True) | (not total))
        given, usable = called | inferred, whole[:, None] & ~arrays["refused"]
        if (~whole & present.any(axis=1)).any():
            warn("amounts are withheld where a spectrum does not cover the standards' range")
        limits = Intervals(arrays["limits"])
        flags = {
            "extrapolated": amount > OUTSIDE * arrays["true"].max(axis=0),
            "below_loq": amount < limits.quantitation_limit * noise,
            "inferred": inferred,
        }
        flags = {name: self._placed(mask & given & usable, False) for name, mask in flags.items()}
        flags |= {"unlike_standards": unlike[:, 0] & whole, "amounts_withheld": ~whole}
        amount = amount * (given | ~(arrays["trusted"] | unlike))
        figures = (amount, low * given, high, limits.detection_limit * noise)
        amount, low, high, limit = (self._placed(np.where(usable, each, np.nan), np.nan) for each in figures)
        return Amounts(amount, low, high, limit, self._units, bool(total), bool(total), flags)

    @property
    def _units(self) -> list[str]:
        return [self.about["unit"] if used else "" for used in self.arrays["used"]]

    def _placed(self, values: Any, empty: float | bool) -> Any:
        """Among the columns of the substances that no standard holds."""
        wide = np.full((*values.shape[:-1], len(self.arrays["used"])), empty)
        wide[..., self.arrays["used"]] = values
        return wide

    def held_out(self) -> HeldOut:
        arrays = self.arrays
        true, predicted = self._placed(arrays["true"], 0.0), self._placed(arrays["predicted"], np.nan)
        refused = self._placed(arrays["refused"], False)
        return HeldOut(self.about["standards"], true, predicted, self._units, np.zeros(true.shape, bool), refused)

    def state(self) -> State:
        from sersplat.builtin.networks.weights import save_weights

        return State(self.about, self.arrays | save_weights(self.runner.network))

    def restore(self, state: State) -> None:
        from sersplat.builtin.networks.inference import Runner
        from sersplat.builtin.networks.runtime import choose_device, seeded
        from sersplat.builtin.networks.weights import load_weights
        from sersplat.builtin.quantifiers.rs_mlp.network import Heads

        self.about, device = state.json, choose_device(self.device)
        self.arrays = {name: values for name, values in state.tensors.items() if not name.startswith("network.")}
        banks, readings, _ = self.arrays["filters"].shape
        with seeded(0, device):
            heads = Heads(banks, self.arrays["true"].shape[1], readings)
        load_weights(heads, state.tensors)
        self.runner = Runner(heads.to(device))

    def overview(self) -> list[Explanation]:
        return [curve for name, history in self.about["histories"].items() for curve in training_curves(name, history)]


def _total(standards: Mixtures) -> tuple[float, str]:
    """The sum of amounts that are parts of a whole, or else 0; and their unit."""
    totals, unit = standards.amounts.sum(axis=1), standards.unit
    usual = float(np.median(totals[totals > 0]))
    if unit not in ("", "%", FRACTION) or np.abs(totals[totals > 0] / usual - 1).max() > CONSTANT_SUM:
        return 0.0, unit
    total = float(f"{usual:.3g}")
    return total, unit or {1.0: FRACTION, 100.0: "%"}.get(total, f"parts of {total:g}")


def _closed(amounts: Floats, total: float) -> Floats:
    return amounts * total / amounts.clip(0).sum(axis=1, keepdims=True).clip(1e-12) if total else amounts


def _intervals(true: Floats, predicted: Floats) -> Intervals:
    """Scaled to cover 95 % of the held-out amounts above 0, as far as there are recipes to show that."""
    intervals = Intervals.fit(true, predicted)
    misses = (np.abs(predicted - true) / intervals.half_width(predicted))[true > 0]
    intervals.table[:, 3] *= np.quantile(misses, 0.95) ** min(1, (recipes_of(true).max() + 1) / ENOUGH_RECIPES)
    return intervals


def _paired(values: Floats) -> Floats:
    return (values[:, :-1:2] + values[:, 1::2]).astype(np.float64)


def _likeness(spectra: Floats, amounts: Floats, closed: bool) -> dict[str, Floats]:
    """The standards' main `components`, and the `misfit` to them that 95 % stay under when they are held out."""

    def components(rows: Floats) -> Floats:
        return np.linalg.svd(rows, full_matrices=False)[2][: amounts.shape[1] + SPARE_COMPONENTS]

    folds = folds_of(amounts)
    held = [_misfit(spectra[folds == fold], components(spectra[folds != fold]), closed) for fold in np.unique(folds)]
    floor = 1e-4 * (1 if closed else np.linalg.norm(spectra, axis=1).mean())
    return {"components": components(spectra), "misfit": np.quantile(np.concatenate(held), [0.95]) + floor}


def _misfit(spectra: Floats, components: Floats, closed: bool) -> Floats:
    left = spectra - np.einsum("nc,cl->nl", np.einsum("nl,cl->nc", spectra, components), components)
    return np.linalg.norm(left, axis=1) / (np.linalg.norm(spectra, axis=1) + 1e-300 if closed else 1)
