"""`sersplat.search` in simulated libraries against a float32 NumPy product, and its hits on measured spectra.

python -m benchmarks.search [--sizes N ...] [--measured]

The peer is given every advantage: only its product over the kernel's shifts and its choice of the best are timed,
while sersplat's time takes in conditioning, resampling and the list of five.
"""

import argparse
import resource
import time

import numpy as np
from scipy.ndimage import uniform_filter1d

import sersplat
from benchmarks.common import SHARED, best_of, hardware, table, threads
from sersplat import Library, Spectra
from sersplat.searching import Index

SHIFTS = np.arange(200.0, 1800.1, 2, dtype=np.float32)
SAMPLES, BANDS, BLOCK = 200, 14, 2000
LAGS = np.arange(-8, 9)
PURE = {"collection": "collection", "round-robin": "collection", "sers-substrates": "sers-substrates"}
MIXED = ("sugars-bright", "sugars-faint", "nanoplastics", "pesticides-spinach", "catecholamines", "anions", "solvents")


def drawn(centres, heights, widths):
    rows = np.zeros((len(centres), len(SHIFTS)), np.float32)
    for start in range(0, len(rows), BLOCK):
        own = slice(start, start + BLOCK)
        for centre, height, width in zip(centres[own].T, heights[own].T, widths[own].T, strict=True):
            rows[own] += height[:, None] / (1 + np.square((SHIFTS - centre[:, None]) / width[:, None]))
    return rows


def simulated(size):
    """References, and samples of some as from another instrument: other heights, widths and axis, and noise."""
    rng, shape = np.random.default_rng(0), (size, BANDS)
    bands = np.array([rng.uniform(220, 1780, shape), rng.lognormal(0, 0.9, shape), rng.uniform(3, 9, shape)], "f4")
    truth = rng.integers(size, size=SAMPLES)
    centres, heights, widths = bands[:, truth]
    centres = centres + rng.uniform(-8, 8, (SAMPLES, 1))
    values = drawn(
        centres, heights * rng.lognormal(0, 0.4, heights.shape), widths * rng.uniform(0.7, 1.5, (SAMPLES, 1))
    )
    values = rng.normal(values + 20 * np.exp(-SHIFTS / 900), 0.1).astype(np.float32)
    return Library(Spectra(drawn(*bands), SHIFTS, np.arange(size).astype(str))), Spectra(values, SHIFTS), truth


def patterns(profiles):
    """High-passed, compressed and of unit length, as docs/search.md describes."""
    padded = np.pad(profiles, ((0, 0), (12, 12)), "reflect", reflect_type="odd")
    bands = profiles - uniform_filter1d(uniform_filter1d(padded, 13), 13)[:, 12:-12]
    size = np.abs(bands)
    bands /= 2 * np.sqrt(size).mean(axis=1, keepdims=True) ** 2 + 0.005 * size.max(axis=1, keepdims=True)
    bands /= (1 + bands**2) ** 0.25
    return bands / np.linalg.norm(bands, axis=1, keepdims=True)


def peer(index, samples):
    """A function that gives each sample's first hit."""
    grid = index.prepared.grid
    blocks = [patterns(index.prepared.profiles[at : at + BLOCK, : grid.end]) for at in range(0, len(index), BLOCK)]
    padded = np.pad(patterns(grid.profiles([samples]).values[:, : grid.end]), ((0, 0), (8, 8)))
    prior = 1 - 0.07 * np.log1p((4 * LAGS / 5) ** 2, dtype=np.float32)
    moved = np.concatenate(
        [weight * padded[:, 8 + lag :][:, : grid.end] for lag, weight in zip(LAGS, prior, strict=True)]
    )

    def first_hits():
        best = [(moved @ block.T).reshape(len(LAGS), len(samples), -1).max(axis=0) for block in blocks]
        return np.concatenate(best, axis=1).argmax(axis=1)

    return first_hits


def speed(size):
    library, samples, truth = simulated(size)
    start = time.perf_counter()
    index = Index(library)
    prepared = time.perf_counter() - start
    ours = sersplat.search(samples, index).substance[:, 0].astype(int)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    product = peer(index, samples)
    seconds = best_of(lambda: sersplat.search(samples, index), 3), best_of(product, 3)
    figures = [f"{1e3 * each / SAMPLES:.2f}" for each in seconds] + [f"{seconds[1] / seconds[0]:.1f}×"]
    shares = [f"{np.mean(ours == other):.3f}" for other in (product(), truth)]
    return [f"{size:,}", f"{prepared:.1f}", f"{memory:.2f}", *figures, *shares]


def measured(folder, library):
    samples = sersplat.read(SHARED / "data" / folder / "samples.csv")
    truth = sersplat.read_truth(SHARED / "data" / folder / "truth.csv")
    rows = [truth.samples.index(name) for name in samples.names]
    library = Library.read(SHARED / "data" / library / "library.csv")
    return samples, np.array(truth.substances), truth.amounts[rows] > 0, library


def scores():
    """How often a hit is right at each score, as the first hit and as the best one once the right one is gone."""
    firsts, wrong = [], []
    for folder, references in PURE.items():
        samples, names, held, library = measured(folder, references)
        hits = sersplat.search(samples[held.any(axis=1)], library)
        right = hits.substance == names[held[held.any(axis=1)].argmax(axis=1), None]
        firsts.append([hits.score[:, 0], right[:, 0]])
        wrong.append(np.nan_to_num(np.where(right, 0, hits.score)).max(axis=1))
    (score, right), wrong = np.concatenate(firsts, axis=1), np.concatenate(wrong)
    for low, high in ((0.9, 1.01), (0.7, 0.9), (0.5, 0.7), (0, 0.5)):
        own, lost = (score >= low) & (score < high), (wrong >= low) & (wrong < high)
        yield f"{low} to {min(high, 1)}", f"{right[own].sum():.0f} of {own.sum()}", lost.sum()


def residuals(folder):
    """Each substance in turn is withheld from the analysis, and sought among decoys in the mixtures that hold it."""
    samples, names, held, library = measured(folder, folder)
    index, found = Index([library, SHARED / "data/chemicals/decoys.csv"]), []
    for name, holders in zip(names, (held & (held.sum(axis=1, keepdims=True) > 1)).T, strict=True):
        if holders.any():
            known = Library(*(part[np.array(part.names) != name] for part in library.parts))
            lists = (sersplat.search(samples[holders], index, residual_of=way) for way in (None, known))
            found.append([hits.substance[:, 0] == name for hits in lists])
    found = np.concatenate(found, axis=1)
    return [f"`{folder}`", f"{found.shape[1]:,}", *(f"{share:.2f}" for share in found.mean(axis=1))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000])
    parser.add_argument("--measured", action="store_true", help="accuracy on measured spectra, in place of timings")
    options = parser.parse_args()
    if options.measured:
        with sersplat.listening(lambda _: None):
            print(table(["Score", "First hits right", "Best wrong hits"], scores()), end="\n\n")
            print(table(["Data", "Cases", "Whole spectrum", "Residual"], map(residuals, MIXED)))
        return
    header = ["References", "Preparing, s", "Peak memory, GiB", "sersplat, ms", "NumPy, ms", "Ratio"]
    with threads():
        print(hardware(), table([*header, "Same first hit", "Right"], map(speed, sorted(options.sizes))), sep="\n\n")


if __name__ == "__main__":
    main()
