"""Checks for every kind of plugin."""

import json
import re

from sersplat.errors import UsageError
from sersplat.kernels.options import Options
from sersplat.testing.expect import expect
from sersplat.testing.subject import Subject


def is_documented(subject: Subject) -> None:
    """The name can be typed in `--set`, the class has a docstring, and each option has a description."""
    plugin, name = subject.installed.load(), subject.installed.entry.name
    expect(re.fullmatch(r"[a-z][a-z0-9_-]*", name), f"{name!r} is not made of lower-case letters, digits, _ and -")
    expect((plugin.__doc__ or "").strip(), "the class has no docstring for `sersplat plugins` to show")
    bare = [option for option, field in plugin.Options.model_fields.items() if not field.description]
    expect(not bare, f"give a Field(description=...) to: {', '.join(bare)}")


def validates_options(subject: Subject) -> None:
    """A misspelt option is refused, and so is NaN for a number."""
    options = subject.create().options
    expect(isinstance(options, Options), "its Options must subclass sersplat.plugin.Options")
    expect("name" not in type(options).model_fields, "an option called `name` cannot be given in a chain: rename it")
    numbers = [option for option, value in options if type(value) in (int, float)]
    for option in ("no_such_option", *numbers):
        try:
            subject.installed.create({**subject.options, option: float("nan")})
        except UsageError:
            continue
        raise AssertionError(f"it accepts {option} = nan")


def options_survive_json(subject: Subject) -> None:
    """The options come back the same from JSON, as a method file holds them."""
    options = subject.create().options
    again = subject.installed.create(json.loads(json.dumps(options.model_dump(mode="json")))).options
    expect(again.model_dump() == options.model_dump(), f"{options!r} comes back from JSON as {again!r}")


CHECKS = [is_documented, validates_options, options_survive_json]
