"""Unpacking archives and compressed files into a scratch folder, and nowhere else."""

import importlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from sersplat.errors import InputError

ARCHIVES = (".zip", ".tar", ".tgz")
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}

MAX_UNPACKED = 16 << 30
MAX_MEMBERS = 200_000
MAX_RATIO, ANY_RATIO_UP_TO = 200, 64 << 20
"""Measured spectra shrink to a tenth at best, and padding a little further. Only a bomb shrinks 200-fold."""

Member = tuple[str, int, Callable[[], IO[bytes]]]


def unpacked_limit(packed: int) -> int:
    """The most bytes that so many may unpack to."""
    return min(max(MAX_RATIO * packed, ANY_RATIO_UP_TO), MAX_UNPACKED)


def split_name(name: str) -> tuple[str, str, str]:
    """The stem, the ending of the format, and that of any compression: `a`, `.txt`, `.gz`."""
    stem, dot, ending = name.rpartition(".")
    if not stem:
        return name, "", ""
    if f".{ending.lower()}" not in COMPRESSIONS:
        return stem, dot + ending, ""
    inner, dot, suffix = stem.rpartition(".")
    return (inner, dot + suffix, f".{ending}") if inner else (stem, "", f".{ending}")


@contextmanager
def decompressed(path: Path, compression: str) -> Iterator[Path]:
    """A plain copy of the file, for as long as the block lasts."""
    with TemporaryDirectory(prefix="sersplat-") as scratch:
        target = Path(scratch, "".join(split_name(path.name)[:2]))
        with _damage_reported(), importlib.import_module(COMPRESSIONS[compression.lower()]).open(path) as source:
            _copy(source, target, unpacked_limit(path.stat().st_size))
        yield target


def unpack(path: Path, folder: Path) -> None:
    """Only ordinary files are written, each under a name that stays within `folder`."""
    limit, total = unpacked_limit(path.stat().st_size), 0
    folder.mkdir()
    with _damage_reported():
        for count, (name, size, opened) in enumerate(_members(path, limit), 1):
            if count > MAX_MEMBERS:
                raise InputError(f"it holds over {MAX_MEMBERS:,} files: unpack it, and give the folder")
            _check_size(total := total + size, limit)
            parts = [part.replace(":", "_") for part in name.replace("\\", "/").split("/") if part.strip(". ")]
            target = folder.joinpath(*parts)
            if target.exists():
                raise InputError(f"it holds two files called {name!r}: unpack it, and give the folder")
            target.parent.mkdir(parents=True, exist_ok=True)
            with opened() as source:
                _copy(source, target, size)


def _members(path: Path, limit: int) -> Iterator[Member]:
    import tarfile
    import zipfile

    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
            if any(member.flag_bits & 1 for member in members):
                raise InputError("it is locked with a password: unpack it, and give the folder")
            _check_size(sum(member.file_size for member in members), limit)
            yield from ((member.filename, member.file_size, partial(archive.open, member)) for member in members)
        return
    with tarfile.open(path) as tape:
        for entry in tape:
            _check_size(entry.offset_data + entry.size, limit)
            if entry.isfile():
                yield entry.name, entry.size, partial(tape.extractfile, entry)  # type: ignore[misc]
        # A checksum is at the very end.
        _check_size(len(tape.fileobj.read(limit + 1)), limit)


def _copy(source: IO[bytes], target: Path, limit: int) -> None:
    room = shutil.disk_usage(target.parent).free
    with target.open("xb") as file:
        while block := source.read(1 << 20):
            _check_size(file.tell() + len(block), limit)
            if file.tell() + len(block) > room:
                raise InputError("the temporary folder has no room to unpack it: set TMPDIR to another")
            file.write(block)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"it unpacks to over {limit >> 20:,} MiB, the limit for its size: unpack it yourself")


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except NotImplementedError as error:
        raise InputError(f"it is packed in a way that cannot be read ({error}): unpack it yourself") from None
    except Exception as error:  # each of the libraries has errors of its own
        if isinstance(error, PermissionError):
            raise InputError(f"cannot be read: {error.strerror}") from None
        cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
        raise InputError(f"cut off, damaged or not packed as its ending says ({cause}): copy it again") from None
