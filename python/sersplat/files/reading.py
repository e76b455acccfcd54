"""Files and folders to a stream of spectra."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sersplat.data.spectra import Spectra
from sersplat.plugin.registry import registry


class Source:
    def __init__(self, paths: Any, laser: float | None = None, reader: Any = None, locate: bool = False) -> None:
        self.files = [Path(path) for path in paths]
        self.failures: list[str] = []
        self.skipped: list[Path] = []
        self.laser, self.reader = laser, reader or registry().find("text").create()

    def __iter__(self) -> Iterator[Spectra]:
        for path in self.files:
            yield from self.reader.read(path, self.laser)


def read(*paths: Any, laser: float | None = None) -> Spectra:
    return Spectra.concat(list(Source(paths, laser)))
