"""The amounts of a chunk: who gives them, whether they may be given, and their dilution."""

from dataclasses import replace

import numpy as np

from sersplat.condition.acquisition import positive
from sersplat.data import units
from sersplat.data.evidence import FRACTION, Amounts, Evidence
from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.errors import PluginError
from sersplat.events import warn
from sersplat.pipeline.identity import Identity, merged
from sersplat.pipeline.plan import Plan

REMARKS = ("extrapolated", "above_range", "below_loq", "competition", "inferred")
"""Flags that speak of an amount, and go with it."""


def amounts_for(plan: Plan, identity: Identity, given: Spectra, scaled: Spectra, seen: Spectra) -> Amounts | None:
    """The spectra as given, scaled to the calibrants' settings, and wholly conditioned."""
    evidence, present = identity.evidence, identity.present
    if evidence.amount is not None and not plan.quantifier_named:
        stage, amounts = plan.model, _of_model(evidence, present)
    else:
        stage = plan.quantifier
        if not (found := stage.plugin.quantify(stage.view(seen), present, identity.signals)):
            return None
        if found.amount.shape != present.shape:
            raise PluginError(f"{stage.choice.name} gave amounts of shape {found.amount.shape}, not {present.shape}")
        amounts = found
    scale = _dilution(amounts, given)
    withheld = given.flags.get("amounts_withheld", np.zeros(len(given), bool)).copy()
    if not amounts.relative:
        obstacles = plan.conditioning.acquisition.obstacles(given)
        if rescaler := plan.conditioning.named.rescaler or stage.view.rescaler:
            obstacles[f"{rescaler} rescales each spectrum: leave it out to get them"] = np.ones(len(given), bool)
        explained = np.any([withheld, *obstacles.values()], axis=0)
        blank = identity.signals.blank if identity.signals else None
        for reason, rows in plan.conditioning.scale.obstacles(given, scaled, blank).items():
            obstacles[reason] = rows & ~explained
        for reason, rows in obstacles.items():
            if (rows := rows & ~evidence.flags["no_signal"]).any():
                warn(f"amounts are withheld because {reason}")
                withheld |= rows
    if (scale > 1).any():
        most = np.array([units.whole(unit) or np.inf for unit in amounts.units])
        if (beyond := (scale > 1) & (amounts.low * scale[:, None] > most).any(axis=1)).any():
            warn("amounts are withheld because the dilution takes them above 100 %: check it")
            withheld |= beyond
    scale = np.where(withheld, np.nan, scale)[:, None]
    flags = {name: mask & ~withheld[:, None] if name in REMARKS else mask for name, mask in amounts.flags.items()}
    return replace(
        amounts,
        **{key: vars(amounts)[key] * scale for key in ("amount", "low", "high", "limit")},
        flags=merged(flags, {"amounts_withheld": withheld}),
        by=amounts.by or [stage.choice.name] * len(amounts.units),
    )


def _of_model(evidence: Evidence, present: Bools) -> Amounts:
    """A model says how much there is of each substance supposing that it is present."""
    amount, low, high, limit = (
        np.full(present.shape, np.nan) if values is None else np.asarray(values, dtype=np.float64)
        for values in (evidence.amount, evidence.amount_low, evidence.amount_high, evidence.amount_limit)
    )
    amount, low = (np.where(present | np.isnan(values), values, 0.0) for values in (amount, low))
    flags = {
        name: evidence.flags[name].reshape(len(present), -1) & present for name in REMARKS if name in evidence.flags
    }
    stated = evidence.units or [""] * present.shape[1]
    return Amounts(amount, low, high, limit, stated, evidence.relative, FRACTION in stated, flags)


def _dilution(amounts: Amounts, spectra: Spectra) -> Floats:
    dilution = positive(spectra.metadata, "dilution")
    if dilution is not None and amounts.closed:
        warn("the amounts are parts of a whole, which diluting does not change: the dilution is left out")
    return np.ones(len(spectra)) if dilution is None or amounts.closed else np.nan_to_num(dilution, nan=1.0)
