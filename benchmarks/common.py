"""What the benchmarks share: the data's folder, timing, thread limits and the printed table."""

import os
import platform
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sersplat import kernels

SHARED = Path(os.environ.get("SERSPLAT_SHARED", Path(__file__).resolve().parents[2] / "shared"))
ENOUGH = 3.0  # seconds spent on one job


def best_of(job: Callable[[], object], repeats: int = 5, clock: Callable[[], float] = time.perf_counter) -> float:
    """Seconds that the fastest of several calls takes. A long one varies little, and is repeated less."""
    seconds: list[float] = []
    while len(seconds) < repeats and sum(seconds) < ENOUGH:
        start = clock()
        job()
        seconds.append(clock() - start)
    return min(seconds)


@contextmanager
def threads(count: int = 1) -> Iterator[None]:
    """Hold sersplat, and every BLAS and OpenMP library imported so far, to `count` threads."""
    from threadpoolctl import threadpool_limits

    before = kernels.threads()
    kernels.set_threads(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        kernels.set_threads(before)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def hardware() -> str:
    """One line that says what the figures were measured on."""
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    processor = models[0] if models else platform.processor() or platform.machine()
    return (
        f"{processor}, {os.cpu_count()} cores, {kernels.simd_level()}, "
        f"{platform.system()}, Python {platform.python_version()}"
    )
