"""Only whoever has the printed address may use the app, and no other page may use it through their browser."""

import secrets

from flask import Flask, Response, abort, request

HOSTS = ("127.0.0.1", "localhost")
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; script-src 'unsafe-inline'; "
    "style-src 'unsafe-inline'; img-src data: blob:; form-action 'none'; frame-ancestors 'self'"
)
"""A report is a file that anyone may have written, so its scripts get no hold on the app."""
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def sandboxed(report: bytes) -> Response:
    return Response(report, mimetype="text/html", headers={"Content-Security-Policy": REPORT_POLICY})


def guard(app: Flask, token: str, port: int) -> None:
    # Cookies are shared between ports, so two apps need two names.
    cookie = f"sersplat-{port}"
    hosts = {f"{host}:{port}".removesuffix(":80") for host in HOSTS}

    def is_token(given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), token.encode())

    @app.before_request
    def check() -> None:
        host = request.headers.get("Host")
        if host not in hosts:
            abort(403, "This app answers only at the address that it printed.")
        # Another port of this computer counts as the same site, so SameSite alone would let it in.
        foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "This request comes from another page.")
        if not (is_token(request.args.get("token")) or (is_token(request.cookies.get(cookie)) and not foreign)):
            abort(403, "Open the address that sersplat printed, with its token, or start sersplat again.")

    @app.after_request
    def finish(response: Response) -> Response:
        if response.status_code != 403 and is_token(request.args.get("token")):
            response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response
