"""What the cluster needs of a method."""

from typing import Protocol

from sersplat.data.result import Result
from sersplat.data.spectra import Spectra


class Portable(Protocol):
    """It pickles as the content of its file, so that a worker rebuilds it from the plugins installed there."""

    def judge(self, spectra: Spectra) -> Result: ...

    def versions(self) -> dict[str, str]: ...
