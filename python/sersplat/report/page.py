"""The templates, and writing a page."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from sersplat.errors import UsageError
from sersplat.files.outputs import check_output, output_path
from sersplat.report import answers, certificate, wording
from sersplat.report.packing import pack_arrays


def check_report(path: Path, inputs: Sequence[Path]) -> None:
    """Refuse now, before the work, what `write_page` would refuse."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"cannot write the report to {path}: its name must end in .html")
    check_output(path, inputs)


def write_page(path: Path, inputs: Sequence[Path], html: str) -> None:
    with output_path(path, inputs) as temporary:
        temporary.write_bytes(html.encode())


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def parts() -> Any:
    """The macros of `parts.html`."""
    return _templates().get_template("parts.html").module


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    for function in (wording.bands, wording.chance, wording.counted, wording.meaning, wording.percent, wording.plain):
        templates.filters[function.__name__] = function
    templates.filters["pack"] = pack_arrays
    templates.globals |= {"static": _static, "plotly": _plotly, "DOUBT": answers.DOUBT, "RULE": certificate.RULE}
    return templates


def _static(name: str) -> Markup:
    return Markup((files(__package__) / "static" / name).read_text(encoding="utf-8"))


def _plotly() -> Markup:
    from plotly.offline import get_plotlyjs

    return Markup(get_plotlyjs())
