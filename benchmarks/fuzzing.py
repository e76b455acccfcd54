"""Mutated files of every format, through the readers.

python -m benchmarks.fuzzing [--minutes 12] [--only PATTERN] [--seed N] [--keep FOLDER]

A finding is a crash, a hang, a stray warning, an error that is no clear refusal, a text file that reads otherwise
in a folder than alone, or any other file that reads otherwise when cut off than whole.
The files that gave one are kept. It needs `fork`, so it does not run on Windows.
"""

import argparse
import gzip
import io
import json
import multiprocessing
import random
import re
import resource
import shutil
import signal
import sys
import tarfile
import tempfile
import time
import warnings
import zipfile
from collections import Counter
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import SHARED, table
from sersplat import Spectra
from sersplat.builtin.readers.text import Text
from sersplat.errors import InputError, SersplatWarning
from sersplat.files.reading import Source
from sersplat.files.spectra_table import write_spectra

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import instrument_files as made
import text_tables

MOST_SECONDS, MOST_BYTES, LARGEST_SEED, CUTS = 10, 4 << 30, 100_000, 100
WORDS = [b"", b'"', b"\n", b",", b";", b"\t", b" ", b".", b"-", b"e999", b"#", b"##", b"=", b"[", b"]", b"(", b"\xff"]
WORDS += [
    b"\0",
    b"0",
    b"9" * 30,
    b"nan",
    b"1e-320",
    b"?",
    b"nm",
    b"%",
    b"x",
    b"sample",
    b"\nExposure (ms),",
    b"\xc2\xb2",
]
NUMBERS = [b"\0" * 4, b"\xff" * 4, b"\xff\xff\xff\x7f", b"\0\0\0\x80", b"\1\0\0\0", b"\0\0\x80\x7f", b"\0\0\1\0"]


def seeds(folder):
    """Each file's name and content: the tests' own, and the small real ones."""
    values, shifts = made.counts(4), made.SHIFTS
    arrays = {"shifts": shifts, "spectra": values, "x": np.arange(4.0), "objective": "x50"}
    nexus = {"@NX_class": "NXdata", "@signal": "y", "y": values, "x": (shifts, {"units": "1/cm"})}
    yield from {
        "a.wdf": made.wdf(values, origins=[(3, 5, np.arange(4.0))]),
        "a.spc": made.spc(values, kinds=(13, 4, 2), planes=(2, 1, 2), log="Exposure_time=Time: 5\r\nAccumulations=2"),
        "own.spc": made.spc(values, x="directory", y="<i2"),
        "old.spc": made.old_spc(values),
        "a.0": made.opus(values),
        "a.spg": made.omnic(values),
        "a.jdx": made.jcamp(values[:1]),
        "plain.jdx": made.jcamp(values[:1], "AFFN"),
        "a.spe": made.lightfield(values),
        "old.spe": made.winspec(values),
        "a.xml": made.labspec_xml(values),
        "a.mat": made.matlab(made.witec_map(values)),
        "packed.mat": made.matlab(arrays, compress=True),
        "new.mat": made.matlab_73(made.witec_map(values)),
        "a.h5": made.hdf5({"entry": {"data": nexus, "source": {"wavelength": 785, "name": "a"}}}),
        "a.json": json.dumps(arrays, default=np.ndarray.tolist).encode(),
        "match1.txt": made.truematch(values[:2]),
        "match2.txt": made.truematch(values[:2], 2),
        "rows.csv": made.enlighten_rows(values[:2]),
        "a (Y-Axis).txt": "\n".join(map(str, values.flat)).encode(),
    }.items()
    for name in ("own.jdx", "a.npz"):
        write_spectra(folder / name, [Spectra(values, shifts, metadata={"filter": "D1", "exposure": 2})])
        yield name, (folder / name).read_bytes()
    text = text_tables.pair(values[0], shifts).encode()
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("run/a.txt", text)
    with tarfile.open(fileobj=(tape := io.BytesIO()), mode="w") as archive:
        archive.add(folder / "own.jdx", "run/a.jdx")
    yield from {"a.zip": packed.getvalue(), "a.tar": tape.getvalue(), "a.txt.gz": gzip.compress(text)}.items()
    notes = "#Acq. time (s)=\t2\n#ND Filter=\t10%\n#Laser=532nm\n#Objective=x50\n#Range (nm)=500...600\nPower,5,6\n"
    for layout in text_tables.LAYOUTS:
        rows = text_tables.cells(layout, ["a", "b", "c"], text_tables.SHIFTS, text_tables.intensities(3))
        for number in range(3):
            dialect = text_tables.Dialect.draw(random.Random(f"{layout}{number}"))
            dialect.above += notes * (number == 0)
            yield f"{layout} {number}.txt", dialect.dump(rows)
    for path in sorted([*SHARED.glob("field/*.*"), *SHARED.glob("formats/*/*")]):
        if path.stat().st_size < LARGEST_SEED:
            yield path.name, path.read_bytes()


def mutated(content, rng):
    data = bytearray(content)
    for _ in range(rng.choice([1, 1, 1, 2, 4, 16])):
        # Most structure lies at a file's two ends.
        at = rng.choice([rng.randrange(len(data) + 1), rng.randrange(800), max(len(data) - rng.randrange(1500), 0)])
        kind = rng.randrange(6)
        if kind == 0:
            data[at : at + 1] = bytes([rng.randrange(256)])
        elif kind == 1:
            data[at & ~3 : (at & ~3) + 4] = rng.choice(NUMBERS)
        elif kind == 2:
            data[at : at + rng.choice([0, 1, 5, 200])] = rng.choice(WORDS) * rng.choice([1, 1, 1, 3000])
        elif kind == 3:
            start = rng.randrange(len(content))
            data[at : at + rng.choice([0, 40])] = content[start : start + rng.choice([8, 40, 400])]
        elif kind == 4 and (token := re.compile(rb"[\w.]+").search(data, at)):
            data[token.start() : token.end()] = rng.choice(WORDS)
        elif rng.random() < 0.3:
            del data[at:]
    return bytes(data)


def outcome(path):
    try:
        source = Source(path)
        alone = list(source)
        if source.failures:
            raise InputError(source.failures[0])
    except InputError as error:
        if " failed on it (" in str(error) or "MemoryError" in str(error) or "Unable to allocate" in str(error):
            raise
        alone = []
    if path.suffix in (".txt", ".csv") and (together := Text().read_together([path])):
        np.testing.assert_equal(
            *([(c.intensities, c.shifts, c.metadata) for c in each] for each in (alone, together.values()))
        )
    return "read" if alone else "refused"


def cut_off(path, content):
    """A text table that ends at a line break is a whole one. Any other format can tell that it was cut."""
    counts, whole = Counter(), [chunk.intensities for chunk in Source(path)]
    for size in np.linspace(0, len(content) - 1, CUTS).astype(int):
        path.write_bytes(content[:size])
        if (said := outcome(path)) == "read":
            left = [chunk.intensities for chunk in Source(path)]
            if len(left) != len(whole) or not all(map(partial(np.array_equal, equal_nan=True), left, whole)):
                print(path.name, said := "finding", f"misread when cut to {size} bytes", flush=True)
        counts[said] += 1
    return counts


def work(path, content, rng, until, pipe):
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    while time.monotonic() < until:
        path.write_bytes(mutated(content, rng))
        signal.alarm(MOST_SECONDS)
        try:
            pipe.send(outcome(path))
        except Exception as error:
            pipe.send(f"finding: {error!r}"[:300])
            return


def fuzz(path, content, seconds, rng, keep):
    counts, until = Counter(), time.monotonic() + seconds
    while time.monotonic() < until:
        here, there = multiprocessing.Pipe(duplex=False)
        arguments = (path, content, random.Random(rng.random()), until, there)
        (worker := multiprocessing.get_context("fork").Process(target=work, args=arguments)).start()
        there.close()
        said = ""
        try:
            while True:
                counts[(said := here.recv()).partition(":")[0]] += 1
        except EOFError:
            worker.join()
        if worker.exitcode:
            counts["finding"] += 1
            said = "finding: " + ("a hang" if worker.exitcode == -signal.SIGALRM else f"a crash, {worker.exitcode}")
        if said.startswith("finding"):
            keep.mkdir(parents=True, exist_ok=True)
            print(shutil.copy(path, keep / f"{rng.randrange(10**6)} {path.name}"), said, flush=True)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=12)
    parser.add_argument("--only", default="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path(tempfile.gettempdir(), "sersplat-findings"))
    options = parser.parse_args()
    rng, totals = random.Random(options.seed), {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        np.savetxt(folder / "a (X-Axis).txt", made.SHIFTS)
        files = [(name, content) for name, content in seeds(folder) if fnmatch(name, options.only)]
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", SersplatWarning)
        for name, content in files:
            (path := folder / name).write_bytes(content)
            # Reading it first also spares the workers their imports.
            is_whole = outcome(path) == "read" and path.suffix not in (".txt", ".csv")
            counts = cut_off(path, content) if is_whole else Counter()
            counts += fuzz(path, content, 60 * options.minutes / len(files), rng, options.keep)
            totals.setdefault(path.suffix.lower(), Counter()).update(counts)
    totals["all"] = sum(totals.values(), Counter())
    columns = ["read", "refused", "finding"]
    print(table(["ending", *columns], [[name, *(each[key] for key in columns)] for name, each in totals.items()]))
    raise SystemExit(bool(totals["all"]["finding"]))


if __name__ == "__main__":
    main()
