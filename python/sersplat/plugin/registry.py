"""Finding plugins, and loading each on first use."""

from __future__ import annotations

import difflib
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Any

import pluggy

from sersplat.errors import PluginError, UsageError
from sersplat.events import warn
from sersplat.kernels.options import validated
from sersplat.plugin import hooks
from sersplat.plugin.kinds import Decision, Model, Preprocessor, Quantifier, Simulator
from sersplat.plugin.reader import Reader

KINDS: dict[str, type] = {
    "reader": Reader,
    "preprocessor": Preprocessor,
    "simulator": Simulator,
    "model": Model,
    "decision": Decision,
    "quantifier": Quantifier,
}


@dataclass(frozen=True)
class Installed:
    """A plugin that a package has announced."""

    entry: hooks.Entry
    kind: str
    package: str
    version: str

    def load(self) -> Any:
        """The plugin's class."""
        who = f"the plugin {self.entry.name!r} of {self.package}"
        if not hooks.OLDEST_API <= self.entry.api <= hooks.API_VERSION:
            raise PluginError(
                f"{who} was written for plugin API {self.entry.api}, and this sersplat has API {hooks.API_VERSION}: "
                f"upgrade {self.package if self.entry.api < hooks.API_VERSION else 'sersplat'}"
            )
        try:
            found = pkgutil.resolve_name(self.entry.target)
        except UsageError as error:
            raise PluginError(f"{who} cannot be used: {error}") from None
        except Exception as error:  # someone else's import can raise anything
            raise PluginError(f"{who} fails to import ({error!r}): reinstall or upgrade {self.package}") from error
        if KINDS[self.kind] not in getattr(found, "__mro__", ()):
            raise PluginError(f"{who} must subclass sersplat.plugin.{KINDS[self.kind].__name__}")
        if lacking := sorted(found.__abstractmethods__):
            raise PluginError(f"{who} does not define {', '.join(lacking)}: upgrade {self.package}")
        return found

    def create(self, options: Mapping[str, Any] | None = None) -> Any:
        """An instance with validated options."""
        plugin = self.load()
        return plugin(validated(self.entry.name, plugin.Options, options or {}))


class Registry:
    """The plugins of every package in the entry-point group `sersplat`.

    `broken` holds a message for each package whose hooks failed; the others still work.
    """

    def __init__(self) -> None:
        self.installed: list[Installed] = []
        self.broken: list[str] = []
        for point in entry_points(group="sersplat"):
            about = point.dist.metadata if point.dist else None
            package, version = (about["Name"], about["Version"]) if about else (point.module, "")
            try:
                self.add(point.load(), package, version)
            except Exception as error:  # someone else's import can raise anything
                self.broken.append(f"the plugins of {package} fail to load ({error!r}): reinstall or remove it")

    def add(self, namespace: object, package: str, version: str = "") -> None:
        """Take the plugins that the hook implementations in a module or object announce."""
        manager = pluggy.PluginManager("sersplat")
        manager.add_hookspecs(hooks)
        manager.register(namespace)
        manager.check_pending()
        found = [
            (entry, kind)
            for kind in KINDS
            for entries in getattr(manager.hook, f"sersplat_{kind}s")()
            for entry in entries
        ]
        if not all(isinstance(entry, hooks.Entry) for entry, _ in found):
            raise TypeError("a hook must return a list of sersplat.plugin.Entry")
        self.installed += [Installed(entry, kind, package, version) for entry, kind in found]

    def of_kind(self, kind: str) -> list[Installed]:
        return [plugin for plugin in self.installed if plugin.kind == kind]

    def find(self, name: str) -> Installed:
        """By name, or by `package:name` where two packages use the same one."""
        package, _, bare = name.rpartition(":")
        found = [p for p in self.installed if p.entry.name == bare and package in ("", p.package)]
        if len(found) > 1 and (bundled := [plugin for plugin in found if plugin.package == "sersplat"]):
            # The defaults are named too, and a user could not mend a clash in a name that they never typed.
            others = " or ".join(f"{plugin.package}:{bare}" for plugin in found if plugin not in bundled)
            warn(f"{len(found)} plugins are called {bare!r}: the bundled one is used unless you name {others}")
            return bundled[0]
        if len(found) > 1:
            choices = " or ".join(f"{plugin.package}:{bare}" for plugin in found)
            raise PluginError(f"{len(found)} plugins are called {bare!r}: name one as {choices}, or remove a package")
        if not found:
            close = difflib.get_close_matches(bare.lower(), [plugin.entry.name for plugin in self.installed], n=1)
            hint = f"Did you mean {close[0]!r}? " if close else ""
            broken = "".join(f". Note that {message}" for message in self.broken)
            raise UsageError(f"no plugin is called {name!r}. {hint}`sersplat plugins` lists them{broken}")
        return found[0]


@cache
def registry() -> Registry:
    return Registry()
