"""What `save`, `plot` and a notebook make of each data type. See `data.backends.Reports`.

Plotly and Jinja2 are slow to import, so each branch loads only what it uses.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sersplat.data.discovery import Discovery
from sersplat.data.explanation import Explanation, Fit
from sersplat.data.result import Result
from sersplat.data.spectra import Spectra
from sersplat.data.validation import Validation
from sersplat.files.spectra_table import write_spectra
from sersplat.files.tables import write_table
from sersplat.report import save_report
from sersplat.report.workbook import write_results

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


def save(value: Any, path: Path, all: bool = False) -> None:
    """As a table or a report, by the path's ending."""
    report = path.suffix.lower() in (".html", ".htm")
    match value:
        case Result() if report:
            save_report(value, path, value.inputs)
        case Result():
            write_results(path, value.chunks(), all, value.inputs)
        case Discovery() if report:
            from sersplat.report.discovery import save_discovery

            save_discovery(value, path, value.inputs)
        case Discovery() if value.components:
            write_spectra(path, value.library.parts, value.inputs, label="substance")
        case Discovery():
            write_table(path, [{"substance": np.empty(0, object)}], value.inputs)
        case Validation():
            from sersplat.report.validation import save_validation

            save_validation(value, path, value.method.inputs)
        case _:
            raise TypeError(f"a {type(value).__name__} cannot be saved")


def figure(value: Any) -> Figure:
    from sersplat.report import figures

    drawings: dict[type, Any] = {
        Spectra: figures.spectra_figure,
        Result: lambda result: figures.result_figure(result.narrowed()),
        Fit: figures.fit_figure,
        Discovery: figures.discovery_figure,
        Explanation: figures.explanation_figure,
    }
    return next(draw for kind, draw in drawings.items() if isinstance(value, kind))(value)


def html(value: Any) -> str:
    from sersplat.report import notebook

    return notebook.spectra_html(value) if isinstance(value, Spectra) else notebook.result_html(value)
