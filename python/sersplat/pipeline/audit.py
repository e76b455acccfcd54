"""Checking a model's calls against a fit of the spectrum."""

import numpy as np

from sersplat.data.evidence import Evidence
from sersplat.data.spectra import Bools, Floats

RULED_OUT = 0.05
LIKELY = 0.85
"""No call is surer than this unless the fit is."""


def audited(present: Bools, probability: Floats, audit: Evidence) -> tuple[Bools, Floats, Bools]:
    """The calls and probabilities without those that the model was forced into, and the calls left unconfirmed.

    A network answers with the substances that it knows, whatever it is shown. So where the fit finds a foreign
    substance, or nothing of the library at all, only calls that the fit supports stand. A call is sure only if
    both are sure of it.
    """
    unsupported = audit.probability < 0.5
    strange = audit.flags.get("unknown", np.zeros(len(probability), bool)) | unsupported.all(axis=1)
    withdrawn = strange[:, None] & unsupported
    present = present & ~withdrawn
    probability = np.where(withdrawn, audit.probability, audit.probability.clip(LIKELY)).clip(max=probability)
    return present, probability, present & (audit.probability < RULED_OUT)
