"""What every kind of plugin has."""

from typing import Any, ClassVar, Protocol

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """A plugin's options. Each field's `description` is its help text."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Plugin(Protocol):
    """The first line of a plugin's docstring is its summary in `sersplat plugins`."""

    Options: ClassVar[Any] = Options
    options: Any

    def __init__(self, options: Any = None) -> None:
        self.options = self.Options() if options is None else options
