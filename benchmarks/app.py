"""The app as a user meets it, in headless Chromium: its start, 500 dropped files, and a watched folder.

python -m benchmarks.app
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.common import hardware, table
from benchmarks.simulated import library_of, mixtures_of
from sersplat import Spectra
from sersplat.files.spectra_table import write_spectra

DROPPED, WATCHED, REPEATS = 500, 8, 3


def save(path: Path, spectra: Spectra, row: int) -> None:
    np.savetxt(path, np.column_stack([spectra.shifts, spectra.intensities[row]]), fmt="%.4f")


def shown(page: Page, selector: str, text: str) -> None:
    """Playwright's own waits look ever more rarely."""
    script = "([selector, text]) => document.querySelector(selector)?.textContent.includes(text)"
    page.wait_for_function(script, arg=[selector, text], polling=20)


@contextmanager
def started(page: Page, folder: Path) -> Iterator[float]:
    """Yields the seconds from the start of the process until the first page has loaded."""
    # Installed packages have their bytecode; an editable one must be allowed to write it.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    command, start = [sys.executable, "-m", "sersplat", "app", str(folder), "--no-browser"], time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment, text=True
    ) as app:
        try:
            page.goto(app.stdout.readline())
            yield time.perf_counter() - start
        finally:
            page.goto("about:blank")
            app.terminate()


def dropped(page: Page, samples: Path, library: Path) -> tuple[float, float]:
    """Seconds from the click until every row is on the page and in the CSV file, and until the report has every fit."""
    page.set_input_files("[data-field=samples] [data-input=folder]", samples)
    page.set_input_files("[data-field=references] [data-input=files]", library)
    page.wait_for_timeout(2000)  # a user takes longer to choose
    start = time.perf_counter()
    page.get_by_role("button", name="Analyse", exact=True).click()
    page.wait_for_url("**/runs/*", wait_until="commit")
    rows = f"() => document.querySelectorAll('#live tbody tr').length == {DROPPED} || document.querySelector('iframe')"
    page.wait_for_function(rows, polling=20)
    answered = time.perf_counter() - start
    page.frame_locator("iframe").get_by_role("heading", name=f"{DROPPED} samples").wait_for()
    return answered, time.perf_counter() - start


def watched(page: Page, folder: Path, spectra: Spectra) -> Iterator[float]:
    """Seconds from each file's saving until its row is in the table, and so on the page."""
    page.get_by_role("link", name="Watch", exact=True).click()
    page.get_by_role("button", name="Start watching").click()
    page.get_by_text("Waiting for the first file").wait_for()
    for row in range(WATCHED):
        page.wait_for_timeout(500)
        save(folder / f"new {row}.txt", spectra, row)
        start = time.perf_counter()
        shown(page, "#live tbody", f"new {row}")
        yield time.perf_counter() - start


def main() -> None:
    library = library_of(10)
    spectra, runs = mixtures_of(library, DROPPED).spectra, []
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        (samples := (folder := Path(name)) / "samples").mkdir()
        write_spectra(folder / "library.csv", library.parts, label="substance")
        for row in range(DROPPED):
            save(samples / f"spot {row}.txt", spectra, row)
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)
        page = browser.new_page(bypass_csp=True)
        page.set_default_timeout(120_000)
        for repeat in range(REPEATS):
            with started(page, bench := folder / f"bench {repeat}") as ready:
                runs.append([ready, *dropped(page, samples, folder / "library.csv")])
                if repeat == REPEATS - 1:
                    arrivals = list(watched(page, bench / "incoming", spectra))
    labels = [
        "From the command to the first page",
        f"From the click to the whole table for {DROPPED} dropped files",
        "and to their report, with every fit",
        "From saving a watched file to its row on the page",
    ]
    figures = zip(labels, [*np.transpose(runs), arrivals], strict=True)
    print(f"Simulated spectra of 1,000 points, and ten substances. {hardware()}\n")
    print(
        table(["Seconds", "Median", "Most"], [[label, f"{np.median(s):.1f}", f"{max(s):.1f}"] for label, s in figures])
    )


if __name__ == "__main__":
    main()
