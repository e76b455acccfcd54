"""The cost of screening spectra for damage and of writing a large result, on simulated data and one core."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import best_of, hardware, table
from sersplat import Spectra
from sersplat.files.tables import write_table
from sersplat.pipeline.damage import screen

ROWS, CHUNKS = 12_000, 250


def main():
    rng = np.random.default_rng(0)
    spectra = Spectra(rng.poisson(5000, (1000, 2000)), np.arange(2000))
    seconds = best_of(partial(screen, spectra), repeats=20)
    rows = [["screen 2,000 points", f"{seconds / len(spectra) * 1e6:.1f} µs a spectrum"]]
    chunk = {
        "sample": np.array([f"map#{row // 3}" for row in range(ROWS)], dtype=object),
        "substance": np.array(["glucose", "fructose", "sucrose"] * (ROWS // 3), dtype=object),
        "present": rng.random(ROWS) > 0.5,
        **{f"figure {number}": rng.random(ROWS) for number in range(9)},
        "unit": np.full(ROWS, "mol/L", dtype=object),
        "flags": np.full(ROWS, "", dtype=object),
    }
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".csv", ".parquet"):
            seconds = best_of(partial(write_table, Path(folder, f"result{suffix}"), [chunk] * CHUNKS), repeats=2)
            rows.append([f"write {ROWS * CHUNKS:,} rows of {len(chunk)} columns to {suffix}", f"{seconds:.1f} s"])
    print(table(["job", "time"], rows), hardware(), sep="\n\n")


if __name__ == "__main__":
    main()
