"""Reading simulated text files, against pandas and NumPy at equal threads.

python -m benchmarks.reading [--megabytes 500] [--files 10000] [--threads N] [--cpu-time]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow

import sersplat
from benchmarks.common import best_of, hardware, table, threads
from sersplat import kernels

POINTS = 1000
SHIFTS = np.round(200 + 2.1 * np.arange(POINTS) - 3e-4 * np.arange(POINTS) ** 2, 3)
DISTINCT = 200


def spectra() -> list[list[str]]:
    """Noisy bands, to five significant figures."""
    rng = np.random.default_rng(0)
    bands = 1 / (1 + ((SHIFTS - rng.uniform(300, 1900, (20, 1))) / 8) ** 2)
    values = rng.uniform(0, 5000, (DISTINCT, 20)) @ bands + rng.normal(300, 30, (DISTINCT, POINTS))
    return [[f"{value:.5g}" for value in row] for row in values]


def write_table(path: Path, megabytes: int) -> None:
    rows = [",".join(row) for row in spectra()]
    with path.open("w") as file:
        file.write(f"sample,{','.join(map(str, SHIFTS))}\n")
        for number in range(round(megabytes * 1e6 / np.mean([len(row) for row in rows]))):
            file.write(f"s{number},{rows[number % DISTINCT]}\n")


def write_files(folder: Path, count: int) -> list[Path]:
    texts = ["".join(f"{shift}\t{value}\n" for shift, value in zip(SHIFTS, row, strict=True)) for row in spectra()]
    folder.mkdir()
    paths = [folder / f"s{number}.txt" for number in range(count)]
    for number, path in enumerate(paths):
        path.write_text(texts[number % DISTINCT])
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--threads", type=int, default=kernels.threads())
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, on a machine that is not quiet")
    options = parser.parse_args()
    clock = time.process_time if options.cpu_time else time.perf_counter
    pyarrow.set_cpu_count(options.threads)

    def compare(job: str, path: Path, peer_name: str, peer: Callable[[], object]) -> list[str]:
        ours, theirs = best_of(lambda: sersplat.read(path), 3, clock), best_of(peer, 3, clock)
        return [job, f"{ours:.2f} s", peer_name, f"{theirs:.2f} s", f"{theirs / ours:.1f}×"]

    with tempfile.TemporaryDirectory() as scratch, threads(options.threads):
        large, folder = Path(scratch, "table.csv"), Path(scratch, "files")
        write_table(large, options.megabytes)
        paths = write_files(folder, options.files)

        def pandas() -> pd.DataFrame:
            return pd.read_csv(large, engine="pyarrow")

        def loop() -> list[np.ndarray]:
            return [np.loadtxt(path) for path in paths]

        np.testing.assert_array_equal(sersplat.read(large).intensities[-9:], pandas().iloc[-9:, 1:])
        np.testing.assert_array_equal(sersplat.read(folder).intensities, [each[:, 1] for each in loop()])
        rows = [
            compare(f"A {options.megabytes} MB table", large, "`pandas.read_csv`, pyarrow engine", pandas),
            compare(f"{options.files:,} two-column files", folder, "A loop over `numpy.loadtxt`", loop),
        ]
    print(table([f"Spectra of {POINTS:,} points", "`sersplat.read`", "Peer", "Its time", "Ratio"], rows))
    print(f"\n{options.threads} thread(s), {'CPU' if options.cpu_time else 'wall-clock'} time; {hardware()}")


if __name__ == "__main__":
    main()
