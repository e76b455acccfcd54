"""From replicates to what the fit needs of each substance: its shape, and how that varies."""

from __future__ import annotations

import numpy as np

from sersplat._core.unmix import STEP, References
from sersplat.builtin.models.unmix.grid import Grid
from sersplat.plugin import Bools, Floats, Library

MOST_MODES = 3
REPLICATES_A_MODE = 10
NOISE_MODE = 1.5  # times the largest mode that noise alone would give
MODE_FILTERING = 4  # a mode is used at several times its size, and so is what noise the filter leaves in it
IN_RANGE = 0.1  # of a reference's size; with less of it in range, it is not looked for
TINY = 1e-30


class Prepared:
    """A library on one grid. Tables have a row for each substance, and a last one for the blank.

    Attributes:
        sizes: The norm of each mean spectrum's bands; 0 where it has none in this range.
        profiles: The mean spectra, less the blank that they hold, over `sizes`.
        strengths: Each reference spectrum as a multiple of its substance's mean.
    """

    def __init__(self, library: Library, grid: Grid, whole_sizes: Floats | None = None) -> None:
        """`whole_sizes` are the `sizes` on the library's whole range."""
        self.grid = grid
        spectra, known = grid.observe(library.parts)
        coefficients = grid.forward(spectra)
        rows = library.labels % (len(library.substances) + 1)
        counts = np.bincount(rows, minlength=len(library.substances) + 1)
        members = np.split(np.argsort(rows, kind="stable"), np.cumsum(counts)[:-1])

        def total(values: Floats | Bools) -> Floats:
            return np.array([values[own].sum(axis=0) for own in members], dtype=np.float64)

        profiles, coverage = total(spectra) / np.maximum(counts, 1)[:, None], total(known)
        # Where no replicate reaches, the line drawn across the gap stands in.
        shapes = np.where(coverage > 0, total(coefficients * known) / np.maximum(coverage, 1), grid.forward(profiles))
        whole = self._norms(shapes)
        shapes, profiles = (values / np.where(whole, whole, 1)[:, None] for values in (shapes, profiles))
        if whole[-1]:
            held = self._blank_held(shapes[:-1], shapes[-1], coverage[:-1] > 0)[:, None]
            shapes[:-1] -= held * shapes[-1] * (coverage[:-1] > 0)
            profiles[:-1] -= held * profiles[-1]

        self.strengths = np.ones(len(rows))
        spreads = np.zeros_like(shapes)
        modes: list[Floats] = [np.empty((0, shapes.shape[1]))] * len(shapes)
        noise = np.median(np.square(shapes[:, grid.levels[0]]), axis=1, keepdims=True) / 0.455 + spreads
        for row in np.flatnonzero((counts > 1) & (whole > 0)).tolist():
            own, basis = members[row], shapes[sorted({row, len(shapes) - 1})]
            self.strengths[own], deviations = self._deviations(coefficients[own] / whole[row], known[own], basis)
            modes[row], spreads[row] = self._modes(deviations)
            if len(own) > 2:
                noise[row] = grid.smooth(spreads[row], 4) / len(own)
                modes[row] = self._denoised(modes[row], MODE_FILTERING * noise[row])
        shapes = self._denoised(shapes, noise)
        profiles += grid.inverse(shapes - grid.forward(profiles))
        # Anything may lie where a reference was not measured.
        spreads += 4 * np.square(shapes).max(axis=1, keepdims=True) * ((coverage == 0) & (counts > 0)[:, None])

        left = self._norms(shapes)
        self.sizes = whole * left
        self.sizes[(left < 1e-3) | (whole_sizes is not None and self.sizes < IN_RANGE * whole_sizes)] = 0
        scale = ((self.sizes > 0) / (left + TINY))[:, None]
        self.profiles = profiles * scale
        slopes = np.gradient(self.profiles, STEP, axis=1)
        tables = (
            self.profiles,
            shapes * scale,
            grid.forward(slopes),
            grid.forward(np.gradient(slopes, STEP, axis=1)),
            spreads * scale**2,
            np.concatenate([own * factor for own, factor in zip(modes, scale, strict=True)]),
        )
        starts = np.cumsum([0, *map(len, modes)]).tolist()
        self.core = References(grid.layout, [np.ascontiguousarray(table, np.float32) for table in tables], starts)

    def _norms(self, coefficients: Floats) -> Floats:
        return np.linalg.norm(coefficients[:, self.grid.bands], axis=1)

    def _denoised(self, rows: Floats, noise: Floats) -> Floats:
        """Wiener's filter: noise in a reference would pull its weight down, and push its neighbours' up."""
        return rows * np.clip(1 - noise / (self.grid.smooth(self.grid.smooth(rows**2, 1), 1) + TINY), 0, 1)

    def _blank_held(self, shapes: Floats, blank: Floats, known: Bools) -> Floats:
        """How much of the blank each reference holds, judged where it has no bands of its own."""
        bands = self.grid.bands
        weights = known.astype(float)
        for _ in range(6):
            weighted = (weights * blank)[:, bands]
            held = ((weighted * shapes[:, bands]).sum(axis=1) / (weighted @ blank[bands] + TINY)).clip(0)
            misfit = self.grid.smooth(np.square(shapes - held[:, None] * blank), 1)
            weights = known / (misfit + 0.01 * misfit[:, bands].mean(axis=1, keepdims=True) + TINY)
        return held

    def _deviations(self, replicates: Floats, known: Bools, basis: Floats) -> tuple[Floats, Floats]:
        """Each replicate's weight of the first row of `basis`, and what the basis leaves of it."""
        bands = self.grid.bands
        seen = basis[None, :, bands] * known[:, None, bands]
        gram = seen @ basis[:, bands].T + 1e-12 * np.eye(len(basis))
        weights = np.linalg.solve(gram, seen @ replicates[:, bands, None])[..., 0]
        scale = np.sqrt(np.mean(weights[:, 0] ** 2) * (len(replicates) - 1)) + TINY
        return weights[:, 0], (replicates - weights @ basis) * known / scale

    def _modes(self, deviations: Floats) -> tuple[Floats, Floats]:
        """The principal components that stand out from noise, and the variance that they leave."""
        scatter = np.sqrt(self.grid.smooth(np.square(deviations).sum(axis=0), 4)) + 1e-9
        # The scores are those of the smaller Gram matrix, which is cheaper than an SVD.
        white = deviations / scatter
        wide = len(white) <= white.shape[1]
        powers, vectors = np.linalg.eigh(white @ white.T if wide else white.T @ white)
        # Marchenko and Pastur's upper edge.
        edge = (1 + np.sqrt(np.count_nonzero(scatter > 1e-9) / (len(deviations) - 1))) ** 2
        kept = np.flatnonzero(powers > NOISE_MODE * edge)[::-1][: min(MOST_MODES, len(deviations) // REPLICATES_A_MODE)]
        scores = vectors[:, kept] if wide else white @ vectors[:, kept] / np.sqrt(powers[kept])
        modes = scores.T @ deviations
        return modes, self.grid.smooth(np.square(deviations - scores @ modes).sum(axis=0), 1)
