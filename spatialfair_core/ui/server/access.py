"""Who may use the server: this machine alone or, beyond loopback, holders of the access key."""

import ipaddress
import os
import re
import secrets
from urllib.parse import quote, urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

KEY_VARIABLE = "SPATIALFAIR_ACCESS_KEY"
KEY_COOKIE, VISITOR_COOKIE = "spatialfair_key", "spatialfair_visitor"

_VISITOR = re.compile("[0-9a-f]{32}")
_COOKIE_SECONDS = 365 * 24 * 3600


def access_key() -> str | None:
    """Set when the server is shared."""
    return os.environ.get(KEY_VARIABLE) or None


class Gate:
    """Middleware in front of every route and of the WebSocket."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else _intercept(HTTPConnection(scope))
        if answer and scope["type"] == "websocket":
            await WebSocketClose(code=1008)(scope, receive, send)
        else:
            await (answer or self._app)(scope, receive, send)


def _intercept(connection: HTTPConnection) -> Response | None:
    """The response that ends this request at the gate, or None to let it in."""
    host, origin = connection.headers.get("host", ""), connection.headers.get("origin")
    if origin and urlsplit(origin).netloc != host:
        return PlainTextResponse("Requests from other sites are refused.", 403)
    key = access_key()
    if key is None:
        # The Host header is checked too, or a web page could reach us by rebinding its own name.
        client = connection.client.host if connection.client else ""
        if _is_loopback(client) and _is_loopback(urlsplit(f"//{host}").hostname or ""):
            return None
        return PlainTextResponse("Open 127.0.0.1, or share with: spatialfair --host 0.0.0.0", 403)

    visitor = connection.cookies.get(VISITOR_COOKIE, "")
    if _matches(connection.query_params.get("key", ""), key):
        asked = connection.url.remove_query_params("key")
        # Relative, so that it stays on this server whatever the path is.
        welcome = RedirectResponse(
            f"./{quote(asked.path.rpartition('/')[2])}?{asked.query}".rstrip("?")
        )
        visitor = visitor if _VISITOR.fullmatch(visitor) else secrets.token_hex(16)
        for name, value in ((KEY_COOKIE, key), (VISITOR_COOKIE, visitor)):
            welcome.set_cookie(name, value, _COOKIE_SECONDS, httponly=True)
        return welcome
    if _matches(connection.cookies.get(KEY_COOKIE, ""), key) and _VISITOR.fullmatch(visitor):
        return None
    return PlainTextResponse("Open the link with the access key that the server printed.", 403)


def _matches(given: str, key: str) -> bool:
    return secrets.compare_digest(given.encode(), key.encode())


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
