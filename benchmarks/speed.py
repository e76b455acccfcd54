"""Every table of docs/performance.md, in its order. Run it on an otherwise idle machine.

python -m benchmarks.speed
"""

import subprocess
import sys
import time

from benchmarks.common import hardware

SECTIONS = {
    "The default analysis": ["analysis", "levels", "large"],
    "Searching": ["search"],
    "Learning from a run": ["learning blind cost"],
    "Calibrating": ["calibration", "evaluation"],
    "The app": ["app"],
    "Commands": ["commands cold each"],
    "Reading": ["reading"],
    "The report": ["report"],
    "Kernels": ["kernels"],
}


def main() -> None:
    print(hardware())
    failed = []
    for title, parts in SECTIONS.items():
        print(f"\n## {title}")
        for part in parts:
            print(f"\n`{part}`\n", flush=True)
            start = time.perf_counter()
            # A process each, so that no part finds another's imports, threads or memory.
            if subprocess.run([sys.executable, "-m", *f"benchmarks.{part}".split()]).returncode:
                failed.append(part)
            print(f"({part}: {time.perf_counter() - start:.0f} s)", file=sys.stderr)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
