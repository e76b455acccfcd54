"""The loss of RS-MLP (the paper's equation 11)."""

import torch
from torch import Tensor
from torch.nn import functional

from sersplat.builtin.models.rs_mlp.network import Answer
from sersplat.builtin.models.rs_mlp.options import RsMlpOptions

TRACE = 0.15
LEAST_ERROR = 1e-4


def losses(answer: Answer, truth: Tensor, options: RsMlpOptions) -> dict[str, Tensor]:
    """The weighted terms, whose sum is the loss."""
    # The paper counts from 0.001, but a strong scatterer shows at a far smaller fraction of the amounts.
    present = (truth > 0).float()
    error = (answer.expected - truth).abs()
    # The paper's weight is lost from its text; this one is 1 near 15 % and grows as the amount falls.
    trace = present * (truth < TRACE) * TRACE / (truth + 0.01)
    terms = {
        "amount": error.square(),
        "trace": 2 * trace * error.square(),
        "uncertainty": 0.1 * (error * answer.uncertainty + 0.01 * answer.uncertainty.square()),
    }
    if options.likelihood:  # of a Laplace distribution, which is best where the uncertainty equals the mean error
        miss, scale = (answer.fraction.detach() - truth).abs(), answer.uncertainty + LEAST_ERROR
        terms["likelihood"] = 0.01 * present * (miss / scale + torch.log(scale / LEAST_ERROR))
    # Simulated mixtures hold more substances, and fainter ones, than most samples: hence the caution.
    weight = present + (1 - present) * options.caution
    presence = 0.1 * functional.binary_cross_entropy_with_logits(answer.logit, present, weight)
    return {name: term.mean() for name, term in terms.items()} | {"presence": presence}
