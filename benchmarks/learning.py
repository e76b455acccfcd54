"""Learning from a run, on simulated runs: python -m benchmarks.learning [PART ...]"""

import argparse
import logging
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import sersplat
from benchmarks.common import best_of, hardware, table, threads
from benchmarks.runs import DESIGNS, Run, cosines, spectra_of
from benchmarks.scorer.studies import study
from benchmarks.simulated import library_of, mixtures_of
from sersplat import Library, Spectra
from sersplat.data.result import SURE
from sersplat.events import Warned
from sersplat.report.tally import Tally

SEEDS = 20_000
"""The first seed. The method's constants were chosen on seeds below it."""
STUDIES = 900_200


def invented() -> str:
    """Runs against their complete library."""
    rows = []
    for size, seeds in [(1, 60), (10, 60), (30, 60), (100, 60), (1000, 60), (10_000, 20), (100_000, 20)]:
        runs = (Run.drawn(SEEDS + size + seed) for seed in range(seeds))
        clean = sum(not sersplat.discover(run.chunks(size), run.library).components for run in runs)
        rows.append([f"{size:,}", f"{clean} of {seeds}"])
    return table(["Spectra", "Runs with no invented component"], rows)


def recovery() -> str:
    """Runs of 200 spectra, with one substance out of the library and with no library."""
    rows = []
    for design in DESIGNS:
        scores = []
        for run in (Run.drawn(SEEDS + seed, design) for seed in range(30)):
            lacking, blind = (sersplat.discover(run.chunks(200), library) for library in (run.without(0), None))
            one, each = (cosines(run.pure, spectra_of(found, run.shifts), run.shifts) for found in (lacking, blind))
            scores.append([one[0] > 0.9, one[0], each.mean(), len(blind.components) == len(each)])
        means, medians = np.mean(scores, axis=0), np.median(scores, axis=0)
        rows.append([design, f"{means[0]:.2f}", f"{medians[1]:.3f}", f"{medians[2]:.3f}", f"{means[3]:.2f}"])
    return table(["Design", "Recovered at over 0.9", "Median cosine", "Blind: median cosine", "Number right"], rows)


def calls() -> str:
    """Studies of 24 to 150 spectra, with strangers, backgrounds and other instruments, in which something is learnt."""
    scores = []
    for seed in range(130):
        drawn = study(STUDIES + seed, [150, 24, 60][seed % 3])
        learnt, there = sersplat.analyze(drawn.samples, drawn.library), drawn.sizes > 0
        assert learnt.method and learnt.method.learnt
        if learnt.method.learnt.components:
            pair = sersplat.train(drawn.library).analyze(drawn.samples), learnt
            chances = np.array([each.probability[:, : there.shape[1]] for each in pair])
            scores.append([((chances > 0.5) == there).all(axis=2), ((chances >= SURE) & ~there).any(axis=2)])
    right, wrong = np.transpose([np.mean(each, axis=2) for each in scores], (1, 2, 0))
    gain, rows = right[1] - right[0], [["Right set", *right.mean(axis=1)], ["Sure and false", *wrong.mean(axis=1)]]
    said = f"Of {len(gain)}, {(gain > 0.05).sum()} gain and {(gain < -0.05).sum()} lose over 5 points."
    return f"{table(['', 'Frozen', 'Learning'], [[name, f'{a:.3f}', f'{b:.3f}'] for name, a, b in rows])}\n\n{said}"


def _mcr(spectra: Spectra, count: int, regression: str) -> np.ndarray:
    """pyMCR, told the number of components and started from the purest spectra."""
    from pymcr.constraints import ConstraintNonneg
    from pymcr.mcr import McrAR

    logging.getLogger("pymcr.mcr").setLevel(logging.ERROR)
    values = spectra.intensities
    left, purest = values / np.abs(values).sum(axis=1, keepdims=True), []
    for _ in range(count):
        purest.append(np.argmax(np.vecdot(left, left)))
        left = left - np.outer(left @ left[purest[-1]], left[purest[-1]]) / (left[purest[-1]] @ left[purest[-1]])
    positive = [ConstraintNonneg()]
    solver = McrAR(c_regr=regression, st_regr=regression, c_constraints=positive, st_constraints=positive)
    solver.fit(values, ST=values[purest])
    return solver.ST_opt_


def blind() -> str:
    """10,000 spectra of 1,000 points. pyMCR gets a component for the baseline, or has it removed at no cost."""
    rows, library = [], library_of(5)
    raw, shifts = mixtures_of(library, 10_000).spectra, library.spectra.shifts
    flat = sersplat.preprocess(raw, ["arpls"])
    solvers: dict[str, Callable[[], np.ndarray]] = {"sersplat": lambda: spectra_of(sersplat.discover(raw), shifts)}
    solvers["pyMCR, OLS"] = partial(_mcr, raw, 6, "OLS")
    solvers |= {f"pyMCR, {kind}, baselines removed": partial(_mcr, flat, 5, kind) for kind in ("OLS", "NNLS")}
    sersplat.discover(raw[:100])  # so that no import is timed
    for name, solver in solvers.items():
        start = time.process_time()
        found, seconds = solver(), time.process_time() - start
        rows.append([name, f"{seconds:.2f} s", f"{cosines(library.means, found, shifts).mean():.4f}"])
    return table(["Blind resolution", "Time", "Mean cosine"], rows)


def cost() -> str:
    """20,000 spectra of 1,000 points, with and without learning. The library lacks one of their substances."""
    rows = []
    for substances in (5, 20):
        whole = library_of(substances)
        run, library = mixtures_of(whole, 20_000).spectra, Library(whole.spectra[1:])
        y, x = np.divmod(np.arange(len(run)), 200)
        jobs = [lambda: sersplat.train(library).analyze(run), partial(sersplat.analyze, run, library)]  # noqa: B023
        jobs.append(partial(sersplat.analyze, run.replace(metadata={"x": x, "y": y}), library))
        frozen, *learnt = (best_of(job, 2, time.process_time) for job in jobs)
        rows.append([substances, f"{frozen:.2f} s", *(f"{each:.2f} s ({each / frozen:.2f}×)" for each in learnt)])
    return table(["Substances", "Frozen", "Learning", "Learning, as a map"], rows)


def maps() -> str:
    """A faint round domain in 40 × 40 points, and a particle of four points in 100,000."""
    rng, library = np.random.default_rng(0), library_of(10, 400)
    pure, shifts, rows = library.means, library.spectra.shifts, []
    y, x = np.divmod(np.arange(1600), 40)
    inside = (x - 20) ** 2 + (y - 20) ** 2 < 200
    for amount in (0.1, 0.15, 0.2):
        values = pure[0] + np.outer(amount * inside, pure[1]) + rng.normal(0, 0.1, (len(x), len(shifts)))
        run = Spectra(values, shifts, metadata={"x": x, "y": y})
        results = sersplat.train(library).analyze(run), sersplat.analyze(run, library)
        rows.append([f"Domain at {amount:g}: wrong points", *((r.present[:, 1] != inside).sum() for r in results)])
    y, x = np.divmod(np.arange(100_000), 400)
    particle = (x // 2 == 70) & (y // 2 == 31)
    amounts = np.column_stack([1 - 0.7 * particle, 0.5 + 0.5 * np.sin(x / 30), particle])
    values = (amounts @ pure[:3] + rng.normal(0, 0.03, (len(x), len(shifts)))).astype(np.float32)
    result = sersplat.analyze(
        Spectra(values, shifts, metadata={"x": x, "y": y}), Library(library.spectra[np.arange(10) != 2])
    )
    (tally := Tally()).add(result)
    found = np.any(result.present[:, 9:], axis=1)
    counts = f"{found[particle].sum()} of its 4 points and {found[~particle].sum()} others"
    said = f"A particle that the library lacks: found in {counts}."
    return f"{table(['', 'Each point alone', 'With neighbours'], rows)}\n\n{said}\n{tally.headline()}"


def _streamed(count: int) -> Iterator[Spectra]:
    for number, chunk in enumerate(Run.drawn(SEEDS + 2).chunks(count)):
        y, x = np.divmod(2000 * number + np.arange(len(chunk)), 1000)
        yield chunk.replace(metadata={"x": x, "y": y})


def _peak(count: int, analysed: bool) -> None:
    from sersplat.api import stream

    library = Run.drawn(SEEDS + 2).without(0)
    if analysed:
        assert sum(map(len, stream(_streamed(count), library))) == count
    else:
        assert sersplat.discover(_streamed(count), library).spectra == count
    # Not getrusage, whose peak is inherited from the parent process.
    print(int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) >> 10)


def memory() -> str:
    """A map that comes from a generator, each in a process of its own. Linux only."""
    rows = []
    for count, analysed in [(50_000, False), (1_000_000, False), (50_000, True), (200_000, True)]:
        code = f"from benchmarks.learning import _peak; _peak({count}, {analysed})"
        peak = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        rows.append(["Analysed" if analysed else "Learnt from", f"{count:,}", f"{int(peak):,} MB"])
    return table(["", "Spectra", "Peak memory"], rows)


PARTS = {part.__name__: part for part in (invented, calls, recovery, blind, cost, maps, memory)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    print(hardware())
    with threads(1), sersplat.listening(lambda _: None, Warned):
        for name in parser.parse_args().parts or PARTS:
            print(f"\n{PARTS[name].__doc__}\n\n{PARTS[name]()}", flush=True)
