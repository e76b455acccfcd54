"""`sersplat plugins`."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sersplat.cli.messages import say
from sersplat.errors import PluginError

if TYPE_CHECKING:
    from sersplat.plugin.registry import Installed


def plugins(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Show this plugin's options.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="As JSON, with each plugin's options.")] = False,
) -> None:
    """List the installed plugins, or one plugin's options and defaults.

    \b
    Examples:
      sersplat plugins
      sersplat plugins arpls
    """
    from sersplat.plugin.registry import KINDS, registry

    found = registry()
    if name:
        chosen = found.find(name)
        chosen.load()
    listed = [chosen] if name else [plugin for kind in KINDS for plugin in found.of_kind(kind)]
    described = [_described(plugin, with_options=as_json or bool(name)) for plugin in listed]
    if as_json:
        typer.echo(json.dumps(described[0] if name else described, indent=2, ensure_ascii=False))
    else:
        from sersplat.cli.display import show_table

        if name:
            about = described[0]
            typer.echo(f"{about['name']}: a {about['kind']} of {about['package']}. {about['summary']}")
            rows = [
                [option, json.dumps(o["default"]) if "default" in o else "required", o["help"]]
                for option, o in about["options"].items()
            ]
            show_table(["option", "default", "meaning"], rows) if rows else typer.echo("It has no options.")
        else:
            keys = ["kind", "name", "package", "summary"]
            show_table(keys, [[about[key] for key in keys] for about in described])
    if not name:
        for problem in dict.fromkeys([*found.broken, *(about["error"] for about in described if "error" in about)]):
            say("warning", problem)


def _described(plugin: Installed, with_options: bool) -> dict[str, Any]:
    from sersplat.plugin.registry import registry

    about: dict[str, Any] = {"name": plugin.entry.name, "kind": plugin.kind, "package": plugin.package}
    about |= {"version": plugin.version, "summary": "(cannot be loaded)"}
    try:
        loaded = plugin.load()
        about["summary"] = (loaded.__doc__ or "").strip().partition("\n")[0]
        if with_options:
            about["options"] = {name: _option(field) for name, field in loaded.Options.model_fields.items()}
        registry().find(plugin.entry.name)
    except PluginError as error:
        about["error"] = str(error)
    return about


def _option(field: Any) -> dict[str, Any]:
    from pydantic_core import to_jsonable_python

    if field.is_required():
        return {"help": field.description or ""}
    return {
        "help": field.description or "",
        "default": to_jsonable_python(field.get_default(call_default_factory=True)),
    }
