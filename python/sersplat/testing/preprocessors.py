"""Checks for preprocessors."""

import numpy as np

from sersplat import kernels
from sersplat.testing import specimens
from sersplat.testing.expect import ROUNDING, alike, expect, independent_rows, unchanged, valid_spectra
from sersplat.testing.subject import Subject


def keeps_labels(subject: Subject) -> None:
    """The result is valid spectra with the same names, metadata and flags."""
    given, changed = specimens.samples(), subject.create().apply(specimens.samples())
    valid_spectra(changed)
    for label in ("names", "metadata", "flags"):
        alike(getattr(given, label), getattr(changed, label), f"it changed the {label}: use Spectra.replace")


def leaves_input_alone(subject: Subject) -> None:
    """The spectra given are not written to."""
    with unchanged(given := specimens.damaged()):
        subject.create().apply(given)


def keeps_masks(subject: Subject) -> None:
    """Masked points stay masked, and do not take the rest of their spectrum with them."""
    given = specimens.damaged()
    changed, intact = subject.create().apply(specimens.damaged()), subject.create().apply(specimens.samples())
    valid_spectra(changed)
    # On a new axis, only the middle of the gap must be masked.
    masked = given.mask if np.array_equal(given.shifts, changed.shifts) else np.zeros_like(changed.mask)
    masked[0] |= np.abs(changed.shifts - np.mean(specimens.GAP)) < np.ptp(specimens.GAP) / 4
    masked[-1] = True
    expect(changed.mask[masked].all(), "it filled in masked points: put NaN back where it was")
    lost = (changed.mask & ~intact.mask)[:-1].mean(axis=1)
    expect(lost.max() < 0.25, f"a few masked points cost a spectrum {lost.max():.0%} of its points")


def rows_are_independent(subject: Subject) -> None:
    """A spectrum comes out the same alone and in any batch."""
    plugin, given = subject.create(), specimens.varied()
    independent_rows(lambda rows: {"intensities": plugin.apply(given[rows]).intensities}, len(given))


def takes_other_axes(subject: Subject) -> None:
    """One instance takes coarser, uneven, narrower and wider axes, and float32, and remembers none of them."""
    plugin = subject.create()
    for what, given in specimens.on_other_axes().items():
        valid_spectra(changed := plugin.apply(given))
        expect(changed.mask.mean() < 0.5, f"most points come out masked with {what}")
        alike(changed, subject.create().apply(given), f"with {what}, a used instance differs from a new one")


def takes_flat_spectra(subject: Subject) -> None:
    """Zero and constant spectra raise nothing and give nothing infinite."""
    given = specimens.samples()
    given.intensities[:3] = [[0.0], [7.0], [-7.0]]
    valid_spectra(subject.create().apply(given))


def declares_rescaling(subject: Subject) -> None:
    """Unless `rescales` is true, ten times the signal comes out ten times as large: amounts rest on that."""
    plugin, given = subject.create(), specimens.samples()
    if not plugin.rescales:
        weak, strong = (plugin.apply(given.replace(intensities=gain * given.intensities)) for gain in (1, 10))
        ratios = np.nanstd(strong.intensities, axis=1) / np.nanstd(weak.intensities, axis=1)
        worst = ratios[np.argmax(np.abs(ratios - 10))]
        expect(abs(worst - 10) < 1, f"ten times the signal comes out {worst:.3g} times as large: set rescales = True")


def step_matches_apply(subject: Subject) -> None:
    """The native step, if there is one, does what `apply` does."""
    plugin, given = subject.create(), specimens.damaged()
    if (step := plugin.step()) is not None:
        fused, changed = kernels.run(given.intensities, given.shifts, [step]), plugin.apply(given)
        alike(fused, (changed.intensities, changed.shifts), "step() and apply() differ", ROUNDING)


CHECKS = [
    keeps_labels,
    leaves_input_alone,
    keeps_masks,
    rows_are_independent,
    takes_other_axes,
    takes_flat_spectra,
    declares_rescaling,
    step_matches_apply,
]
