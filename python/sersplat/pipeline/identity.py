"""Model, decision and audit: the set of substances, and what the spectrum says given that set."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sersplat.data.evidence import Evidence, Signals
from sersplat.data.spectra import Bools, Floats, Spectra
from sersplat.errors import PluginError
from sersplat.pipeline.audit import audited
from sersplat.pipeline.counts import given_counts
from sersplat.pipeline.plan import Plan, Stage


@dataclass(frozen=True)
class Identity:
    """`evidence` holds the final probabilities, and figures that all describe the set `present`."""

    present: Bools
    evidence: Evidence
    signals: Signals | None


def identify(
    plan: Plan,
    spectra: Spectra,
    substances: int,
    given: Bools | None = None,
    known: Floats | None = None,
    lift: Floats | None = None,
) -> Identity:
    """Of conditioned spectra. `given` is a set to take in place of deciding one.

    `known` are probabilities from other evidence, such as a sample's single spots, below which none falls.
    `lift` is added to the log odds, for what a sample's neighbours hold.
    """
    seen, evidence = _predict(plan.model, spectra, substances)
    weighed = _weighed(evidence, plan, known, lift)
    calls = plan.decision.plugin.decide(weighed, plan.decision.view(spectra))
    present, probability = calls.present, weighed.probability if calls.probability is None else calls.probability
    flags, notes = evidence.flags, evidence.notes
    if plan.auditor:
        audit_view, audit = _predict(plan.auditor, spectra, substances)
        present, probability, unconfirmed = audited(present, probability, _weighed(audit, plan, known, lift))
        flags, notes = merged(audit.flags, flags, {"unconfirmed": unconfirmed}), audit.notes | notes
    flags = merged(spectra.flags, flags)
    dead = flags.get("no_signal", np.zeros(len(spectra), bool))[:, None]
    present = present & ~dead if given is None else given

    signals = plan.model.plugin.measure(seen, evidence, present)
    figures: dict[str, Any] = {
        "share": evidence.share,
        "detection_limit": evidence.detection_limit,
        "unexplained": evidence.unexplained,
    }
    if signals:
        figures = _figures(signals)
    elif plan.auditor:
        signals = plan.auditor.plugin.measure(audit_view, audit, present)
        spare = _figures(signals) if signals else vars(audit)
        figures = {key: spare[key] if value is None else value for key, value in figures.items()}
    if signals:
        flags, notes = merged(flags, signals.flags), notes | signals.notes
    final = replace(evidence, probability=np.where(dead, 0.0, probability), flags=flags, notes=notes, **figures)
    return Identity(present, final, signals)


def merged(*tables: dict[str, Bools]) -> dict[str, Bools]:
    """Each flag wherever any table raises it. One for a whole sample holds for all its substances."""
    flags: dict[str, Bools] = {}
    for name, mask in (item for table in tables for item in table.items()):
        flags[name] = (flags[name].T | mask.T).T if name in flags else mask
    return flags


def _weighed(evidence: Evidence, plan: Plan, known: Floats | None, lift: Floats | None) -> Evidence:
    chance = given_counts(evidence.probability, plan.counts, plan.unknowns) if plan.counts else evidence.probability
    if lift is not None:
        chance = np.where(lift != 0, chance / (chance + (1 - chance) * np.exp(-lift)), chance)
    return replace(evidence, probability=chance if known is None else np.maximum(chance, known))


def _figures(signals: Signals) -> dict[str, Floats | None]:
    return {"share": signals.share, "detection_limit": signals.share_limit, "unexplained": signals.unexplained}


def _predict(stage: Stage, spectra: Spectra, substances: int) -> tuple[Spectra, Evidence]:
    seen = stage.view(spectra)
    evidence = stage.plugin.predict(seen)
    if (shape := evidence.probability.shape) != (len(spectra), substances):
        raise PluginError(f"{stage.choice.name} gave probabilities of shape {shape}, not {(len(spectra), substances)}")
    return seen, evidence
