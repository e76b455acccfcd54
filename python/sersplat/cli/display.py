"""Tables for the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sersplat.data.result import Result
from sersplat.evaluation import Evaluation
from sersplat.files.escaping import printable


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Every cell is shown as the text that it is."""
    table = Table(*header, box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console().print(table)


def show_results(results: Iterable[Result], all: bool) -> None:
    keys = ["sample", "substance", "probability", "share", "amount", "flags"]
    for result in results:
        table = result.columns(all)
        cells = zip(*(table[key] for key in keys), strict=True)
        show_table(keys, ([cell if isinstance(cell, str) else f"{cell:.3g}" for cell in row] for row in cells))


def show_evaluation(evaluation: Evaluation) -> None:
    show_table(["accuracy"], [[f"{evaluation.accuracy:.3f}"]])


def show_beside_truth(result: Result, evaluation: Evaluation) -> None:
    show_results([result], all=False)
    show_evaluation(evaluation)
