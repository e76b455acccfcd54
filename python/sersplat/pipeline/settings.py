"""What the user asked for, and the plugin that fills each place."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any

from sersplat.data.backends import PluginOptions
from sersplat.errors import InputError, UsageError
from sersplat.plugin.kinds import Chain
from sersplat.plugin.registry import Installed, registry

DEFAULT_MODEL, DEFAULT_DECISION, DEFAULT_SIMULATOR = "unmix", "threshold", "linear"
DEFAULT_QUANTIFIER, DESPIKE = "calibration", "despike"


@dataclass(frozen=True)
class Choice:
    """A plugin made with its options."""

    installed: Installed
    plugin: Any

    @classmethod
    def of(cls, name: str, options: Mapping[str, Any]) -> Choice:
        installed = registry().find(name)
        return cls(installed, installed.create(options))

    @property
    def name(self) -> str:
        return self.installed.entry.name

    def describe(self) -> dict[str, Any]:
        """With every option spelled out, so that a later change of defaults leaves a stored method alone."""
        about = {"name": self.name, "package": self.installed.package, "version": self.installed.version}
        return about | {"options": self.plugin.options.model_dump(mode="json")}


@dataclass(frozen=True)
class Settings:
    """`options[plugin][option]` reaches that plugin wherever it runs, in a model's own chain too."""

    plugins: Chain = ()
    options: PluginOptions = field(default_factory=dict)
    seed: int = 0
    audit: bool | str = True

    def __post_init__(self) -> None:
        if isinstance(self.plugins, str | Mapping):
            object.__setattr__(self, "plugins", [self.plugins])
        if not isinstance(self.plugins, Sequence):
            raise UsageError(f'plugins must be a list, such as ["two_stage"], not {self.plugins!r}')
        if not isinstance(self.seed, int) or not 0 <= self.seed < 2**32:
            raise UsageError(f"seed must be a whole number from 0 to {2**32 - 1}, not {self.seed!r}")
        if not isinstance(self.audit, bool | str):
            raise UsageError(f"audit must be true, false or a model's name, not {self.audit!r}")
        for name, options in self.options.items():
            if not isinstance(options, Mapping):
                raise UsageError(f"{name!r} is no setting: there are plugins, seed, audit and a table for each plugin")
            registry().find(name)

    @classmethod
    def read(cls, path: str | PathLike[str]) -> Settings:
        try:
            table = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise InputError(f"{path}: cannot be read as TOML: {error}") from None
        general = {key: table.pop(key) for key in ("plugins", "seed", "audit") if key in table}
        return cls(options=table, **general)

    def updated(
        self,
        plugins: Chain = (),
        options: PluginOptions | None = None,
        seed: int | None = None,
        audit: bool | str | None = None,
    ) -> Settings:
        """With further plugins after these, and with whatever else is given taking over."""
        more = Settings(plugins, options or {})
        names = {**self.options, **more.options}
        return replace(
            self,
            plugins=[*self.plugins, *(plugin for plugin in more.plugins if plugin not in self.plugins)],
            options={name: {**self.options.get(name, {}), **more.options.get(name, {})} for name in names},
            seed=self.seed if seed is None else seed,
            audit=self.audit if audit is None else audit,
        )

    def choose(self, plugin: str | Mapping[str, Any]) -> Choice:
        if isinstance(plugin, str):
            plugin = {"name": plugin}
        if not isinstance(plugin, Mapping) or not isinstance(plugin.get("name"), str):
            raise UsageError(f'a plugin is a name or {{"name": ..., option: value}}, not {plugin!r}')
        own = {key: value for key, value in plugin.items() if key != "name"}
        return Choice.of(plugin["name"], {**own, **self.options.get(plugin["name"].rpartition(":")[2], {})})

    def named(self, kind: str) -> list[Choice]:
        return [choice for choice in map(self.choose, self.plugins) if choice.installed.kind == kind]

    def single(self, kind: str) -> Choice | None:
        named = self.named(kind)
        if len(named) > 1:
            raise UsageError(f"{named[0].name} and {named[1].name} are both of the kind {kind!r}: name only one")
        return named[0] if named else None

    @property
    def only_readers(self) -> bool:
        named = [self.choose(plugin).installed for plugin in self.plugins]
        return all(plugin.kind == "reader" for plugin in (*named, *map(registry().find, self.options)))

    def allow(self, *kinds: str) -> None:
        """Refuse plugins that the job at hand would pass over."""
        for choice in map(self.choose, self.plugins):
            if choice.installed.kind not in kinds:
                raise UsageError(f"{choice.name} is a {choice.installed.kind}; here name a {' or a '.join(kinds)}")

    def check_used(self, choices: Sequence[Choice]) -> None:
        """Refuse options that would change nothing."""
        used = {choice.name for choice in choices} | {reader.entry.name for reader in registry().of_kind("reader")}
        if idle := [name for name in self.options if name not in used]:
            raise UsageError(f"options are set for {idle[0]}, which is not in use: add --plugin {idle[0]}")


def as_settings(config: str | PathLike[str] | Settings | None) -> Settings:
    return config if isinstance(config, Settings) else Settings.read(config) if config else Settings()
