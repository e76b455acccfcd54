"""Checking a model's calls against a fit of the spectrum."""

from dataclasses import replace

import numpy as np

from sersplat.data.evidence import Calls, Evidence

RULED_OUT = 0.05
AMOUNTS = ("amount", "amount_low", "amount_high", "amount_limit", "units", "relative")


def audited(evidence: Evidence, calls: Calls, audit: Evidence) -> tuple[Evidence, Calls]:
    """Fill in what the model leaves out, and withdraw the calls that it was forced into.

    A network answers with the substances that it knows, whatever it is shown. So where the fit finds a foreign
    substance, or nothing of the library at all, only calls that the fit supports stand.
    """
    probability = evidence.probability if calls.probability is None else calls.probability
    unsupported = audit.probability < 0.5
    strange = audit.flags.get("unknown", np.zeros(len(probability), bool)) | unsupported.all(axis=1)
    withdrawn = strange[:, None] & unsupported
    present = calls.present & ~withdrawn
    missing = [key for key in ("share", "detection_limit", "unexplained") if getattr(evidence, key) is None]
    flags = audit.flags | evidence.flags | {"unconfirmed": present & (audit.probability < RULED_OUT)}
    if evidence.amount is None:
        missing += AMOUNTS
    elif "extrapolated" not in evidence.flags:
        flags.pop("extrapolated", None)
    filled = replace(
        evidence, flags=flags, notes=audit.notes | evidence.notes, **{key: getattr(audit, key) for key in missing}
    )
    return filled, Calls(present, np.where(withdrawn, np.minimum(probability, audit.probability), probability))
