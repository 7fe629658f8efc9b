"""The middleware that admits only the workbench's own page."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK_ADDRESS = "127.0.0.1"

_RESPONSE_HEADERS = {
    # Reports carry their own style elements, and their figures as data URLs.
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class AccessControl:
    """Requires `token` as the first path segment, and this server as Host and Origin.

    The token is in the path because a browser sends a cookie to every port of a host, and cannot
    add a header to the request for a module or a style sheet.
    """

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app = app
        self._token = token.encode()
        suffix = "" if port == 80 else f":{port}"
        self._hosts = {LOOPBACK_ADDRESS + suffix, "localhost" + suffix}

    def _find_error(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        if (host := headers.get("host")) not in self._hosts:
            return "The Host header does not name this server."
        if headers.get("origin") not in (None, f"http://{host}"):
            return "The Origin header does not name this server."
        segment = scope["path"].removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(segment.encode(errors="replace"), self._token):
            return "The address lacks the current token. Open the one that `otsuite serve` printed."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        error = self._find_error(scope)
        app = PlainTextResponse(error, 403) if error else self._app
        await app(scope, receive, send_with_headers)
