"""`sersplat evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sersplat.cli import options as o
from sersplat.cli.messages import say


def evaluate(
    result: Annotated[Path, Argument(metavar="RESULT", help="A table from `analyze --output`, best made with --all.")],
    truth: Annotated[Path, Option(metavar="TABLE", help="`sample`, then the amount of each substance, or 1 and 0.")],
    method: Annotated[
        Path | None, Option("--method", "-m", metavar="FILE", help="Compare the errors with this method's validation.")
    ] = None,
    report: o.Report = None,
) -> None:
    """Score a result against the truth.

    \b
    Example:
      sersplat evaluate result.csv --truth truth.csv --method sugars.sersplat --report evaluation.html
    """
    import sersplat
    from sersplat.cli.deliver import command_line
    from sersplat.cli.display import show_evaluation, show_simulated
    from sersplat.report.tally import count_simulated

    if report:
        from sersplat.report.page import check_report

        check_report(report, o.given(result, truth, method))
    answers = sersplat.Result.read(result)
    evaluation = sersplat.evaluate(answers, truth, sersplat.Method.load(method) if method else None)
    show_simulated(count_simulated(answers), len(answers))
    show_evaluation(evaluation)
    if report:
        from sersplat.report.evaluation import save_evaluation

        save_evaluation(evaluation, answers, report, o.given(result, truth, method), command_line())
        say("note", f"wrote the report to {report}")
