"""Writing a file whole or not at all."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sersplat.errors import SersplatError, UsageError

AnyPath = str | os.PathLike[str]


def writable(path: AnyPath) -> Path:
    """Refuse a path that cannot be written. Returns the file that it stands for, links followed."""
    target = Path(os.path.realpath(path))
    try:
        if not target.parent.is_dir():
            raise UsageError(f"cannot write {path}: there is no folder {target.parent}. Create it first")
        if target.exists():
            if not target.is_file():
                raise UsageError(f"cannot write {path}: it is a folder or a device. Name a file")
            if not os.access(target, os.W_OK):
                raise UsageError(f"cannot write {path}: it is read-only. Choose another name")
    except OSError as error:
        raise UsageError(_refusal(path, error)) from None
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise UsageError(f"cannot write {path}: no permission to write in {target.parent}. Choose another folder")
    return target


@contextmanager
def atomic_path(path: AnyPath) -> Iterator[Path]:
    """Yield an empty hidden file beside `path`, which takes its place if the block ends without an error."""
    target = writable(path)
    temporary = target.with_name(f".sersplat-{os.urandom(8).hex()}{Path(path).suffix}")
    try:
        with _reported(path):
            temporary.touch(exist_ok=False)
            if target.exists():
                shutil.copymode(target, temporary)
        try:
            yield temporary
        except OSError as error:
            # Other faults may come from the inputs, which are read inside the block.
            if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise SersplatError(_refusal(path, error)) from None
            raise
        with _reported(path):
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def _reported(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SersplatError(_refusal(path, error)) from None


def _refusal(path: AnyPath, error: OSError) -> str:
    return f"cannot write {path}: {error.strerror}. Close it if it is open elsewhere, or choose another place"
