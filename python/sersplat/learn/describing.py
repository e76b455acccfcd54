"""The components as the user gets them: spectra at the run's own resolution, names, bands and caveats."""

from itertools import count

import numpy as np

from sersplat import kernels
from sersplat.condition.bands import find_bands
from sersplat.data.discovery import Component
from sersplat.data.library import name_key
from sersplat.data.spectra import Floats, Spectra
from sersplat.learn.bands import Places
from sersplat.learn.fit import Fit
from sersplat.learn.frame import Frame, References
from sersplat.learn.novelty import novelty
from sersplat.learn.peeling import overdrawn
from sersplat.learn.resolve import LEAST_HOLDERS, Resolution

SHARED = 0.95
STIFF = 50.0
"""In cm⁻¹: the width beyond which a hump in a component is taken for baseline."""
MOST_BANDS, WEAKEST = 8, 0.08


def without_baseline(values: Floats, shifts: Floats) -> Floats:
    stiffness = (STIFF / np.median(np.diff(shifts))) ** 4
    return kernels.run(values, shifts, [{"name": "asls", "lam": stiffness, "p": 0.02}])[0]


def spectra_of(frame: Frame, references: References, run: Resolution) -> tuple[Spectra, Floats]:
    """The components at the run's own resolution, and how much of each row of its basis they were given back."""
    measured, first, weights = frame.measured(), len(run.used), run.weights()
    prior = np.zeros((len(run.basis), len(measured.shifts)))
    for line, mean in zip(prior, references.means[run.used], strict=False):
        line[:] = np.interp(measured.shifts, frame.grid.shifts, mean)
    # Stronger spectra hold less of the backgrounds that no component stands for.
    trust = (frame.sizes / np.median(frame.sizes)).clip(0.1, 10)
    values = run.regressed(measured.intensities, weights, prior, trust)
    known = without_baseline(np.vstack([prior[:first], values]), measured.shifts)
    owed = np.zeros((len(values), len(known)))
    for row in range(first, len(known)):
        others = np.arange(len(known)) != row
        owed[row - first, others] = overdrawn(known[row], known[others], measured.shifts)
    values = known[first:] + owed @ known
    amounts = weights[:, first:] * frame.sizes[:, None]
    strong = [np.quantile(column[column > 0], 0.8) if column.any() else 1.0 for column in amounts.T]
    gaps = np.interp(measured.shifts, frame.grid.shifts, frame.grid.gaps) > 0.5
    return Spectra(values * np.array(strong)[:, None], measured.shifts, mask=gaps), owed


def described(
    frame: Frame, references: References, run: Resolution, fit: Fit, spectra: Spectra, kept: Places
) -> list[Component]:
    first = len(run.used)
    clear = fit.weights[:, first:] > np.maximum(3 * fit.errors[:, first:], 0.05)
    share = clear[frame.typical].mean(axis=0) if frame.typical.any() else clear.mean(axis=0)
    # What is hardly among those drawn at random is rare, and its holders were kept for their bands.
    drawn = np.where(clear[frame.typical].sum(axis=0) >= LEAST_HOLDERS, np.rint(share * frame.pool.total), 0)
    counts = np.maximum(drawn, clear.sum(axis=0)).astype(int)
    prominence = fit.held[frame.typical, first:].sum(axis=0) + 1e-3 * fit.held[:, first:].sum(axis=0)
    kept = kept[np.argsort(-prominence[kept], kind="stable")]
    taken = set(map(name_key, references.names))
    fresh = (name for number in count(1) if (name := f"unknown {number}") not in taken)
    names = {first + place: next(fresh) for place in kept.tolist()}
    names |= {place: references.names[used] for place, used in enumerate(run.used) if used < len(references.names)}
    components = []
    for place in kept.tolist():
        cosines = references.bands[: len(references.names)] @ run.found[place]
        nearest = [
            (references.names[k], round(float(cosines[k]), 2)) for k in np.argsort(-cosines)[:3] if cosines[k] > 0.2
        ]
        caveats = []
        if together := [names[other] for other in run.inseparable[place] if other in names]:
            caveats.append(
                f"no sample holds it without {' or '.join(together)}, so their bands may be shared out wrongly"
            )
        if nearest and novelty(run.found[place], references.bands[[cosines.argmax()]], [], run.step).bands < 0.5:
            caveats.append(f"it has the bands of {nearest[0][0]}, so it may be a relative, or that in another state")
        if len(run.basis) == 1 or counts[place] < 2 * LEAST_HOLDERS:
            caveats.append("the samples that hold it are few or all alike, so it may be a mixture")
        spectrum = spectra[place].replace(names=[names[first + place]], named=True)
        shared = bool(share[place] >= SHARED and len(run.basis) > 1)
        components.append(Component(spectrum, int(counts[place]), _strongest(spectrum), nearest, caveats, shared))
    return components


def _strongest(spectrum: Spectra) -> list[float]:
    bands = find_bands(spectrum.shifts, spectrum.intensities[0])
    order = np.argsort(-bands.height)[:MOST_BANDS]
    return bands.shift[order[bands.relative_height[order] > WEAKEST]].round(1).tolist()
