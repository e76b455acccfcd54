"""The answer so far, in the report's words."""

from collections.abc import Iterable

from sersplat.app.runs import Run
from sersplat.data.result import Result
from sersplat.report import page, wording
from sersplat.report.answers import Answer
from sersplat.report.certificate import Certificate
from sersplat.report.listing import columns_for, row_html
from sersplat.report.tally import Tally

PREVIEWED = 20


class Summary:
    """Keeps a run's headline up to date: its verdicts if it has limits, and else what was found."""

    def __init__(self, run: Run) -> None:
        self._run, self._certificate, self.tally = run, Certificate(), Tally()

    def add(self, result: Result) -> None:
        run, tally = self._run, self.tally
        tally.add(result)
        self._certificate.add(result)
        simulated = wording.simulation_notice(tally.simulated, tally.samples)
        run.headline, run.cautions = (self._certificate or tally).headline(), f"{tally.cautions()} {simulated}".strip()
        run.unexplained = tally.flags["unknown"]


def table(some: Iterable[Answer], result: Result) -> str:
    """Rows as the report has them."""
    shown, substances = list(some), len(result.substances)
    columns = columns_for(shown, substances)
    others = len(columns) < substances
    rows = "".join(row_html(answer, columns, others) for answer in shown)
    parts = page.parts()
    return f'<table class="answer">{parts.head(columns, others)}<tbody>{rows}</tbody></table>{parts.key()}'
