"""The command line as users call it: a cold start, each command and output format, training, and a million spectra.

python -m benchmarks.commands [cold | each | networks | million]...
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import SHARED, table
from benchmarks.simulated import library_of, mixtures_of
from sersplat import Spectra
from sersplat.cli.simulate import write_simulated
from sersplat.files.spectra_table import write_spectra

SERSPLAT = [sys.executable, "-m", "sersplat"]
SUBSTANCES, DISTINCT = 10, 2000
SHAPES = ((1, 1000), (10_000, 1000), (250, 20_000))
JOBS = (
    "analyze samples.csv -l library.csv",
    *(f"analyze samples.csv -l library.csv -o out.{ending}" for ending in ("json", "parquet", "xlsx", "csv")),
    "analyze samples.csv -l library.csv -o out.csv --all",
    "evaluate out.csv --truth truth.csv",
    "analyze samples.csv -l library.csv -o out.csv --report out.html",
    "analyze samples.csv -l library.csv -o out.csv --group-by re:^.{1,3}",
    "preprocess samples.csv -p despike -p savgol -p arpls -o out.csv",
    *(f"convert samples.csv -o table.{ending}" for ending in ("csv", "parquet", "npz")),
    *(f"analyze table.{ending} -l library.csv -o out.csv" for ending in ("parquet", "npz")),
)
# A process's peak memory starts at its parent's, so the parent must be a small one.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the most memory held in MiB."""
    # Installed packages have their bytecode; an editable one must be allowed to write it.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment["SERSPLAT_CACHE"] = str(folder / "cache")
    run = [sys.executable, "-c", STOPWATCH, *command]
    done = subprocess.run(run, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    seconds, kibibytes = map(float, done.stdout.split())
    return seconds, kibibytes / 1024


def cold(folder: Path) -> Iterator[str]:
    solvents = SHARED / "data" / "solvents"
    analysis = [*SERSPLAT, "analyze", str(solvents / "samples.csv"), "--library", str(solvents / "library.csv")]
    commands = {
        "`import ramanspy`": [sys.executable, "-c", "import ramanspy"],
        "`sersplat analyze` of the solvents": analysis,
        "`sersplat plugins`": [*SERSPLAT, "plugins"],
        "`sersplat --help`": [*SERSPLAT, "--help"],
    }
    seconds = np.min([[timed(command, folder)[0] for command in commands.values()] for _ in range(4)], axis=0)
    rows = [[name, f"{each:.2f} s", f"{each / seconds[0]:.2f}"] for name, each in zip(commands, seconds, strict=True)]
    yield table(["A new process", "Time", "Of RamanSPy's import"], rows)


def each(folder: Path) -> Iterator[str]:
    columns = []
    for count, points in SHAPES:
        library = library_of(SUBSTANCES, points)
        write_spectra(folder / "library.csv", library.parts, label="substance")
        mixtures = mixtures_of(library, count)
        mixtures.spectra.intensities[:] = mixtures.spectra.intensities.round(4)
        write_simulated(mixtures, folder)
        columns.append([f"{timed([*SERSPLAT, *job.split()], folder)[0]:.2f}" for job in JOBS])
        (folder / "samples.csv").unlink()
        (folder / "truth.csv").unlink()
    shapes = (f"{count:,} × {points:,}" for count, points in SHAPES)
    yield table(["Seconds for spectra × points", *shapes], zip((f"`{job}`" for job in JOBS), *columns, strict=True))


def networks(folder: Path) -> Iterator[str]:
    library = library_of(SUBSTANCES)
    write_spectra(folder / "library.csv", library.parts, label="substance")
    write_simulated(mixtures_of(library, 20_000), folder)
    rows = []
    for plugins in ("-p two_stage", "-p rs_mlp", "-p wgan_gp -p rs_mlp"):
        jobs = f"train -l library.csv {plugins} -o m.sersplat", "analyze samples.csv -m m.sersplat -o out.csv"
        rows.append([f"`{plugins}`", *(f"{timed([*SERSPLAT, *job.split()], folder)[0]:.1f} s" for job in jobs)])
    yield table(["Plugins", "`train`", "`analyze`, 20,000 × 1,000"], rows)


def million(folder: Path) -> Iterator[str]:
    library = library_of(SUBSTANCES)
    write_spectra(folder / "library.csv", library.parts, label="substance")
    some = mixtures_of(library, DISTINCT).spectra
    rows, first = [], None
    for count in (100_000, 1_000_000):
        names = ([f"spot {number}" for number in range(start, start + DISTINCT)] for start in range(0, count, DISTINCT))
        counts = (1000 * some.intensities).round()
        write_spectra(path := folder / "many.csv", (Spectra(counts, some.shifts, each) for each in names))
        seconds, memory = timed([*SERSPLAT, "analyze", path.name, "-l", "library.csv", "-o", "result.csv"], folder)
        first = first or seconds
        size = f"{path.stat().st_size / 1e9:.1f} GB"
        rows.append([f"{count:,}", size, f"{seconds:.1f} s", f"{seconds / first:.1f}×", f"{memory:.0f} MiB"])
    yield table(["Spectra of 1,000 points", "CSV file", "Time", "Of the first", "Most memory"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (cold, each, networks, million)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            print(*parts[name](Path(folder)), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
