"""`sersplat-app`: the app, started without a terminal."""

import sys
import webbrowser
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from tempfile import NamedTemporaryFile

from sersplat.cli import main


def windowed() -> None:
    """If it fails, what it said is opened instead."""
    with redirect_stderr(StringIO()) as said:
        try:
            main(["app", *sys.argv[1:]])
        except SystemExit as ended:
            status = ended.code
    if status in (1, 2):
        with NamedTemporaryFile("w", encoding="utf-8-sig", prefix="sersplat-", suffix=".txt", delete=False) as file:
            file.write(said.getvalue())
        webbrowser.open(Path(file.name).as_uri())
    sys.exit(status)
