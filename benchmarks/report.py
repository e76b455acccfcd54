"""The size of the report for a simulated map of 20,000 spectra, and how soon Chromium shows it.

python -m benchmarks.report [--spectra N] [--substances K ...]
"""

import argparse
import re
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

import sersplat
from benchmarks.common import hardware, table
from benchmarks.simulated import bands
from sersplat.report.analysis import Report

SHIFTS = np.linspace(400, 1900, 1000)
WIDTH, CHUNK = 400, 2000


def chunks(pure, count, rng):
    """Up to three substances at each point."""
    for first in range(0, count, CHUNK):
        rows = np.arange(first, min(first + CHUNK, count))
        weights = rng.uniform(0.2, 1, (3, len(rows), 1)) * (rng.random((3, len(rows), 1)) < 0.7)
        signal = (weights * pure[rng.integers(len(pure), size=(3, len(rows)))]).sum(axis=0)
        metadata = {"x": rows % WIDTH, "y": rows // WIDTH, "origin": "simulated"}
        yield sersplat.Spectra(rng.normal(signal + 200, 10), SHIFTS, [f"map#{row + 1}" for row in rows], metadata)


def write(path, substances, count):
    """The seconds spent on the analysis, and on the report."""
    rng = np.random.default_rng(0)
    pure = 1000 * bands(substances, SHIFTS, rng)
    names = [f"substance {number}" for number in range(substances)]
    library = sersplat.Library(sersplat.Spectra(rng.normal(pure + 200, 2), SHIFTS, names, {"amount": 10, "unit": "µM"}))
    method, report, seconds = sersplat.train(library), Report(path), np.zeros(2)
    for chunk in chunks(pure, count, rng):
        start = time.perf_counter()
        result = method.analyze(chunk)
        analysed = time.perf_counter()
        report.add(result)
        seconds += analysed - start, time.perf_counter() - analysed
    start = time.perf_counter()
    report.write()
    return seconds[0], seconds[1] + time.perf_counter() - start


def read(path):
    """The seconds until the page has loaded with its answer, and until its last figure is drawn."""
    with sync_playwright() as playwright:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments).new_page()
        page.set_default_timeout(300_000)
        start = time.perf_counter()
        page.goto(path.as_uri())
        loaded = time.perf_counter() - start
        page.wait_for_function("() => document.body.ariaBusy === 'false'")
        return loaded, time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spectra", type=int, default=20_000)
    parser.add_argument("--substances", type=int, nargs="+", default=[3, 2000])
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for substances in arguments.substances:
            path = Path(folder) / "report.html"
            seconds = [*write(path, substances, arguments.spectra), *read(path)]
            page = path.read_text(encoding="utf-8")
            listed, fits = int(re.search(r'"listed": (\d+)', page)[1]), len(re.findall(r'\[\d+, "eA', page))
            sizes = [f"{substances:,}", f"{path.stat().st_size / 1e6:.1f}", f"{listed:,}", f"{fits:,}"]
            rows.append([*sizes, *(f"{value:.1f}" for value in seconds)])
    print(f"{arguments.spectra:,} simulated spectra of {len(SHIFTS):,} points. {hardware()}\n")
    print(
        table(
            ["Substances", "MB", "Rows listed", "Fits", "Analysis, s", "Writing, s", "Opening, s", "All figures, s"],
            rows,
        )
    )


if __name__ == "__main__":
    main()
