"""The pages put together, with what all of them share."""

import mimetypes
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from flask import Flask, Response, jsonify, render_template, request
from werkzeug.exceptions import HTTPException

from sersplat.app import uploads
from sersplat.app.guards import guard
from sersplat.app.views import analysis, libraries, limits, methods, runs, unknowns
from sersplat.app.views.common import Bench
from sersplat.errors import SersplatError
from sersplat.files.escaping import printable
from sersplat.report import wording


def create_site(bench: Bench, token: str, port: int) -> Flask:
    # Windows takes these from its registry, where other programs change them, and browsers refuse a wrong one.
    for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(kind, suffix)
    site = Flask(__package__)
    site.config.update(BENCH=bench, MAX_FORM_PARTS=uploads.MOST_FILES + 1000)
    site.jinja_options = {"undefined": jinja2.StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    site.jinja_env.filters |= {"plain": wording.plain, "counted": wording.counted}
    site.jinja_env.globals |= {"bench": bench, "uploads": uploads, "request": request}
    guard(site, token, port)
    for view in (analysis, runs, libraries, methods, limits, unknowns):
        site.register_blueprint(view.pages)

    @site.get('/shared/<any("tables.css", "page.css", "page.js", "plotly.js"):name>')
    def shared(name: str) -> Response:
        kind = "text/css" if name.endswith(".css") else "text/javascript"
        return Response(_shared(name), mimetype=kind, headers={"Cache-Control": "private, max-age=3600"})

    @site.post("/quit")
    def quit() -> Response:
        response = jsonify(closed=True)
        response.call_on_close(bench.quit.set)
        return response

    @site.errorhandler(HTTPException)
    @site.errorhandler(SersplatError)
    @site.errorhandler(OSError)
    def refuse(error: Exception) -> tuple[Any, int]:
        status, message = 400, printable(bench.space.shortened(str(error)))
        if isinstance(error, HTTPException):
            status, message = error.code or 500, error.description or error.name
        if status == 403:
            return Response(message, mimetype="text/plain"), status
        if status == 413:
            message = f"at most {uploads.LIMIT} can be dropped at once"
        posted = request.method == "POST"
        return jsonify(error=message) if posted else render_template("refusal.html", message=message), status

    return site


@cache
def _shared(name: str) -> str:
    """The report's own styles and charts."""
    if name == "plotly.js":
        from plotly.offline import get_plotlyjs

        return get_plotlyjs()
    return (files("sersplat.report") / "static" / name).read_text(encoding="utf-8")
