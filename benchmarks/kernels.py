"""The Rust kernels against their fastest peers, on simulated spectra: `python -m benchmarks.kernels`.

Exits with 1 if an answer differs from its peer's.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import baselines_rs
import numba  # noqa: F401  pybaselines is slower without it, and would not say so
import numpy as np
from chemotools.baseline import ArPls
from pybaselines import Baseline
from scipy.optimize import nnls
from scipy.signal import savgol_filter

from benchmarks.common import best_of, hardware, table, threads
from benchmarks.simulated import bands
from sersplat import kernels

SHIFTS = np.linspace(400, 1900, 2048)
EQUAL = 1e-7
"""The greatest difference between equal answers, relative to their largest value."""

Job = Callable[[np.ndarray], np.ndarray]


@dataclass
class Case:
    job: str
    peer: str
    spectra: np.ndarray
    ours: Job
    theirs: Job
    same_rule: bool = True
    """False if the peer stops iterating by a rule of its own, so that its answer differs a little."""


def fluorescent(count: int, rng: np.random.Generator) -> np.ndarray:
    glow = rng.uniform(1, 3, (count, 1)) * np.exp(-SHIFTS / rng.uniform(600, 1500, (count, 1)))
    return bands(count, SHIFTS, rng) + glow + rng.normal(0, 0.01, glow.shape)


def arpls(spectra: np.ndarray) -> np.ndarray:
    return kernels.run(spectra, SHIFTS, ["arpls"])[0]


def arpls_cases(spectra: np.ndarray) -> Iterator[Case]:
    fitter = Baseline(SHIFTS)
    chemotools = ArPls(lam=1e5).fit(spectra)
    peers: dict[str, Job] = {
        "pybaselines with numba": lambda rows: rows - [fitter.arpls(row)[0] for row in rows],
        "chemotools": chemotools.transform,
        "baselines-rs": lambda rows: np.array([baselines_rs.correct(row, "arpls") for row in rows]),
    }
    for peer, job in peers.items():
        same_rule = peer.startswith("pybaselines")
        yield Case("arPLS", peer, spectra, arpls, job, same_rule)


def chain_case(spectra: np.ndarray) -> Case:
    grid = np.linspace(500, 1800, 2048)
    fitter = Baseline(grid)
    steps = [
        {"name": "resample", "start": 500, "stop": 1800, "points": 2048},
        {"name": "savgol", "window": 5, "order": 2},
        {"name": "modpoly", "poly_order": 5},
        {"name": "minmax"},
        {"name": "power", "exponent": 1.5},
    ]

    def theirs(rows: np.ndarray) -> np.ndarray:
        rows = savgol_filter([np.interp(grid, SHIFTS, row) for row in rows], 5, 2)
        rows -= [fitter.modpoly(row, poly_order=5)[0] for row in rows]
        rows -= rows.min(axis=1, keepdims=True)
        rows /= rows.max(axis=1, keepdims=True)
        return rows * np.sqrt(rows)

    def ours(rows: np.ndarray) -> np.ndarray:
        return kernels.run(rows, SHIFTS, steps)[0]

    return Case("The two-stage paper's preprocessing", "NumPy, SciPy and pybaselines", spectra, ours, theirs)


def nnls_case(size: int, count: int, rng: np.random.Generator) -> Case:
    """Mixtures of three references. Both sides give the weights and the residual norms."""
    references = bands(size, SHIFTS, rng)
    amounts = rng.permuted(rng.uniform(0.1, 1, (count, size)) * (np.arange(size) < 3), axis=1)
    spectra = amounts @ references + rng.normal(0, 0.01, (count, len(SHIFTS)))

    def theirs(rows: np.ndarray) -> np.ndarray:
        q, r = np.linalg.qr(references.T)
        reduced = rows @ q
        weights, inside = zip(*(nnls(r, row) for row in reduced), strict=True)
        outside = np.vecdot(rows, rows) - np.vecdot(reduced, reduced)
        return np.column_stack([np.array(weights), np.sqrt(np.square(inside) + outside)])

    def ours(rows: np.ndarray) -> np.ndarray:
        return np.column_stack(kernels.nnls(references, rows))

    return Case(f"NNLS, {size} references", "SciPy after one shared QR", spectra, ours, theirs)


def scaling_case(case: Case, spectra: np.ndarray) -> Case:
    def on(count: int) -> Job:
        def job(rows: np.ndarray) -> np.ndarray:
            kernels.set_threads(count)
            return case.ours(rows)

        return job

    return Case(f"{case.job}, two threads", "sersplat, one thread", spectra, on(2), on(1))


def measure(case: Case, repeats: int, clock: Callable[[], float]) -> list[str]:
    with threads(1):
        ours, theirs = case.ours(case.spectra), case.theirs(case.spectra)
        own, peer = (best_of(lambda job=job: job(case.spectra), repeats, clock) for job in (case.ours, case.theirs))
    difference = np.abs(ours - theirs).max() / np.abs(theirs).max()
    if case.same_rule and not difference < EQUAL:
        raise SystemExit(f"{case.job}: the answer differs from that of {case.peer} by {difference:.0e}")
    return [
        case.job,
        f"{own / len(ours) * 1e6:.1f}",
        case.peer,
        f"{peer / len(ours) * 1e6:.1f}",
        f"{peer / own:.2f}×",
        f"{difference:.0e}" + ("" if case.same_rule else " (stops by its own rule)"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="the best of so many runs counts")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; leaves out the two-thread rows")
    arguments = parser.parse_args()
    rng = np.random.default_rng(0)
    spectra = fluorescent(2048, rng)
    baselines, chain = list(arpls_cases(spectra[:256])), chain_case(spectra)
    fits = [nnls_case(size, 2048, rng) for size in (3, 20, 200)]
    cases = [*baselines, chain, *fits]
    if not arguments.cpu_time:
        cases += [scaling_case(baselines[0], spectra), scaling_case(chain, np.tile(spectra, (4, 1)))]
        cases += [scaling_case(fits[-1], np.tile(fits[-1].spectra, (4, 1)))]
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    rows = [measure(case, arguments.repeats, clock) for case in cases]
    print(f"{hardware()}. Simulated spectra of {len(SHIFTS)} points; one thread unless stated; µs a spectrum.\n")
    print(table(["Job", "sersplat", "Peer", "Peer's time", "Speed-up", "Difference"], rows))


if __name__ == "__main__":
    main()
