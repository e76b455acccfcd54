"""Checks for simulators."""

import numpy as np

from sersplat.data.mixtures import Mixtures
from sersplat.data.spectra import Floats
from sersplat.testing import specimens
from sersplat.testing.expect import alike, expect, unchanged, valid_spectra
from sersplat.testing.subject import Subject


def _simulate(subject: Subject, count: int, seed: int = 0, amounts: Floats | None = None) -> Mixtures:
    return subject.stage(subject.method).plugin.simulate(count, np.random.default_rng(seed), amounts)


def gives_valid_mixtures(subject: Subject) -> None:
    """As many as were asked for, with an amount of 0 or more for each of the library's substances in its order."""
    substances = subject.method.substances
    for count in (1, 37):
        mixtures = _simulate(subject, count)
        expect(isinstance(mixtures, Mixtures), f"it gave {type(mixtures).__name__}, not Mixtures")
        valid_spectra(mixtures.spectra)
        expect(len(mixtures) == count, f"it gave {len(mixtures)} mixtures, not {count}")
        expect(not mixtures.spectra.mask.all(axis=1).any(), "a mixture is wholly masked")
        expect(mixtures.substances == substances, f"its substances are {mixtures.substances}, not {substances}")
        expect(mixtures.amounts.shape == (count, len(substances)), f"amounts are {mixtures.amounts.shape}")
        expect((np.isfinite(mixtures.amounts) & (mixtures.amounts >= 0)).all(), "an amount is negative or NaN")


def draws_from_the_generator(subject: Subject) -> None:
    """The same generator gives the same mixtures, and another gives others."""
    first = _simulate(subject, 20)
    alike(first, _simulate(subject, 20), "one seed gave two sets of mixtures: draw only from `rng`")
    other = _simulate(subject, 20, seed=1).spectra.intensities
    expect(not np.array_equal(first.spectra.intensities, other, equal_nan=True), "two seeds gave the same mixtures")


def mixes_every_substance(subject: Subject) -> None:
    """Each substance is in some mixtures and missing from others, or no model could learn it."""
    held = _simulate(subject, 200).amounts > 0
    expect(held.any(axis=0).all() and not held.all(axis=0).any(), "a substance is in every mixture, or in none")


def keeps_to_given_amounts(subject: Subject) -> None:
    """Amounts that are asked for come back as the labels, and are not written to."""
    with unchanged(amounts := specimens.mixtures().amounts):
        mixtures = _simulate(subject, len(amounts), amounts=amounts)
    valid_spectra(mixtures.spectra)
    alike(amounts, mixtures.amounts.astype(float), "the labels are not the amounts asked for", 1e-6)


def labels_match_spectra(subject: Subject) -> None:
    """A substance simulated alone looks more like its own reference than like any other."""
    library = subject.method.library
    amounts = np.diag(specimens.mixtures().amounts.max(axis=0))
    shifts = library.spectra.shifts
    pure = _simulate(subject, 8 * len(amounts), amounts=np.repeat(amounts, 8, axis=0)).spectra.on(shifts)
    means = pure.intensities.reshape(len(amounts), 8, -1).mean(axis=1)
    slopes = [np.nan_to_num(values[:, 5:] - values[:, :-5]) for values in (means, library.means)]
    nearest = np.corrcoef(np.vstack(slopes))[: len(amounts), len(amounts) :].argmax(axis=1)
    for name, place in zip(library.substances, nearest, strict=True):
        expect(library.substances[place] == name, f"simulated {name} looks like {library.substances[place]}")


CHECKS = [
    gives_valid_mixtures,
    draws_from_the_generator,
    mixes_every_substance,
    keeps_to_given_amounts,
    labels_match_spectra,
]
