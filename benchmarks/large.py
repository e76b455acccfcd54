"""The default analysis against the largest library, in single precision, on one thread. Linux only.

python -m benchmarks.large [SAMPLES]
"""

import resource
import sys
import time

import numpy as np

import sersplat
from benchmarks.common import table, threads
from benchmarks.simulated import bands
from sersplat import Library, Spectra

SUBSTANCES, BLOCK = 100_000, 200
SHIFTS = np.linspace(400, 1900, 1000)


def main() -> None:
    count, rng = int(sys.argv[1]) if sys.argv[1:] else 200, np.random.default_rng(0)
    references = np.empty((SUBSTANCES, len(SHIFTS)), np.float32)
    for block in references.reshape(-1, BLOCK, len(SHIFTS)):
        block[:] = bands(BLOCK, SHIFTS, rng)
    held, names = rng.integers(SUBSTANCES, size=(count, 3)), np.arange(SUBSTANCES).astype(str)
    signal = (rng.uniform(0.2, 1, (count, 3, 1)) * references[held]).sum(axis=1)
    samples = Spectra(rng.normal(signal + 2 * np.exp(-SHIFTS / 1000), 0.01), SHIFTS)
    with threads(1), sersplat.listening(lambda _: None):
        start = time.perf_counter()
        method = sersplat.train(Library(Spectra(references, SHIFTS, names.tolist(), {"amount": 1.0})))
        trained = time.perf_counter()
        columns = method.analyze(samples).columns()
        each = (time.perf_counter() - trained) / count
    found = (set(columns["substance"][columns["present"] & (columns["sample"] == name)]) for name in samples.names)
    right = np.mean([called == set(names[own]) for called, own in zip(found, held, strict=True)])
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    header = ["Substances", "Samples", "Preparing", "ms a spectrum", "Sets right", "Peak memory"]
    figures = f"{trained - start:.1f} s", f"{1e3 * each:.1f}", f"{right:.3f}", f"{memory:.2f} GiB"
    print(table(header, [[f"{SUBSTANCES:,}", f"{count:,}", *figures]]))


if __name__ == "__main__":
    main()
