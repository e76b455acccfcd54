"""The whole default analysis: against RamanSPy and SciPy, and as the library grows.

python -m benchmarks.analysis
"""

import time

import numpy as np
import ramanspy
from scipy.optimize import nnls

import sersplat
from benchmarks.common import best_of, table, threads
from benchmarks.simulated import library_of, mixtures_of
from benchmarks.tasks import known, references
from sersplat import Library, Spectra
from sersplat.data.spectra import Floats
from sersplat.references.rows import bridged

PEER_SPECTRA = 100
"""The peer takes spectra one by one, so an even sample of them gives its time."""
STEPS = ramanspy.preprocessing
PIPELINE = STEPS.Pipeline(
    [STEPS.despike.WhitakerHayes(), STEPS.denoise.SavGol(window_length=7, polyorder=3), STEPS.baseline.ARPLS(lam=1e5)]
)


def cleaned(intensities: Floats, shifts: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):  # its despiking, on a flat stretch
        return PIPELINE.apply(ramanspy.SpectralContainer(intensities, shifts)).spectral_data


def against_ramanspy(name: str, library: Library, samples: Spectra) -> list[str]:
    """Each side prepares its references first, and that is not timed."""
    method, shifts = sersplat.train(library), samples.shifts
    means = np.vstack([library.means, library.blanks.intensities.mean(axis=0)])
    basis = cleaned(bridged(Spectra(means, library.spectra.shifts).on(shifts).intensities, shifts), shifts).T
    some = samples.intensities[:: -(-len(samples) // PEER_SPECTRA)]
    jobs = (
        lambda: method.analyze(samples).columns(),
        lambda: [nnls(basis, row) for row in cleaned(some, shifts)],
    )
    # In turns, so that a slow spell of the machine costs both alike.
    seconds = np.min([[best_of(jobs[0], 3), best_of(jobs[1], 1)] for _ in range(3)], axis=0)
    ours, theirs = seconds / [len(samples), len(some)]
    return [name, f"{1e6 * ours:.0f}", f"{1e6 * theirs:,.0f}", f"{theirs / ours:.1f}×"]


def scaling(size: int) -> list[str]:
    library = library_of(size)
    samples, start = mixtures_of(library, 500), time.perf_counter()
    method = sersplat.train(library)
    prepared = time.perf_counter() - start
    right = sersplat.evaluate(method.analyze(samples.spectra), samples).accuracy
    seconds = best_of(lambda: method.analyze(samples.spectra).columns(), 3)
    return [f"{size:,}", f"{prepared:.2f} s", f"{1e6 * seconds / len(samples):.0f}", f"{right:.3f}"]


def main() -> None:
    rows, decoys = [], references("chemicals/decoys.csv").parts
    with threads(1):
        for folder in ("sugars-bright", "sugars-faint"):
            library, samples = references(f"{folder}/library.csv"), known(folder).spectra
            rows.append(against_ramanspy(folder, library, samples))
            rows.append(against_ramanspy(f"{folder} and 74 decoys", Library(*library.parts, *decoys), samples))
        print(table(["Measured, one thread", "sersplat, µs", "RamanSPy + SciPy, µs", "Ratio"], rows), "\n")
        header = ["Simulated substances", "Preparing", "µs a spectrum", "Sets right"]
        print(table(header, [scaling(size) for size in (10, 100, 1000, 10_000)]))


if __name__ == "__main__":
    main()
