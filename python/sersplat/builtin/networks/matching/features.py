"""What the network is told of each spectrum: a few candidates, how each fits, and how each of its key bands does."""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sersplat.builtin.networks.matching import subsets
from sersplat.builtin.networks.matching.catalogue import KEY_BANDS, Catalogue
from sersplat.builtin.networks.matching.fits import FREE, Fitter, mean, noise_of, power, smoothed, variance, with_best

CANDIDATES, HITS = 10, 2  # so many of the candidates are the best matches taken singly
NARROW = 8  # σ of a second high-pass, which also removes uneven backgrounds, at the cost of broad bands
REACH, OFFSET_COST = 12, 0.025  # of the search for the axis's offset
BAND_VARIANCE = 0.1  # of single bands' heights, in the fit that lets them vary
WINDOW = 5  # either side of a band

FIT_FEATURES, BAND_FEATURES = 4 * subsets.FEATURES + 11, 9
FOUND = 4  # the place among a band's features of asinh(found / expected)


class Features(NamedTuple):
    """`candidates` (N, M) are places in the catalogue. `fits` is (N, M, F) and `bands` (N, M, KEY_BANDS, B)."""

    candidates: Tensor
    fits: Tensor
    bands: Tensor


class Describer(nn.Module):
    """Band-passed spectra of unit norm, and 1 where they were measured, to `Features`. It learns nothing."""

    cover: Tensor
    priors: Tensor
    bands: Tensor
    compressed: Tensor

    def __init__(self, catalogue: Catalogue) -> None:
        super().__init__()
        references, cover, *variation, priors = map(torch.tensor, catalogue)
        self.wide = Fitter(references, *variation)
        self.narrow = Fitter(_narrowed(references) * cover, *map(_narrowed, variation))
        references = self.narrow.references
        tops = references == functional.max_pool1d(references, 5, 1, 2)
        listed = torch.cat([references, self.narrow.blank[:1]])
        arrays = {
            "cover": cover,
            "priors": priors,
            "bands": (references * tops).argsort(dim=1, descending=True, stable=True)[:, :KEY_BANDS],
            "compressed": _compressed(listed, noise_of(listed, (listed != 0).float())),
        }
        for name, values in arrays.items():
            self.register_buffer(name, values, persistent=False)

    def forward(self, broad: Tensor, known: Tensor, hints: Tensor) -> Features:
        """`hints` (N, K, H) are passed on for the candidates."""
        wide, narrow = self.wide, self.narrow
        broad, spectra, known, offset, likeness = self._aligned(broad, known)
        candidates, rough = wide.pursue(broad, known, min(CANDIDATES, len(self.cover)))
        if len(self.cover) > CANDIDATES:  # again, now that the misfit round strong bands can be weighed down
            candidates = wide.pursue(broad, known / variance(rough, known), CANDIDATES - HITS)[0]
            for _ in range(HITS):
                candidates = with_best(candidates, likeness)

        # Four fits: all points alike; less weight where the fit is poor, at each width; and free band heights.
        blank = FREE * wide.blank[0].expand(len(broad), 1, -1)
        first, rough = wide.fit(candidates, blank, broad, known / mean(rough**2, known))
        leeway = wide.leeway(candidates, first.weights, broad)
        plain, residual = wide.fit(candidates, leeway, broad, known / mean(rough**2, known))
        robust = wide.fit(candidates, leeway, broad, known / variance(residual, known))[0]
        leeway = narrow.leeway(candidates, robust.weights, spectra)
        sharp, residual = narrow.fit(candidates, leeway, spectra, known / variance(_narrowed(residual), known))
        references = narrow.references[candidates]
        total = (sharp.weights[:, None] @ references)[:, 0]
        leeway = torch.cat([leeway[:, :3], FREE * narrow.shared.expand_as(blank)], dim=1)
        spread = variance(residual, known) + BAND_VARIANCE * power(total)
        loose, unmended = narrow.fit(candidates, leeway, spectra, known / spread)

        noise, hit = noise_of(residual, known), likeness.gather(1, candidates)
        partial = residual[:, None] + sharp.weights[..., None] * references
        own = functional.normalize(self.compressed[candidates] * known[:, None], dim=2)
        figures = [
            3 * (_compressed(partial, noise[..., None]) * own).sum(dim=2),
            3 * hit,
            5 * (hit - hit.amax(dim=1, keepdim=True)),
            (references**2 * known[:, None]).sum(dim=2),
            offset.abs().float().log1p(),
            (noise * math.sqrt(known.shape[1])).log() / 2 + 1,
            (mean(residual**2, known).sqrt() / noise).log(),
            2 * (spectra @ narrow.blank[0])[:, None],
            torch.full_like(noise, math.log(len(self.cover)) / 3),
            self.priors[candidates] + math.log(len(self.cover)),
            (sharp.weights > 0).sum(dim=1, keepdim=True) / 3,
        ]
        fits = [fit.features for fit in (plain, robust, sharp, loose)]
        fits.append(torch.stack([figure.expand_as(hit) for figure in figures], dim=2))
        fits.append(hints.gather(1, candidates[..., None].expand(-1, -1, hints.shape[2])))
        # The replicates' patterns could stand in for a band that is missing, so the bands are judged without them.
        curves = (
            references,
            unmended[:, None] + loose.weights[..., None] * references,
            spectra[:, None],
            known[:, None],
        )
        return Features(candidates, torch.cat(fits, dim=2), self._bands(candidates, curves, loose.supposed, noise))

    def _aligned(self, broad: Tensor, known: Tensor) -> tuple[Tensor, ...]:
        """At the offset where three references explain most: both widths, `known`, that offset, and cosines (N, K)."""
        spectra, listed = functional.normalize(_narrowed(broad) * known), self.compressed
        curves = (broad, spectra, known, _compressed(spectra, noise_of(spectra, known)))
        moved = [functional.pad(each, (REACH, REACH)).unfold(1, broad.shape[1], 1) for each in curves]
        products = moved[-1] @ listed.T
        left, explained, gram = products, 0 * products[..., :1], listed @ listed.T
        for _ in range(3):
            top, place = left.max(dim=2, keepdim=True)
            left, explained = left - top.relu() * gram[place[..., 0]], explained + top.relu() ** 2
        offsets = torch.arange(-REACH, REACH + 1, device=broad.device)
        best = (explained[..., 0] * (-OFFSET_COST * offsets.abs()).exp()).argmax(dim=1)
        rows = torch.arange(len(broad), device=broad.device)
        broad, spectra, known, compressed, products = (each[rows, best] for each in (*moved, products))
        # Over the range that both cover, but a sliver of either proves little.
        sizes = (compressed**2 @ self.cover.T).clamp(min=0.5) * (known @ listed[:-1].T ** 2).clamp(min=0.5)
        return broad, spectra, known, offsets[best, None], products[:, :-1] / sizes.sqrt()

    def _bands(self, candidates: Tensor, curves: tuple[Tensor, ...], weights: Tensor, noise: Tensor) -> Tensor:
        """Each key band in the reference, in what the other substances leave, and in the whole spectrum."""
        window = torch.arange(-WINDOW, WINDOW + 1, device=weights.device)
        places = (self.bands[candidates][..., None] + window).clamp(0, self.cover.shape[1] - 1)
        reference, left, whole, known = (
            each.expand_as(curves[0]).gather(2, places.flatten(2)).view(places.shape) for each in curves
        )
        size, noise, weights = reference.norm(dim=3) + 1e-6, noise[..., None], weights.abs()[..., None]
        found, expected = (left * reference).sum(dim=3) / size, weights * size + noise
        features = [
            (size / size[..., :1]).clamp(1e-2, 2).log(),
            known.mean(dim=3),
            (found / noise / 2).asinh() / 2,
            (expected / noise).log() / 2,
            (found / expected).asinh(),
            2 * found / (left.norm(dim=3) + noise),
            (left[..., 2:-2].amax(dim=3) / (weights * reference[..., WINDOW].abs() + noise)).asinh(),
            ((whole - left).norm(dim=3) / expected).asinh() / 2,
            2 * (whole * reference).sum(dim=3) / size / (whole.norm(dim=3) + noise),
        ]
        return torch.stack(features, dim=3)


def _narrowed(values: Tensor) -> Tensor:
    return values - smoothed(values, NARROW)


def _compressed(values: Tensor, noise: Tensor) -> Tensor:
    """At unit norm, with what stands above the noise evened out: places carry between instruments, heights do not."""
    return functional.normalize(values * (values**2 + 4 * noise**2).rsqrt().sqrt(), dim=-1)
