"""One chunk of samples through every stage, to its result."""

from dataclasses import replace

import numpy as np

from sersplat.condition.noise import featureless
from sersplat.data.result import Result
from sersplat.data.spectra import Floats, Spectra
from sersplat.pipeline.amounts import REMARKS, amounts_for
from sersplat.pipeline.identity import Identity, identify, merged
from sersplat.pipeline.plan import Plan


def judge(
    plan: Plan, substances: list[str], spectra: Spectra, known: Floats | None = None, lift: Floats | None = None
) -> Result:
    """`known` and `lift` are as in `identify`."""
    conditioning, given = plan.conditioning, plan.conditioning.screened(spectra)
    scaled = conditioning.acquisition.scaled(given)
    despiked = conditioning.despiked(scaled)
    seen = conditioning.named(despiked)
    identity = identify(plan, seen, len(substances), known=known, lift=lift)
    if not conditioning.scale.dark_blanks:
        identity = _with_noise_as_no_signal(identity, despiked)
    identity = _with_unknowns(identity, plan.unknowns)
    present, evidence = identity.present, identity.evidence
    amounts = amounts_for(plan, identity, given, scaled, seen)
    dead = evidence.flags["no_signal"][:, None]
    unseen = dead | evidence.flags.get("out_of_range", dead).reshape(len(spectra), -1)

    def figure(values: Floats | None) -> Floats:
        return np.full(present.shape, np.nan) if values is None else np.where(unseen & ~present, np.nan, values)

    share = figure(evidence.share)
    amount, low, high, limit = (
        figure(values)
        for values in ((amounts.amount, amounts.low, amounts.high, amounts.limit) if amounts else [None] * 4)
    )
    # What was not found has one bound, in both columns: the most that could have been missed.
    high = np.where(present, high, np.fmax(high, limit))
    limit = np.where(np.isnan(amount), figure(evidence.detection_limit), np.where(present, limit, high))
    flags = {name: mask for name, mask in evidence.flags.items() if name not in REMARKS}
    return Result(
        samples=spectra.names,
        substances=substances,
        present=present,
        probability=evidence.probability,
        share=np.where(present | np.isnan(share), share, 0.0),
        amount=amount,
        amount_low=low,
        amount_high=high,
        detection_limit=limit,
        units=amounts.units if amounts else [""] * len(substances),
        unexplained=np.full(len(spectra), np.nan) if evidence.unexplained is None else evidence.unexplained,
        flags=merged(flags, amounts.flags if amounts else {}),
        notes=evidence.notes,
        metadata=spectra.metadata,
        shape=spectra.shape,
        spectra=(spectra,),
        quantifiers=amounts.by if amounts else None,
    )


def _with_unknowns(identity: Identity, unknowns: dict[int, str]) -> Identity:
    """A component that was recovered from a run is still something that the library lacks."""
    if not unknowns:
        return identity
    evidence, held = identity.evidence, identity.present[:, list(unknowns)]
    bands = evidence.notes.get("leftover_bands", np.full(len(held), "", dtype=object))
    own = np.array([*unknowns.values()], dtype=object)[held.argmax(axis=1)]
    notes = evidence.notes | {"leftover_bands": np.where(held.any(axis=1) & (bands == ""), own, bands)}
    flags = merged(evidence.flags, {"unknown": np.any(held, axis=1)})
    return replace(identity, evidence=replace(evidence, flags=flags, notes=notes))


def _with_noise_as_no_signal(identity: Identity, spectra: Spectra) -> Identity:
    """A fit finds substances too faint to show by themselves, so only spectra without a call are tested."""
    dead = identity.evidence.flags["no_signal"].copy()
    rows = np.flatnonzero(~identity.present.any(axis=1) & ~dead)
    dead[rows] = featureless(spectra.intensities[rows])
    return replace(identity, evidence=replace(identity.evidence, flags=identity.evidence.flags | {"no_signal": dead}))
