"""Arguments that several commands share."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from sersplat.cli.messages import say
from sersplat.errors import UsageError

if TYPE_CHECKING:
    from sersplat.condition.axis import AxisCorrection
    from sersplat.data.library import Library
    from sersplat.data.mixtures import Mixtures
    from sersplat.files.reading import Source
    from sersplat.pipeline.settings import Settings

SpectraPaths = Annotated[list[Path], Argument(metavar="SPECTRA", help="Files or folders of spectra.")]
LibraryPaths = Annotated[
    list[Path] | None,
    Option("--library", "-l", metavar="PATH", help="References: a table, or a folder of substances. Repeatable."),
]
MethodPath = Annotated[Path | None, Option("--method", "-m", metavar="FILE", help="A method from `sersplat train`.")]
Plugins = Annotated[
    list[str] | None, Option("--plugin", "-p", metavar="NAME", help="A plugin of any kind. Repeatable.")
]
Config = Annotated[Path | None, Option("--config", metavar="FILE.toml", help="Plugins and their options.")]
Assignments = Annotated[
    list[str] | None, Option("--set", metavar="PLUGIN.OPTION=VALUE", help="One option of a plugin. Repeatable.")
]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="For training and simulation. [default: 0]")]
Device = Annotated[str, Option("--device", metavar="auto|cpu|cuda", help="Where networks run.")]
Threads = Annotated[int | None, Option("--threads", metavar="N", min=1, max=1024, help="[default: every core]")]
Laser = Annotated[float | None, Option("--laser", metavar="NM", help="The laser line, for axes in nanometres.")]
Standards = Annotated[
    list[Path] | None, Option("--standards", metavar="SPECTRA", help="Known mixtures. Needs --amounts. Repeatable.")
]
Amounts = Annotated[Path | None, Option("--amounts", metavar="TABLE", help="What is in each standard.")]
AxisStandard = Annotated[
    Path | None,
    Option(
        "--axis-standard", metavar="FILE", help="Set the axis by polystyrene, silicon, acetaminophen or cyclohexane."
    ),
]
LimitsPath = Annotated[
    Path | None, Option("--limits", metavar="TABLE", help="`substance`, `limit` and `unit`, for a verdict on each.")
]
Report = Annotated[Path | None, Option("--report", metavar="FILE.html", help="Also write a report.")]


def read_settings(
    plugins: list[str] | None, config: Path | None, assignments: list[str] | None, seed: int | None = None
) -> Settings:
    from sersplat.pipeline.settings import Settings

    options: dict[str, dict[str, Any]] = {}
    for assignment in assignments or ():
        target, equals, value = assignment.partition("=")
        plugin, _, option = target.strip().partition(".")
        if not (equals and plugin and option):
            raise UsageError(f"--set takes PLUGIN.OPTION=VALUE, such as arpls.lam=1e6, not {assignment!r}")
        options.setdefault(plugin, {})[option] = _value(value)
    return (Settings.read(config) if config else Settings()).updated(plugins or (), options, seed)


def _value(text: str) -> Any:
    """Lists and tables as TOML writes them. The option's own type reads anything else."""
    if not text.lstrip().startswith(("[", "{")):
        return text
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"--set cannot read {text!r} as a TOML list or table: {error}") from None


def read_assumed(assumptions: list[str] | None) -> dict[str, str]:
    pairs = [assumption.partition("=") for assumption in assumptions or ()]
    if wrong := [key for key, equals, _ in pairs if not equals]:
        raise UsageError(f"--assume takes SETTING=VALUE, such as exposure=5s, not {wrong[0]!r}")
    return {key.strip(): value for key, _, value in pairs}


def use_threads(threads: int | None) -> None:
    if threads:
        from sersplat.kernels import set_threads

        set_threads(threads)


def open_source(paths: Sequence[Path], settings: Settings, laser: float | None, locate: bool = False) -> Source:
    from sersplat.files.reading import Source

    reader = choice.plugin if (choice := settings.single("reader")) else None
    return Source(paths, laser=laser, reader=reader, locate=locate, options=settings.options)


def read_axis(path: Path | None, settings: Settings, laser: float | None) -> AxisCorrection | None:
    """It says what it will correct."""
    if not path:
        return None
    from sersplat.pipeline.inputs import as_axis

    axis = as_axis(open_source([path], settings, laser))
    say("note", str(axis))
    return axis


def read_library(paths: list[Path] | None, settings: Settings, laser: float | None) -> Library:
    from sersplat.data.library import Library

    return Library.read(*paths, laser=laser, options=settings.options) if paths else Library()


def read_known(
    spectra: list[Path] | None, table: Path | None, flags: str, settings: Settings, laser: float | None
) -> Mixtures | None:
    """Spectra with the table of their contents."""
    if not spectra and not table:
        return None
    if not spectra or not table:
        raise UsageError(f"{flags} go together: give both")
    from sersplat.data.mixtures import Mixtures

    return Mixtures.read(spectra, table, laser, settings.options)


def given(*paths: Sequence[Path] | Path | None) -> list[Path]:
    """Every input, so that no output replaces one."""
    return [path for some in paths if some for path in ([some] if isinstance(some, Path) else some)]
