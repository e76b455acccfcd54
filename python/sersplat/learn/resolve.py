"""A run as a mixture of references and components, and the step that improves the components."""

from itertools import compress

import numpy as np

from sersplat import kernels
from sersplat.data.result import SURE
from sersplat.data.spectra import Bools, Floats
from sersplat.learn.bands import norms, unit
from sersplat.learn.facets import faces
from sersplat.learn.fit import MISFIT_ROWS, RIDGE, Fit
from sersplat.learn.novelty import WHITE, Novelty, changes, novelty
from sersplat.learn.shortlist import SHORT_LIBRARY, shortlist

LEAST_HOLDERS = 3
FAINTEST = 0.12
"""The share of a spectrum that a component's own bands must reach in its holders."""
OWN_BANDS = 0.45
"""A component with this share of its spectrum where nothing known has bands is new, however ill the rest fits."""
MOST_COMPONENTS = 24
MATCHED = 0.8
STIFFNESS = 0.05
"""How firmly a reference is held to the library's spectrum, against the run's own evidence of it."""


class Resolution:
    """Rows are band-passed and at most 1 long; references and components are 1 long.

    Attributes:
        used: The places of the references that the run seems to hold.
        found: (F, M), the components beyond them.
        inseparable: For each of those, once peeled, the rows of `basis` that it never occurs without.
    """

    def __init__(self, rows: Floats, references: Floats, modes: list[Floats], step: float) -> None:
        self.rows, self.references, self.modes, self.step = rows, references, modes, step
        self.found: Floats = np.empty((0, rows.shape[1]))
        self.used, self.misfit = shortlist(rows, references, self.found), 0.0
        self.inseparable: list[list[int]] = []
        self._fit = Fit(rows, self.basis)

    @property
    def basis(self) -> Floats:
        return np.vstack([self.references[self.used], self.found])

    def fit(self) -> Fit:
        if self._fit.misfit != self.misfit or not np.array_equal(self._fit.basis, self.basis):
            self._fit = Fit(self.rows, self.basis, self.misfit)
        return self._fit

    def adopt(self, found: Floats) -> None:
        """Take these for the components, with the references that are needed beside them."""
        self.found, self.used = found, shortlist(self.rows, self.references, found)
        self.settle(2)

    def novelty(self, spectrum: Floats, found: Floats, among: Bools | None = None) -> Novelty:
        """Against the components given, and all the references or some."""
        if among is None:
            return novelty(spectrum, np.vstack([self.references, found]), self.modes, self.step)
        return novelty(spectrum, np.vstack([self.references[among], found]), [*compress(self.modes, among)], self.step)

    def shown(self, fit: Fit) -> Bools:
        """The references that are a large part of some samples, and so have shown how they look in this run."""
        shown = np.zeros(len(self.references), bool)
        shown[self.used] = (fit.held[:, : len(self.used)] > 0.3).sum(axis=0) >= LEAST_HOLDERS
        return shown

    def expected(self, fit: Fit) -> Bools:
        """A short library lists what is likely to be there. Among many references, a few together mimic anything."""
        matched = (self.references @ self.found.T).max(axis=1, initial=0) > MATCHED
        return self.shown(fit) | matched | (len(self.references) <= SHORT_LIBRARY)

    def called(self, probability: Floats) -> Bools:
        """(F, references): those that a model finds in each component; for sure, unless they are expected."""
        probability = np.pad(probability, [(0, 0), (0, len(self.references) - probability.shape[1])])
        return probability >= np.where(self.expected(self.fit()), 0.5, SURE)

    def firm_misfit(self, basis: Floats) -> float:
        """The ordinary misfit that stays when the spectra may shift, widen and tilt, as `novelty` lets them."""
        freedoms = changes(basis, self.step).reshape(-1, basis.shape[1]) * np.sqrt(RIDGE) / WHITE
        return Fit(self.rows[:MISFIT_ROWS], np.vstack([basis, freedoms])).ordinary_misfit

    def weights(self) -> Floats:
        """Not negative, and zero where they may be noise."""
        fit = self.fit()
        return kernels.nnls(self.basis, self.rows, fit.weights > 2 * fit.errors)[0]

    def regressed(self, values: Floats, weights: Floats, prior: Floats, trust: Floats | float = 1.0) -> Floats:
        """The components' spectra that fit `values`, a row for each sample, with these weights.

        The references may move a little from their `prior`, so that their own errors do not end in a component
        that often comes with them. A sample counts for less as other things fill it, and as it fits worse than is
        ordinary. To favour those that fit best would settle on one form of a substance that varies.
        """
        first, misfit = len(self.used), self.fit().left ** 2
        stiffness, mixes = np.where(np.arange(len(prior)) < first, STIFFNESS, 1e-6), []
        for place in range(first, len(prior)):
            others = norms(weights) ** 2 - weights[:, place] ** 2
            trusted = (
                trust * weights.T / (misfit + np.median(misfit) / 4 + (1 + others) * (2 * self.misfit) ** 2 + 1e-6)
            )
            gram = trusted @ weights
            pull = gram.diagonal() * stiffness + 1e-9
            dual = np.linalg.solve(gram + np.diag(pull), np.eye(len(prior))[place])
            mixes.append(np.r_[dual @ trusted, dual * pull])
        of_samples, of_prior = np.hsplit(np.array(mixes), [len(values)])
        return of_samples.astype(values.dtype) @ values + of_prior @ prior

    def settle(self, rounds: int) -> None:
        """Move the components to the corners of the run, and average each over the samples that hold it."""
        first, self.misfit = len(self.used), self.fit().ordinary_misfit
        for _ in range(rounds if len(self.found) else 0):
            fit, basis = self.fit(), self.basis
            weights = fit.weights.copy()
            # The references' faces do not depend on each other, so they are found together.
            for places in (np.arange(first), *np.arange(first, len(basis))[:, None]):
                free = first + np.flatnonzero(~np.isin(np.arange(first, len(basis)), places))
                others = np.where(weights[:, free] > 2 * fit.errors[:, free], weights[:, free], 0.0)
                if len(places) and (holders := others.any(axis=1)).any():
                    slopes = faces(weights.T[places][:, holders], others[holders], fit.errors.T[places][:, holders])
                    weights[:, places] -= weights[:, free] @ slopes.T
                    basis[free] += slopes.T @ basis[places]
            weights = kernels.nnls(basis, self.rows, weights > 2 * fit.errors)[0]
            self.found = unit(self.regressed(self.rows, weights, basis))
