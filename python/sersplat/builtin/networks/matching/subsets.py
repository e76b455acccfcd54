"""Least squares on every subset of a few candidates at once."""

from typing import NamedTuple

import torch
from torch import Tensor

PENALTIES = (2, 8, 32)  # log likelihood that each member of a set must bring
CHOSEN = 1  # the penalty under which the best set is reported
POINTS_PER_FREEDOM = 4  # neighbours share their noise after the band-pass
EXACT = 1e-7  # of the spectrum's sum of squares


class Subsets(NamedTuple):
    """Each (N, M) but `features`, which is (N, M, FEATURES).

    Attributes:
        weights: In the best set; 0 for the others.
        supposed: In the best set with this candidate added.
    """

    weights: Tensor
    supposed: Tensor
    features: Tensor


FEATURES = len(PENALTIES) + 6


def compare(gram: Tensor, points: Tensor) -> Subsets:
    """`gram` (N, M + 1, M + 1) holds the products of M candidates and, last, the spectrum of `points` (N, 1)."""
    count, size = len(gram), gram.shape[1] - 1
    bits = 1 << torch.arange(size, device=gram.device)
    members = (torch.arange(1 << size, device=gram.device) & bits[:, None]) > 0
    solved = _swept(gram)
    energy = gram[:, -1, -1:] + 1e-30
    likelihood = (-points / POINTS_PER_FREEDOM / 2 * (solved[:, -1].clamp(min=0) / energy + EXACT).log()).float()
    allowed = likelihood.masked_fill(((solved[:, :-1] <= 0) & members).any(dim=1), -1e4)
    scores = torch.stack([allowed - penalty * members.sum(dim=0) for penalty in PENALTIES], dim=1)
    sides = [scores.view(count, len(PENALTIES), -1, 2, 1 << place).amax(dim=(2, 4)) for place in range(size)]
    margins = torch.stack([side[..., 1] - side[..., 0] for side in sides], dim=1).clamp(min=-100)

    best = scores[:, CHOSEN].argmax(dim=1, keepdim=True)
    held, joined, left = (best & bits) > 0, best | bits, best & ~bits
    supposed = solved[:, :-1].gather(2, joined[..., None])[..., 0].float()
    gain = (likelihood.gather(1, joined) - likelihood.gather(1, left)).clamp(min=0)
    weights = supposed * held
    share = supposed / (torch.maximum(weights.amax(dim=1, keepdim=True), supposed.abs()) + 1e-9)
    # What the candidate explains that the others cannot, beside all that it would explain alone.
    own = solved[:, -1].gather(1, left) - solved[:, -1].gather(1, joined)
    distinct = own / (supposed**2 * gram.diagonal(dim1=1, dim2=2)[:, :-1] + 1e-30)
    misfit = (solved[:, -1].gather(1, best).clamp(min=0) / energy + 1e-4).log().float().expand_as(share)
    features = [
        *(margins / 4).asinh().unbind(dim=2),
        (gain.sqrt() * supposed.sign()).asinh(),
        (share / 0.02).asinh() / 2,
        (distinct.float().clamp(1e-3, 1)).log() / 2,
        ((own / energy).float().clamp(min=0) + 1e-4).log() / 3 + 1,
        misfit / 2 + 1,
        held.float(),
    ]
    return Subsets(weights, supposed, torch.stack(features, dim=2))


def _swept(gram: Tensor) -> Tensor:
    """(N, M + 1, 2^M): each subset's weights in its members' rows, and its squared error in the last.

    Sweeping one candidate doubles the subsets, so all of them cost little more than writing them down.
    """
    table = gram[..., None]
    for place in range(gram.shape[1] - 1):
        column, rest = table[:, :, :1], table[:, :, 1:]
        row = rest[:, place : place + 1] / (
            column[:, place : place + 1].clamp(min=0) + 1e-9 * gram[:, place, place, None, None, None] + 1e-30
        )
        joined = torch.addcmul(rest, column, row, value=-1)
        joined[:, place] = row[:, 0]
        table = torch.cat([rest, joined], dim=3)
    return table[:, :, 0]
