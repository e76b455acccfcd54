"""What the readers of binary formats share."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import Field

from sersplat.data.spectra import CHUNK_VALUES
from sersplat.errors import SersplatError
from sersplat.plugin import MAX_POINTS, InputError, Options, Reader, Spectra


class GuardedReader(Reader):
    """A reader on someone else's parser, which may raise anything at all on a damaged file."""

    format: ClassVar[str]
    portable = True

    @abstractmethod
    def spectra(self, path: Path, laser: float | None) -> Iterator[Spectra]:
        """As `read`, but free to raise any error where the file is damaged."""

    def read(self, path: Path, laser: float | None = None) -> Iterator[Spectra]:
        path.open("rb").close()  # a missing or forbidden file is not a damaged one
        try:
            chunks = self.spectra(path, laser)
            while True:
                # Any four bytes are a float, and those that are no numbers end up masked.
                with np.errstate(all="ignore"):
                    chunk = next(chunks, None)
                if chunk is None:
                    return
                yield chunk
        except (SersplatError, ImportError, Warning):
            raise
        except BaseException as error:
            # A panic in a library written in Rust is no Exception, and its class cannot be imported.
            if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
                raise
            cause = (str(error).strip() or type(error).__name__).splitlines()[0][:200]
            raise InputError(
                f"cut off, damaged or not in the {self.format} format ({cause}): copy or export it again"
            ) from error


def require(sound: object, otherwise: str) -> None:
    """For checks of a file's structure. `GuardedReader` words the refusal."""
    if not sound:
        raise ValueError(otherwise)


def chunk_rows(points: int) -> int:
    """How many spectra make a chunk. An absurd number of points is refused before anything is allocated."""
    if not 2 <= points <= MAX_POINTS:
        raise InputError(f"it declares {points:,} points a spectrum, not 2 to {MAX_POINTS:,}: export it again")
    return max(CHUNK_VALUES // points, 1)


class Relabelled(Options):
    """The options of a format whose files say which technique they hold, and are sometimes wrong."""

    raman: bool = Field(False, description="Take a file for Raman spectra, whatever technique it is labelled as.")


def not_raman(what: str, reader: str = "") -> InputError:
    """`reader` is the name of one that has the `Relabelled` options."""
    mend = f". If only its label is wrong, give --set {reader}.raman=true" if reader else ""
    return InputError(f"it holds {what}, not a Raman spectrum: export Raman intensity against Raman shift{mend}")
