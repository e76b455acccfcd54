"""What every kind of plugin has."""

from typing import Any, ClassVar, Protocol

from sersplat.kernels.options import Options


class Plugin(Protocol):
    """The first line of a plugin's docstring is its summary in `sersplat plugins`."""

    Options: ClassVar[Any] = Options
    options: Any

    def __init__(self, options: Any = None) -> None:
        self.options = self.Options() if options is None else options
