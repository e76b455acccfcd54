"""Options, checked by pydantic: those of the kernels' steps, and those of any plugin."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from sersplat.errors import UsageError


class Options(BaseModel):
    """A plugin's options. Each field's `description` is its help text."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


def validated(name: str, schema: type[Options], given: Mapping[str, Any]) -> Options:
    """With defaults filled in. `name` is the plugin's, for the error."""
    try:
        return schema(**given)
    except ValidationError as error:
        first = error.errors()[0]
    option = ".".join(map(str, first["loc"][:1]))
    if first["type"] == "extra_forbidden":
        raise UsageError(
            f"{name} has no option {option!r}; its options are: {', '.join(schema.model_fields) or 'none'}"
        )
    if first["type"] == "missing":
        fault = f"{name}: the option {option!r} is required"
    else:
        culprit = f"{name}.{option} = {first['input']!r}" if option else name
        fault = f"{culprit}: {first['msg'].removeprefix('Value error, ')}"
    raise UsageError(f"{fault}. See `sersplat plugins {name}`")
