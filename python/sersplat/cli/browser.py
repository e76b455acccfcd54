"""`sersplat app`."""

import threading
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sersplat.cli.messages import say


def app(
    folder: Annotated[
        Path | None,
        Argument(metavar="[FOLDER]", help="Where libraries, methods and runs are kept. [default: Documents/sersplat]"),
    ] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, show_default=False, help="[default: a free one]")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Only print the address.")] = False,
    also: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="A further folder that may be read or watched. Repeatable.")
    ] = None,
) -> None:
    """Do it all in the browser: analyse, watch a folder, keep libraries and build methods.

    \b
    Examples:
      sersplat app
      sersplat app pesticides/ --also /mnt/raman
    """
    import webbrowser

    import platformdirs

    from sersplat.app.server import serving

    folder = folder or platformdirs.user_documents_path() / "sersplat"
    with serving(folder, port, also or ()) as served:
        typer.echo(served.address)
        if not served.quit:
            say("note", f"an app is serving {folder} already, at this address")
            if not no_browser:
                webbrowser.open(served.address)
            return
        say("note", f"keeping everything in {folder}. Ctrl-C, or Quit on the page, ends the app")
        if not no_browser:
            # Some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[served.address], daemon=True).start()
        # With a timeout, since on Windows Ctrl-C does not end a wait without one.
        while not served.quit.wait(0.2):
            pass
