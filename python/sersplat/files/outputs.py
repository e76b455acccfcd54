"""Outputs never replace an input."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from sersplat.errors import UsageError
from sersplat.files.folders import AnyPath, Listing
from sersplat.files.loading import Loader
from sersplat.plugin.atomic import atomic_path, writable


def check_output(path: AnyPath, inputs: Iterable[AnyPath] = ()) -> Path:
    """Refuse a path that cannot or must not be written. Returns the file that it stands for, links followed."""
    target, read = writable(path), list(inputs)
    if read and target.exists() and any(file.path.samefile(target) for file in Listing.of(read, Loader().takes).found):
        raise UsageError(
            f"cannot write {path}: it is one of the inputs, or lies among them in an input folder. "
            "Write the output somewhere else"
        )
    return target


def output_path(path: AnyPath, inputs: Iterable[AnyPath]) -> AbstractContextManager[Path]:
    """As `atomic_path`. `inputs` are the files and folders being read, none of which may be replaced."""
    check_output(path, inputs)
    return atomic_path(path)
