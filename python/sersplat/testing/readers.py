"""Checks for readers."""

import shutil
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from sersplat.errors import InputError
from sersplat.testing.expect import alike, expect, valid_spectra
from sersplat.testing.subject import Subject


def claims_its_files(subject: Subject) -> None:
    """The entry's `suffixes` match the examples."""
    patterns = subject.installed.entry.suffixes
    for path in subject.examples:
        claimed = any(fnmatchcase(path.name.lower(), f"*{pattern}") for pattern in patterns)
        expect(claimed or not patterns, f"{path.name} ends in none of {patterns}: write them in lower case")


def gives_valid_spectra(subject: Subject) -> None:
    """Each example gives at least one spectrum, in well-formed chunks."""
    for path in subject.examples:
        chunks = list(subject.create().read(path, None))
        for chunk in chunks:
            valid_spectra(chunk)
        expect(sum(map(len, chunks)), f"it finds no spectrum in {path.name}")


def leaves_files_alone(subject: Subject) -> None:
    """Reading changes nothing in the file's folder."""
    for path in subject.examples:
        with TemporaryDirectory() as folder:
            list(subject.create().read(Path(shutil.copy(path, folder)), None))
            after = {file.name: file.is_file() and file.read_bytes() for file in Path(folder).iterdir()}
            expect(after == {path.name: path.read_bytes()}, f"reading {path.name} wrote to its folder")


def reads_alike_anywhere(subject: Subject) -> None:
    """A copy in another folder gives the same spectra, also to a reader that has read before."""
    reader = subject.create()
    for path in subject.examples:
        with TemporaryDirectory(" µ [1]") as folder:
            here, there = (list(reader.read(Path(some), None)) for some in (path, shutil.copy(path, folder)))
            alike(here, there, f"a copy of {path.name} reads differently")


def refuses_damaged_files(subject: Subject) -> None:
    """An empty file or random bytes raise InputError. A cut-off file does too, or gives valid spectra."""
    noise = np.random.default_rng(0).bytes(4096)
    for path in subject.examples:
        whole = path.read_bytes()
        cuts = {f"the first {size} bytes": whole[:size] for size in (7, len(whole) // 10, len(whole) // 2)}
        for what, content in {"an empty file": b"", "random bytes": noise, **cuts}.items():
            with TemporaryDirectory() as folder:
                (damaged := Path(folder, path.name)).write_bytes(content)
                try:
                    chunks = list(subject.create().read(damaged, None))
                except InputError:
                    continue
                except Exception as error:
                    raise AssertionError(f"{what} as {path.name}: {error!r}, not an InputError") from error
                expect(what in cuts, f"it accepts {what} as {path.name}: raise InputError")
                for chunk in chunks:
                    valid_spectra(chunk)


CHECKS = [claims_its_files, gives_valid_spectra, leaves_files_alone, reads_alike_anywhere, refuses_damaged_files]
