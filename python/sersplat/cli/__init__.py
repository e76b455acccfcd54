"""The command line: a thin layer over the Python API."""

import signal
import sys
import warnings
from typing import Annotated, Any

import typer

from sersplat.cli import analyze, convert, demo, evaluate, library, plugins, preprocess, simulate, train
from sersplat.cli.interrupt import interruptible
from sersplat.cli.messages import say
from sersplat.errors import SersplatError, SersplatWarning, UsageError

app = typer.Typer(
    help="Say what is in Raman and SERS samples, how much, how sure that is, and what is left unexplained.",
    epilog="Start with: sersplat demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    analyze.analyze,
    train.train,
    evaluate.evaluate,
    convert.convert,
    preprocess.preprocess,
    simulate.simulate,
    library.library,
    plugins.plugins,
    demo.demo,
):
    app.command(no_args_is_help=False)(command)


def _show_version(wanted: bool) -> None:
    if wanted:
        import sersplat

        typer.echo(f"sersplat {sersplat.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    return None


def main(arguments: list[str] | None = None) -> None:
    """Exit 0: done; 1: failed, or some inputs were unreadable; 2: wrong usage; 130: interrupted."""
    said: set[str] = set()

    def show_once(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in said:
            said.add(str(message))
            say("warning", str(message))

    # As an exception, so that temporary files are removed on the way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with warnings.catch_warnings():
        warnings.simplefilter("always", SersplatWarning)
        warnings.showwarning = show_once
        try:
            with interruptible():
                app(arguments, prog_name="sersplat")
        except KeyboardInterrupt:
            sys.exit(130)
        except (SersplatError, OSError) as error:
            say("error", str(error))
            sys.exit(2 if isinstance(error, UsageError) else 1)
