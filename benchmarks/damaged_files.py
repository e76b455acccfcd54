"""What becomes of the real binary files when they are cut off or a byte of them changes.

Fails if any gives other than a clear error or spectra, or if a cut-off one gives other spectra than the whole.
"""

import tempfile
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import sersplat
from benchmarks.common import SHARED, table
from sersplat.errors import InputError, SersplatWarning

FOLDERS = ("wdf", "spc", "opus", "omnic", "jcamp", "excel")
TRIALS = 400


def outcome(path, content, whole):
    path.write_bytes(content)
    try:
        spectra = sersplat.read(path)
    except InputError:
        return "refused"
    if spectra.intensities.shape != whole.intensities.shape or not np.array_equal(spectra.shifts, whole.shifts):
        return "other"
    changed = np.count_nonzero(spectra.intensities != whole.intensities)
    return "same" if not changed else "one value" if changed == 1 else "other"


def sweep(original, folder):
    content, whole, path = original.read_bytes(), sersplat.read(original), folder / original.name
    sizes = np.linspace(0, len(content) - 1, TRIALS).astype(int)
    cuts = Counter(outcome(path, content[:size], whole) for size in sizes)
    if set(cuts) - {"refused", "same"}:
        raise SystemExit(f"{original.name} was misread when cut off: {cuts}")
    rng, flips = np.random.default_rng(0), Counter()
    # Half of the changes fall in the header, where they do most harm.
    for place in [*rng.integers(0, 640, TRIALS // 2), *rng.integers(0, len(content), TRIALS // 2)]:
        changed = bytearray(content)
        changed[place] ^= rng.integers(1, 256)
        flips[outcome(path, changed, whole)] += 1
    return [cuts["refused"], cuts["same"], *(flips[kind] for kind in ("refused", "same", "one value", "other"))]


def main():
    warnings.simplefilter("error")
    warnings.simplefilter("ignore", SersplatWarning)
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in FOLDERS:
            files = sorted((SHARED / "formats" / name).iterdir())
            rows.append([name, len(files), *np.sum([sweep(file, Path(scratch)) for file in files], axis=0)])
    header = ["format", "files", "cut: refused", "cut: same", "byte: refused", "byte: same", "one value", "other"]
    print(table(header, rows))


if __name__ == "__main__":
    main()
