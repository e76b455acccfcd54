"""Trying plugins without installing them."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from uuid import uuid4

from sersplat.errors import UsageError
from sersplat.plugin.hooks import API_VERSION, Entry
from sersplat.plugin.registry import KINDS, Installed, registry

PACKAGE = "under-test"

# An entry names its class by an import path, which a class defined inside a test lacks. This lends it one.
lent = SimpleNamespace()


@contextmanager
def isolated(*hooks: object, **classes: type) -> Iterator[None]:
    """Within the block, this process has the bundled plugins and these, and no others.

    Args:
        hooks: Modules or objects with hook implementations, as an entry point would name them.
        classes: Plugin classes, each under its keyword's name.
    """
    found, prefix = registry(), f"lent{uuid4().hex}_"
    before = found.installed, found.broken
    found.installed, found.broken = [plugin for plugin in found.installed if plugin.package == "sersplat"], []
    try:
        for namespace in hooks:
            found.add(namespace, PACKAGE)
        for name, plugin in classes.items():
            kind = next((kind for kind, base in KINDS.items() if base in getattr(plugin, "__mro__", ())), None)
            if kind is None:
                raise UsageError(f"{name} must subclass one of {', '.join(base.__name__ for base in KINDS.values())}")
            setattr(lent, prefix + name, plugin)
            entry = Entry(name, f"{__name__}:lent.{prefix}{name}", api=API_VERSION)
            found.installed.append(Installed(entry, kind, PACKAGE, ""))
        yield
    finally:
        found.installed, found.broken = before
        for name in classes:
            vars(lent).pop(prefix + name, None)
