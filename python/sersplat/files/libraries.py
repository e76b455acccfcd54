"""Files and folders to a library."""

from typing import Any

from sersplat.data.library import Library
from sersplat.files.reading import Source


def read_library(paths: Any, laser: float | None = None) -> Library:
    return Library(*Source(paths, laser))
