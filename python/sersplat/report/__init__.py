"""Results for people: the HTML report, figures, and what the terminal and a notebook show.

`wording`, `answers`, `tally` and `scores` serve the terminal too, and import neither plotly nor Jinja2.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sersplat.data.result import Result


def save_report(result: Result, path: Path, inputs: Sequence[Path] = ()) -> None:
    """One HTML file that needs no network. `inputs` are the files and folders to record with their hashes."""
    from sersplat.report.analysis import Report

    report = Report(path, inputs)
    for chunk in result.chunks():
        report.add(chunk)
    report.write(warnings=result.warnings)
