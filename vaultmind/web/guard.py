"""Middleware that checks each request's host, origin and token, and sets the security headers."""

import hmac

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vaultmind.web.bundle import ASSETS

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_OLD_ADDRESS_PAGE = (
    '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">'
    '<meta name="color-scheme" content="light dark"><title>VaultMind</title><h1>This address is out of date</h1>'
    "<p>Paste the one that <code>git vault ui</code> printed last into this tab, which still has the text that you "
    "had not saved.</p></html>"
)


class Guard:
    """Middleware that refuses a request from a foreign host or origin, or without the token.

    The token comes in a header or the query. A cookie would also go to every other port of 127.0.0.1.
    """

    def __init__(self, app: ASGIApp, *, token: str, port: int) -> None:
        self._app = app
        self._token = token.encode()
        self._hosts = {name if port == 80 else f"{name}:{port}" for name in ("127.0.0.1", "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(HTTPConnection(scope)) or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:  # another site's name, pointed at this machine
            return _refused(403, "This server answers only at 127.0.0.1; use the address that `git vault ui` printed.")
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refused(403, "Other sites cannot use this server; open the address that `git vault ui` printed.")
        if request.scope["path"].startswith(f"{ASSETS}/"):  # the script and styles, which hold nothing of the vault
            return None
        given = request.headers.get("authorization", "").removeprefix("Bearer ") or request.query_params.get(
            "token", ""
        )
        if not hmac.compare_digest(given.encode(errors="replace"), self._token):
            if request.scope["path"] == "/":  # a tab from an earlier launch was reloaded
                return HTMLResponse(_OLD_ADDRESS_PAGE, 401)
            return _refused(401, "The token is missing or out of date; open the address that `git vault ui` printed.")
        return None


def _refused(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)
