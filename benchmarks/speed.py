"""Every timing in docs/performance.md. It takes over half an hour, on an otherwise idle machine.

python -m benchmarks.speed
"""

import os
import subprocess
import sys

from benchmarks.common import hardware
from sersplat import kernels

PARTS = (
    "analysis",
    "commands",
    "reading",
    "report",
    "app",
    "evaluation",
    "calibration",
    "search",
    "learning",
    "kernels",
)
LEVELS = ("baseline", "avx2", "avx512")


def main() -> None:
    runs: list[tuple[str, dict[str, str]]] = [(name, {}) for name in PARTS]
    lower = LEVELS[: LEVELS.index(kernels.simd_level())]
    runs += [(name, {"SERSPLAT_SIMD": level}) for level in lower for name in ("analysis", "kernels")]
    print(hardware())
    failed = []
    for name, environment in runs:
        print(f"\n## {name}", *(f"{key}={value}" for key, value in environment.items()), "\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=os.environ | environment).returncode:
            failed.append(name)
    sys.exit(f"failed, or missed a target: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
