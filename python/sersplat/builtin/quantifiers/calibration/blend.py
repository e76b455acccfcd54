"""Fitted curves and regressions, added up to one answer for each substance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sersplat.builtin.quantifiers.calibration.forms import approach_of
from sersplat.builtin.quantifiers.calibration.problem import Columns
from sersplat.builtin.quantifiers.calibration.responses import Response
from sersplat.builtin.quantifiers.calibration.ridge import Ridge
from sersplat.builtin.quantifiers.calibration.views import Seen
from sersplat.plugin import Bools, Floats


@dataclass(frozen=True)
class Blend:
    """Fitted forms, each with the targets that it adds to, and the weights (approaches, K) of their answers."""

    members: list[tuple[Response | Ridge, Columns]]
    weights: Floats
    sizes: Floats
    total: float

    @property
    def saturates(self) -> Bools:
        """(K,): whether the curves have lost half their slope by the top standard."""
        curves = [member for member, _ in self.members if isinstance(member, Response)]
        return sum((each.weights * each.bends * each.top for each in curves), 0 * self.sizes) > np.sqrt(2) - 1

    def predict(self, seen: Seen) -> tuple[Floats, Floats]:
        """(N, K) of the whole blend, and of the response curves alone. Neither is clipped at zero."""
        count = len(self.sizes)
        sums = np.zeros((3, len(seen), 2 * count + 1))
        for member, columns in self.members:
            found = member.predict(seen)[0]
            sums[approach_of(member.form)][:, columns] += found[:, columns] if isinstance(member, Response) else found
        pooled = sums.sum(axis=0)
        answers = np.concatenate([sums[..., :count], [shared_out(pooled[:, count:-1], pooled[:, -1:], self.sizes)]])
        blend = np.where(self.weights[:, None] > 0, self.weights[:, None] * answers, 0).sum(axis=0)
        return closed(blend, self.total), closed(answers[0], self.total)


def shared_out(shares: Floats, total: Floats, sizes: Floats) -> Floats:
    return shares / shares.clip(0).sum(axis=1, keepdims=True).clip(0.1) * total.clip(0) * sizes


def closed(amounts: Floats, total: float) -> Floats:
    if not total:
        return amounts
    return amounts * total / np.nansum(amounts.clip(0), axis=1, keepdims=True).clip(0.01 * total)
