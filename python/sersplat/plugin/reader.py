"""The kind of plugin that turns files into spectra."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Protocol

from sersplat.data.spectra import Spectra
from sersplat.plugin.base import Plugin


class Reader(Plugin, Protocol):
    portable: ClassVar[bool] = False
    """Whether a file is worth sending to a cluster's worker to be read. There it has no neighbouring files."""

    @abstractmethod
    def read(self, path: Path, laser: float | None = None) -> Iterator[Spectra]:
        """The file's spectra, in chunks of bounded size. `laser` is the user's laser line in nm.

        Raise `InputError` with the cause and the mend; the caller adds the file's name.
        """

    def read_together(self, paths: Sequence[Path], laser: float | None = None) -> dict[int, Spectra]:
        """What `read` would give for those of the files that hold one spectrum and are quicker to read in bulk.

        Each entry is the place of a file, and a spectrum for it and for each next file that is like it.
        """
        return {}
