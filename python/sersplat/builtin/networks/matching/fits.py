"""Fitting a few candidates to each spectrum, at one width of band-pass."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from sersplat.builtin.networks.matching.subsets import POINTS_PER_FREEDOM, Subsets, compare

VARYING = 4  # strongest candidates, whose replicates' patterns are fitted too
MISFIT_WIDTH = 3.5
FREE = 10  # a prior standard deviation that holds nothing back
TINY = 1e-12


class Fitter(nn.Module):
    """The arrays are those of a `Catalogue`, at any scale. Spectra are (N, L), and `known` is 1 where measured."""

    references: Tensor
    patterns: Tensor
    blank: Tensor
    shared: Tensor

    def __init__(self, references: Tensor, patterns: Tensor, blank: Tensor) -> None:
        super().__init__()
        sizes = references.norm(dim=1, keepdim=True) + TINY
        arrays = {"references": references / sizes, "patterns": patterns / sizes[..., None]}
        arrays["blank"] = blank / (blank[0].norm() + TINY)
        # Without a blank, what most references share may be a substrate's.
        arrays["shared"] = arrays["references"].quantile(0.5, dim=0) * (len(references) > 3 and not blank.any())
        for name, values in arrays.items():
            self.register_buffer(name, values, persistent=False)

    def pursue(self, spectra: Tensor, weights: Tensor, size: int) -> tuple[Tensor, Tensor]:
        """`size` candidates by orthogonal least squares after the blank, and the residual that they leave."""
        references, root = self.references, weights.sqrt()
        left, norms = spectra * root, weights @ references.T**2
        floor, basis = 1e-4 * norms + TINY, spectra.new_zeros(len(spectra), size + 1, spectra.shape[1])
        chosen, column = basis.new_zeros(len(spectra), 0, dtype=torch.long), self.blank[0]
        for step in range(size + 1):
            column, done = column * root, basis[:, :step]
            column = functional.normalize(column - (column[:, None] @ done.mT @ done)[:, 0], eps=1e-6)
            basis[:, step], left = column, left - (left * column).sum(dim=1, keepdim=True) * column
            if step < size:
                norms = norms - ((column * root) @ references.T) ** 2
                merit = (left * root) @ references.T / torch.maximum(norms, floor).sqrt()
                chosen = with_best(chosen, merit)
                column = references[chosen[:, -1]]
        return chosen, left / (root + TINY)

    def leeway(self, candidates: Tensor, weights: Tensor, spectra: Tensor) -> Tensor:
        """(N, R, L) what may be added at no substance's cost, each row at its prior standard deviation.

        First come the blank, a shift and a change of width; then a stretch, a tilt, and the replicates' patterns.
        """
        blank = (spectra @ self.blank[0])[:, None]
        fitted = (weights[:, None] @ self.references[candidates])[:, 0] + blank * self.blank[0]
        strongest, places = weights.topk(min(VARYING, weights.shape[1]), dim=1)
        patterns = self.patterns[candidates.gather(1, places)] * strongest[..., None, None]
        padded, along = functional.pad(fitted, (1, 1)), torch.linspace(-1, 1, fitted.shape[1], device=fitted.device)
        slope, curvature = (padded[:, 2:] - padded[:, :-2]) / 2, padded.diff(n=2, dim=1)
        axis = [FREE * self.blank[0].expand_as(slope), slope, curvature, slope * along / 2, fitted * along / 5]
        return torch.cat([torch.stack(axis, dim=1), self.blank[1:] * blank[..., None], patterns.flatten(1, 2)], dim=1)

    def fit(self, candidates: Tensor, leeway: Tensor, spectra: Tensor, weights: Tensor) -> tuple[Subsets, Tensor]:
        """Weighted least squares with the leeway as a Gaussian prior, and the best set's residual."""
        size, columns = leeway.shape[1], torch.cat([leeway, self.references[candidates], spectra[:, None]], dim=1)
        gram = ((columns * (weights / POINTS_PER_FREEDOM)[:, None]) @ columns.mT).double()
        # The relative part covers the rounding of the products, which a noise-free spectrum's weights magnify.
        gram.diagonal(dim1=1, dim2=2).mul_(1 + 1e-5)[:, :size].add_(1)
        taken = torch.linalg.solve_ex(gram[:, :size, :size], gram[:, :size, size:])[0]
        found = compare(gram[:, size:, size:] - gram[:, size:, :size] @ taken, (weights > 0).sum(dim=1, keepdim=True))
        signed = functional.pad(-found.weights, (0, 1), value=1)
        signed = torch.cat([-(taken.float() @ signed[..., None])[..., 0], signed], dim=1)
        return found, (signed[:, None] @ columns)[:, 0] * (weights > 0)


def with_best(chosen: Tensor, merit: Tensor) -> Tensor:
    """`chosen` (N, M), and beside it the best of the rest by `merit` (N, K)."""
    return torch.cat([chosen, merit.scatter(1, chosen, -math.inf).argmax(dim=1, keepdim=True)], dim=1)


def mean(values: Tensor, known: Tensor) -> Tensor:
    return (values * known).sum(dim=1, keepdim=True) / (known.sum(dim=1, keepdim=True) + 1) + 1e-9


def noise_of(values: Tensor, known: Tensor) -> Tensor:
    """(N, 1) the typical size of values, by a geometric mean, which bands and outliers move little."""
    return 1.9 * mean((values.abs() + 1e-5).log(), known).exp()


def smoothed(values: Tensor, width: float) -> Tensor:
    """Along the last axis, by a Gaussian of σ `width`."""
    points = values.shape[-1]
    size = 256 * math.ceil((points + 4 * width) / 256)
    passed = (-2 * (math.pi * width / size * torch.arange(size // 2 + 1, device=values.device)) ** 2).exp()
    return torch.fft.irfft(torch.fft.rfft(values, size) * passed, size)[..., :points]


def power(values: Tensor) -> Tensor:
    return smoothed(values**2, MISFIT_WIDTH).relu()


def variance(residual: Tensor, known: Tensor) -> Tensor:
    """Larger where the fit is poor, so that the error round a strong band hides no weak one."""
    return (power(residual) + noise_of(residual, known) ** 2) / 2
