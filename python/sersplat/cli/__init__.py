"""The command line: a thin layer over the Python API."""

import signal
import sys
from typing import Annotated

import typer

from sersplat.cli import (
    analyze,
    browser,
    convert,
    demo,
    discover,
    evaluate,
    library,
    plugins,
    preprocess,
    search,
    simulate,
    train,
    watch,
)
from sersplat.cli.interrupt import interruptible
from sersplat.cli.messages import Messages, say
from sersplat.errors import SersplatError, UsageError
from sersplat.events import PassedOver, Unreadable, Warned, listening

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
    search.search,
    discover.discover,
    train.train,
    evaluate.evaluate,
    watch.watch,
    convert.convert,
    preprocess.preprocess,
    simulate.simulate,
    library.library,
    plugins.plugins,
    demo.demo,
    browser.app,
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
    # As exceptions, so that temporary files are removed on the way out.
    for ending in (number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")):
        # Under `nohup` a hang-up is ignored, and stays so.
        if signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    messages = Messages()
    try:
        with interruptible(), listening(messages.take, Warned, Unreadable, PassedOver):
            app(arguments, prog_name="sersplat")
    except KeyboardInterrupt:
        sys.exit(130)
    except (SersplatError, OSError) as error:
        say("error", str(error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except SystemExit as done:
        if done.code:
            raise
        sys.exit(messages.close())
