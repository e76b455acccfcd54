"""`sersplat evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sersplat.cli import options as o


def evaluate(
    result: Annotated[Path, Argument(metavar="RESULT", help="A table from `analyze --output`, best made with --all.")],
    truth: Annotated[Path, Option(metavar="TABLE", help="`sample`, then the amount of each substance, or 1 and 0.")],
    report: o.Report = None,
) -> None:
    """Score a result against the truth.

    \b
    Example:
      sersplat evaluate result.csv --truth truth.csv --report evaluation.html
    """
    import sersplat
    from sersplat.cli.display import show_evaluation

    show_evaluation(sersplat.evaluate(result, truth))
