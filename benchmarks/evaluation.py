"""`sersplat evaluate` on two million rows: 200,000 simulated samples by ten substances.

python -m benchmarks.evaluation [FOLDER]    (a folder keeps the two tables, to time another release on them)
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import sersplat
from benchmarks.commands import SERSPLAT, timed
from benchmarks.common import table
from benchmarks.simulated import library_of, mixtures_of
from sersplat.files.tables import write_table

DISTINCT, SAMPLES = 2000, 200_000


def main() -> None:
    library = library_of(10, 400)
    mixtures = mixtures_of(library, DISTINCT)
    result = sersplat.train(library).analyze(mixtures.spectra)
    names = [[f"spot {n}" for n in range(start, start + DISTINCT)] for start in range(0, SAMPLES, DISTINCT)]
    amounts = dict(zip(mixtures.substances, mixtures.amounts.T, strict=True))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if sys.argv[1:] else scratch)
        write_table(folder / "result.csv", (replace(result, samples=some).columns(all=True) for some in names))
        write_table(folder / "truth.csv", ({"sample": np.array(some, dtype=object)} | amounts for some in names))
        seconds, memory = min(
            timed([*SERSPLAT, "evaluate", "result.csv", "--truth", "truth.csv"], folder) for _ in "ab"
        )
    print(table(["Rows", "Time", "Most memory"], [[f"{10 * SAMPLES:,}", f"{seconds:.1f} s", f"{memory:.0f} MiB"]]))


if __name__ == "__main__":
    main()
