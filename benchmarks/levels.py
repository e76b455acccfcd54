"""The default analysis and two kernels, with each instruction set that the processor has.

python -m benchmarks.levels
"""

import json
import os
import subprocess
import sys

import sersplat
from benchmarks.common import best_of, table, threads
from benchmarks.simulated import library_of, mixtures_of
from sersplat import kernels

LEVELS = ("baseline", "avx2", "avx512")
SPECTRA = 1000


def timings() -> list[str]:
    """At the level that this process runs."""
    library, references = library_of(10), library_of(200).means
    method, spectra = sersplat.train(library), mixtures_of(library, SPECTRA).spectra
    jobs = (
        lambda: method.analyze(spectra).columns(),
        lambda: kernels.run(spectra.intensities, spectra.shifts, ["arpls"]),
        lambda: kernels.nnls(references, spectra.intensities),
    )
    with threads(1):
        return [f"`{kernels.simd_level()}`", *(f"{1e6 * best_of(job, 3) / SPECTRA:.0f}" for job in jobs)]


def main() -> None:
    script = "import json, benchmarks.levels as levels; print(json.dumps(levels.timings()))"
    rows = [
        json.loads(subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"SERSPLAT_SIMD": level}))
        for level in LEVELS
    ]
    # A level that the processor lacks runs as a lower one.
    own = [row for level, row in zip(LEVELS, rows, strict=True) if row[0] == f"`{level}`"]
    print(table(["µs a spectrum of 1,000 points", "Analysis, 10 substances", "arPLS", "NNLS, 200 references"], own))


if __name__ == "__main__":
    main()
