"""The data types from their files: what `Library.read` and the like call. See `data.backends.Readers`."""

from collections.abc import Sequence
from pathlib import Path

from sersplat.data.backends import FilePath, PluginOptions
from sersplat.data.mixtures import Mixtures
from sersplat.errors import InputError
from sersplat.files.frames import read_frame
from sersplat.files.libraries import read_library
from sersplat.files.reading import read
from sersplat.files.results import read_result
from sersplat.files.truth import read_truth

__all__ = ["read_frame", "read_library", "read_mixtures", "read_result"]


def read_mixtures(
    spectra: Sequence[FilePath], amounts: FilePath, laser: float | None, options: PluginOptions | None
) -> Mixtures:
    truth, measured = read_truth(amounts), read(*spectra, laser=laser, options=options)
    try:
        return Mixtures.from_truth(measured.replace(sources=(*measured.sources, Path(amounts).absolute())), truth)
    except InputError as error:
        raise InputError(f"{amounts}: {error}") from None
