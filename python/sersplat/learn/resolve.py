"""The components that a run needs beside the references, found one at a time in what the others leave."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from sersplat import kernels
from sersplat.data.spectra import Bools, Floats
from sersplat.learn.bands import Places, norms, unit
from sersplat.learn.facets import face, lacking
from sersplat.learn.novelty import WHITE, Novelty, changes, novelty
from sersplat.learn.peeling import EXACT, contained

LEAST_HOLDERS = 3
FAINTEST = 0.12
"""The share of a spectrum that a component's own bands must reach in its holders."""
OWN_BANDS = 0.45
"""A component with this share of its spectrum where nothing known has bands is new, however ill the rest fits."""
LOOK_ALIKE, CLEAR = 0.3, 1.7
"""Any other must differ from what is known by this share, and leaving it out must raise the misfit so many times."""
MOST_COMPONENTS = 24
MOST_REFERENCES = 48
SHORT_LIBRARY = 12
MATCHED = 0.8
MISFIT_DIRECTIONS, MISFIT_ROWS = 16, 300
RIDGE = 1e-6
SEEDS = 120
PATIENCE = 4
"""So many recurring residuals in a row may be mere changes of what is known, before the search ends."""
STIFFNESS = 0.05
"""How firmly a reference is held to the library's spectrum, against the run's own evidence of it."""


@dataclass(frozen=True)
class Fit:
    """Least squares of the run's rows. `weights` may be negative; `errors` are theirs."""

    weights: Floats
    errors: Floats
    residuals: Floats

    @classmethod
    def of(cls, rows: Floats, basis: Floats, misfit: float = 0) -> "Fit":
        dual = np.linalg.solve(basis @ basis.T + RIDGE * np.eye(len(basis)), basis)
        weights = rows @ dual.T
        residuals = rows - weights @ basis
        # Noise spreads over a third as many directions as there are points, and misfit over few.
        left = norms(residuals)
        scatter = np.sqrt(left**2 * 3 / rows.shape[1] + np.minimum(left, misfit) ** 2 / MISFIT_DIRECTIONS)
        return cls(weights, np.outer(scatter, norms(dual)) + 1e-4, residuals)

    @property
    def held(self) -> Floats:
        """The weights, and zero where they may be noise."""
        return np.where(self.weights > 2 * self.errors, self.weights, 0.0)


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
        self.used, self.misfit = np.empty(0, int), 0.0
        self.inseparable: list[list[int]] = []
        self._choose_references()

    @property
    def basis(self) -> Floats:
        return np.vstack([self.references[self.used], self.found])

    def fit(self) -> Fit:
        return Fit.of(self.rows, self.basis, self.misfit)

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

    def grow(self, count: int | None = None) -> None:
        """Add components while something recurs that is new, or until there are `count`."""
        ignored: list[Floats] = []
        residuals, refused = self.fit().residuals, 0
        while len(self.found) < (count or MOST_COMPONENTS) and refused < PATIENCE:
            direction, holders = _recurring(residuals, forced=bool(count))
            if not holders.any():
                return
            purest = unit(self.rows[holders].mean(axis=0))
            if count or self.novelty(purest, self.found).shape > FAINTEST:
                self.found, refused = np.vstack([self.found, purest]), 0
                self._choose_references()
                self.settle(2)
                residuals = self.fit().residuals
                if ignored:
                    spanned = np.linalg.qr(Fit.of(np.array(ignored), self.basis).residuals.T)[0]
                    residuals = residuals - residuals @ spanned @ spanned.T
            else:
                ignored.append(direction)
                residuals, refused = residuals - np.outer(residuals @ direction, direction), refused + 1

    def prune(self) -> None:
        """Drop, the least distinct first, the components that the run's ordinary misfit could have made."""
        while len(self.found):
            fit = self.fit()
            among = self.expected(fit)
            new = [self.novelty(each, np.delete(self.found, k, axis=0), among) for k, each in enumerate(self.found)]
            weakest = sorted(range(len(new)), key=lambda place: new[place].bands)
            misfit = ordinary_misfit(fit.residuals)
            doubted = next((place for place in weakest if not self._distinct(place, new[place], fit, misfit)), None)
            if doubted is None:
                return
            self.found = np.delete(self.found, doubted, axis=0)
            self._choose_references()
            self.settle(2)

    def firm_misfit(self, basis: Floats) -> float:
        """The ordinary misfit that stays when the spectra may shift, widen and tilt, as `novelty` lets them."""
        freedoms = changes(basis, self.step).reshape(-1, basis.shape[1]) * np.sqrt(RIDGE) / WHITE
        return ordinary_misfit(Fit.of(self.rows[:MISFIT_ROWS], np.vstack([basis, freedoms])).residuals)

    def _distinct(self, place: int, new: Novelty, fit: Fit, misfit: float) -> bool:
        column, fellows = len(self.used) + place, np.delete(self.found, place, axis=0)
        most = np.sort(fit.weights[:, column])[-min(LEAST_HOLDERS, len(self.rows))]
        if most * new.shape < FAINTEST or self.novelty(self.found[place], self.found[:0]).shape < FAINTEST:
            return False
        # What is left of a known spectrum whose bands have changed looks new by itself, but not in its holders.
        held = fit.weights[fit.weights[:, column] >= most].mean(axis=0) @ self.basis
        if norms(held) * self.novelty(held, fellows, self.expected(fit)).bands < 0.75 * FAINTEST:
            return False
        if new.bands > OWN_BANDS:
            return True
        # Known spectra exactly as they are, and foreign bands on top.
        others = np.delete(self.basis, column, axis=0)
        if new.bands > max(FAINTEST, 2.5 * misfit):
            rest = (
                self.found[place]
                - contained(self.found[place], others, np.full(len(others), EXACT), self.step) @ others
            )
            if self.novelty(rest, fellows, self.expected(fit)).bands > OWN_BANDS:
                return True
        # A look-alike must stand well clear of every other way in which the run varies; further still from a
        # component, since nothing but the run says what that should look like.
        of_reference = (others @ self.found[place]).argmax() < len(self.used)
        floor = LOOK_ALIKE if len(self.references) else 0.7 * LOOK_ALIKE

        def clear(misfit: float, without: float, times: float) -> bool:
            least = max(floor, 4 * misfit if of_reference else min(7 * misfit, 0.5), 3 * misfit)
            return new.shape > least and without > times * misfit

        without = ordinary_misfit(Fit.of(self.rows, others).residuals)
        # With no library there is no call to spoil, and a spare form of a substance is the lesser fault.
        if not len(self.references) and new.shape > OWN_BANDS and without**2 - misfit**2 > FAINTEST**2:
            return True
        return clear(misfit, without, CLEAR) or clear(self.firm_misfit(self.basis), self.firm_misfit(others), 2 * CLEAR)

    def join_forms(self) -> None:
        """Components with the same bands at other heights become their mean, if the run varies that much anyway.

        They are not settled again, which would pull the mean to one of them.
        """
        while len(self.found) > 1:
            new = [self.novelty(each, np.delete(self.found, k, axis=0)) for k, each in enumerate(self.found)]
            form = min(range(len(new)), key=lambda place: new[place].bands)
            self.misfit = ordinary_misfit(self.fit().residuals)
            if new[form].bands > OWN_BANDS or new[form].shape > 4 * self.misfit:
                return
            pair = np.argsort(-self.found @ self.found[form], kind="stable")[:2]
            totals = self.weights()[:, len(self.used) + pair].sum(axis=0) + 1e-9
            self.found = np.vstack([np.delete(self.found, pair, axis=0), unit(totals @ self.found[pair])])

    def peel(self) -> None:
        """Take out of each component what it holds only because no sample shows it without."""
        fit, basis, first = self.fit(), self.basis, len(self.used)
        peeled = self.found.copy()
        for column in range(first, len(basis)):
            holders = fit.held[:, column] > 0.15 * fit.weights[:, column].max()
            others = np.delete(np.arange(len(basis)), column)
            faces = [lacking(fit.weights[holders, other], fit.errors[holders, other]) for other in others]
            apart = np.array([face.any() for face in faces], bool)
            varied = np.array([_varied(fit.held[holders][face]) for face in faces], bool)
            proof = np.where(varied, EXACT, np.where(apart, EXACT / 2, 0.0))
            proof = np.where(np.r_[self.expected(fit)[self.used], np.ones(len(self.found), bool)][others], proof, EXACT)
            amounts = contained(basis[column], basis[others], proof, self.step)
            peeled[column - first] -= amounts @ basis[others]
            self.inseparable.append(others[~apart | (amounts > 0)].tolist())
        self.found = unit(peeled)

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
        first, misfit = len(self.used), norms(self.fit().residuals) ** 2
        stiffness, spectra = np.where(np.arange(len(prior)) < first, STIFFNESS, 1e-6), []
        for place in range(first, len(prior)):
            others = norms(weights) ** 2 - weights[:, place] ** 2
            trusted = (
                trust * weights.T / (misfit + np.median(misfit) / 4 + (1 + others) * (2 * self.misfit) ** 2 + 1e-6)
            )
            gram = trusted @ weights
            pull = gram.diagonal() * stiffness + 1e-9
            dual = np.linalg.solve(gram + np.diag(pull), np.eye(len(prior))[place])
            spectra.append(dual @ trusted @ values + (dual * pull) @ prior)
        return np.array(spectra)

    def settle(self, rounds: int) -> None:
        """Move the components to the corners of the run, and average each over the samples that hold it."""
        first, self.misfit = len(self.used), ordinary_misfit(self.fit().residuals)
        for _ in range(rounds if len(self.found) else 0):
            fit, basis = self.fit(), self.basis
            weights = fit.weights.copy()
            for place in range(len(basis)):
                free = np.setdiff1d(np.arange(first, len(basis)), place)
                others = np.where(weights[:, free] > 2 * fit.errors[:, free], weights[:, free], 0.0)
                if (holders := others.any(axis=1)).any():
                    slopes = face(weights[holders, place], others[holders], fit.errors[holders, place])
                    weights[:, place] -= weights[:, free] @ slopes
                    basis[free] += np.outer(slopes, basis[place])
            weights = kernels.nnls(basis, self.rows, weights > 2 * fit.errors)[0]
            self.found = unit(self.regressed(self.rows, weights, basis))

    def _choose_references(self) -> None:
        """Those that explain a fair part of some sample beside the components."""
        references, rows = self.references, self.rows
        if not len(references):
            return
        places = np.arange(len(references))
        if len(references) > MOST_REFERENCES:
            left, votes = Fit.of(rows, self.found).residuals, np.zeros(len(references))
            for _ in range(3):
                overlap = left @ references.T
                best, size = overlap.argmax(axis=1), overlap.max(axis=1).clip(0)
                votes += np.bincount(best, size**4, len(references))
                left = left - size[:, None] * references[best]
            places = np.sort(np.argsort(-votes, kind="stable")[:MOST_REFERENCES])
        weights, left = kernels.nnls(np.vstack([references[places], self.found]), rows)
        places = places[(weights[:, : len(places)] > 0.05).any(axis=0)]
        self.used = places if len(references) <= SHORT_LIBRARY else self._needed(places)

    def _needed(self, places: Places) -> Places:
        """Those without which some sample's residual would be much larger."""
        basis = np.vstack([self.references[places], self.found])
        gram, overlap, power = basis @ basis.T + RIDGE * np.eye(len(basis)), self.rows @ basis.T, norms(self.rows) ** 2
        kept = np.ones(len(basis), bool)
        while count := int(kept[: len(places)].sum()):
            inverse = np.linalg.inv(gram[kept][:, kept])
            weights = overlap[:, kept] @ inverse
            left = power - np.vecdot(weights, overlap[:, kept]) + 0.01
            gains = (weights.clip(0) ** 2 / inverse.diagonal() / left[:, None]).max(axis=0)[:count]
            if gains.min() > 0.8:
                break
            kept[np.flatnonzero(kept)[gains.argmin()]] = False
        return places[kept[: len(places)]]


def _varied(weights: Floats) -> bool:
    """Whether they are more than one mixture."""
    return len(weights) > 2 and float(norms(unit(weights).mean(axis=0))) < 0.97


def ordinary_misfit(residuals: Floats) -> float:
    """The size of what the residuals have in common: their leading principal components, less the noise in those."""
    rows = residuals[:MISFIT_ROWS]
    powers = np.linalg.eigvalsh(rows @ rows.T)[::-1] / len(rows)
    leading = min(5, len(rows) // 2)
    return float(np.sqrt((powers[:leading] - powers[leading]).sum().clip(0)))


def _recurring(residuals: Floats, forced: bool) -> tuple[Floats, Bools]:
    """The direction that most of the residuals' power shares, and the samples with most of it, if enough show it."""
    sizes, directions = norms(residuals), unit(residuals)
    largest = np.argsort(-sizes, kind="stable")
    seeds = directions[largest[np.unique(np.geomspace(1, len(sizes), 2 * SEEDS).astype(int) - 1)[:SEEDS]]]
    leading = seeds.mean(axis=0)
    for _ in range(8):
        leading = unit(residuals @ leading @ residuals)
    seeds = np.vstack([leading, -leading, seeds])
    cosines = seeds @ directions.T
    # The cosine of two residuals that share nothing, from how they scatter once the leading directions are out.
    common = unit(np.linalg.eigh(seeds[2:] @ seeds[2:].T)[1][:, ::-1][:, : min(8, len(seeds) // 4)].T @ seeds[2:])
    chance = 1.48 * np.median(np.abs(cosines[2:] - seeds[2:] @ common.T @ (common @ directions.T)))
    points = residuals.shape[1]
    least = max(min(5 * chance, 0.6), min(7 / np.sqrt(points), 0.95), 0.35)
    shown = np.where(cosines > 0.7 * least, cosines * sizes, 0.0)
    enough = min(LEAST_HOLDERS, len(sizes))
    strong = (shown > FAINTEST * 0.8).sum(axis=1) >= enough
    for seed in np.argsort(-(shown**4).sum(axis=1) * strong, kind="stable")[: min(4, strong.sum())]:
        votes = shown[seed]
        for _ in range(3):
            total = votes @ residuals
            # Each sample is held against the direction of the others, since any agrees with itself.
            along = residuals @ total
            rest = np.sqrt((total @ total - 2 * votes * along + (votes * sizes) ** 2).clip(1e-30))
            along = (along - votes * sizes**2) / rest
            votes = np.where(along > least * sizes, along, 0.0)
        if (votes > FAINTEST).sum() >= enough:
            return unit(total), votes >= 0.8 * np.sort(votes)[-enough]
    along = np.abs(cosines[0] * sizes)
    return leading, (along == along.max()) & forced
