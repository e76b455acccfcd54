"""From replicates to what the search and the fit need of each substance: its shape, and how that varies."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from sersplat._core.unmix import References
from sersplat.data.library import Library
from sersplat.data.spectra import Bools, Floats
from sersplat.references.grid import TINY, Grid, Profiles

MOST_MODES = 3
REPLICATES_A_MODE = 8
NOISE_MODE = 3.0
"""Times the largest mode that noise alone would give, were the pyramid's coefficients independent."""
CHUNK = 4096


class Prepared:
    """A library on one grid. A row is one form of a substance; the forms of the blank come last.

    Attributes:
        substance: Each row's place in `library.substances`, or -1.
        form: Its number within that substance; 0 for the main one.
        profiles: The mean spectra less the blank that they hold, over `sizes`, which are the norms of their bands.
    """

    def __init__(self, library: Library, grid: Grid) -> None:
        self.library, self.grid, count = library, grid, len(library.substances)
        forms = np.nan_to_num(library.metadata.get("form", np.zeros(len(library.labels)))).astype(np.intp)
        most = forms.max() + 1
        keys, rows = np.unique(library.labels % (count + 1) * most + forms, return_inverse=True)
        self.substance, self.form = np.where(keys // most == count, -1, keys // most), keys % most
        each = grid.profiles(library.parts)
        order, counts = np.argsort(rows, kind="stable"), np.bincount(rows)
        firsts = order[np.cumsum(counts) - counts]
        lone = len(rows) == len(keys) and np.array_equal(firsts, np.arange(len(rows)))
        self.profiles = each.values if lone else each.values[firsts]
        self.sizes, self.spans = each.scales[firsts], each.spans[firsts]
        members = {
            row: self._averaged(each, np.flatnonzero(rows == row), row) for row in np.flatnonzero(counts > 1).tolist()
        }
        used = np.isin(each.gaps[:, 0], [*firsts[counts == 1], *(i for own in members.values() for i in own)])
        self.gaps = np.column_stack([rows[each.gaps[used, 0]], each.gaps[used, 1:]])
        noise = np.zeros((len(keys), len(grid.levels)), np.float32)
        blanks = np.flatnonzero(self.substance < 0)
        for some in (blanks, *np.array_split(np.flatnonzero(self.substance >= 0), 1 + len(keys) // CHUNK)):
            noise[some] = self._normalised(some, blanks[: 0 if some is blanks else None])
        variation = {}
        for row, own in members.items():
            if self.sizes[row] and len(own) > 1:
                modes, spread = self._variation(each, own, sorted({row, *blanks}, key=lambda other: other != row))
                variation[row] = len(own), modes.astype(np.float32), spread.astype(np.float32)
        groups = self.substance[self.substance >= 0]
        self.core = References(
            grid.core,
            self.profiles,
            [*map(tuple, self.spans.tolist())],
            [*map(tuple, self.gaps.tolist())],
            noise,
            self.sizes.tolist(),
            groups.tolist(),
            variation,
        )

    def _averaged(self, each: Profiles, own: NDArray[np.intp], row: int) -> NDArray[np.intp]:
        """Put the replicates' mean in the row, and return those in it: not the damaged, unless most are."""
        widths = np.diff(each.spans[own])[:, 0]
        whole = ~np.isin(own, each.gaps[:, 0]) & (widths >= 0.95 * np.median(widths))
        own = own[whole] if 2 * whole.sum() >= len(own) else own
        self.sizes[row] = each.scales[own].max()
        self.profiles[row] = (each.scales[own] / (self.sizes[row] + TINY) / len(own)) @ each.values[own]
        start, end = each.spans[own, 0].max(), each.spans[own, 1].min()
        self.spans[row] = start, max(start, end)
        return own

    def _known(self, rows: NDArray[np.intp]) -> Bools:
        gaps = self.gaps[np.isin(self.gaps[:, 0], rows)]
        gaps = np.column_stack([np.searchsorted(rows, gaps[:, 0]), gaps[:, 1:]])
        return self.grid.known(Profiles(self.profiles[:0], self.sizes[:0], self.sizes[:0], self.spans[rows], gaps))

    def _normalised(self, rows: NDArray[np.intp], blanks: NDArray[np.intp]) -> Floats:
        """Take the blanks out of these rows, give their bands a norm of 1, and return their noise."""
        grid, known = self.grid, self._known(rows)
        profiles = self.profiles[rows]
        shapes = grid.forward(profiles) * known
        whole = np.linalg.norm(shapes[:, grid.bands], axis=1)
        for blank in blanks[:, None]:
            background = grid.forward(self.profiles[blank]) * self._known(blank) * known
            held = self._held(shapes, background)[:, None]
            shapes, profiles = shapes - held * background, profiles - held * self.profiles[blank]
        left = np.linalg.norm(shapes[:, grid.bands], axis=1)
        left[(left < 1e-3 * whole) | (left < 1e-5)] = 0
        scale = (left > 0) / (left + TINY)
        self.profiles[rows], self.sizes[rows] = profiles * scale[:, None], self.sizes[rows] * left
        return grid.noise(shapes, known) * scale[:, None] ** 2

    def _held(self, shapes: Floats, blank: Floats) -> Floats:
        """How much of the blank each reference holds, judged where it has no bands of its own."""
        # A solvent's bands are broad, so the coarse levels count too.
        bands, weights = slice(self.grid.bands.start, self.grid.levels[-2].stop), np.ones_like(shapes)
        for _ in range(6):
            weighted = (weights * blank)[:, bands]
            held = (np.vecdot(weighted, shapes[:, bands]) / (np.vecdot(weighted, blank[:, bands]) + TINY)).clip(0)
            misfit = self.grid.smooth(np.square(shapes - held[:, None] * blank), 1)
            weights = 1 / (misfit + 0.01 * misfit[:, bands].mean(axis=1, keepdims=True) + 1e-20)
        return held

    def _variation(self, each: Profiles, own: NDArray[np.intp], basis_rows: list[int]) -> tuple[Floats, Floats]:
        """The replicates' principal components that stand out from noise, and the variance that those leave."""
        grid, known = self.grid, self._known(np.array(basis_rows[:1]))
        basis = (grid.forward(self.profiles[basis_rows]) * known).astype(np.float64)
        replicates = grid.forward(each.values[own]) * known * (each.scales[own] / self.sizes[basis_rows[0]])[:, None]
        weights = np.linalg.lstsq(basis[:, grid.bands].T, replicates[:, grid.bands].T)[0].T
        deviations = (replicates - weights @ basis) / (np.sqrt(np.mean(weights[:, 0] ** 2) * (len(own) - 1)) + TINY)
        scatter = np.sqrt(grid.smooth(np.square(deviations).sum(axis=0), 4)) + 1e-9
        # The scores are those of the smaller Gram matrix, which is cheaper than an SVD.
        white = deviations / scatter
        wide = len(white) <= white.shape[1]
        powers, vectors = np.linalg.eigh(white @ white.T if wide else white.T @ white)
        # Marchenko and Pastur's upper edge.
        edge = (1 + np.sqrt(np.count_nonzero(known) / (len(own) - 1))) ** 2
        kept = np.flatnonzero(powers > NOISE_MODE * edge)[::-1][: min(MOST_MODES, len(own) // REPLICATES_A_MODE)]
        scores = vectors[:, kept] if wide else white @ vectors[:, kept] / np.sqrt(powers[kept])
        modes = scores.T @ deviations
        left = grid.smooth(np.square(deviations - scores @ modes).sum(axis=0), 1)
        # Most of it is the replicates' own noise, of which only the mean's part reaches a sample's fit.
        noise = np.zeros_like(left)
        for level in grid.levels:
            noise[level] = np.median(left[level][known[0, level]]) if known[0, level].any() else 0
        power = grid.smooth(np.square(modes), 2)
        return modes * (1 - noise / (power + TINY)).clip(0), (left - noise).clip(0) + left / len(own)
