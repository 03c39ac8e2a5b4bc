"""Decides who may ask, by the Host, the Origin and the token of each request."""

import hmac
import socket
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from salton.errors import AccessError
from salton.server.options import ServeOptions, address_in, is_loopback
from salton.server.refusals import Refusal

# These say nothing of the documents. The page asks for the token itself.
_OPEN_PATHS = ("/", "/health", "/openapi.json")
_POLICY = b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


class Guard:
    def __init__(self, app: ASGIApp, options: ServeOptions) -> None:
        self._app = app
        self._is_local = is_loopback(options.host)
        own = () if self._is_local else (options.host, socket.gethostname())
        self._names = {name.lower() for name in (*own, *options.allow_host)}
        self._proxied = {
            f"{s}://{n}".lower().encode() for n in self._names for s in ("http", "https")
        }
        self._token = options.token and options.token.encode()
        self._answers_to = lru_cache(maxsize=64)(self._is_own_host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        refusal = self._refusal(scope["path"], dict(scope["headers"]))
        await (refusal.response() if refusal else self._app)(scope, receive, send_guarded)

    def _refusal(self, path: str, headers: dict[bytes, bytes]) -> Refusal | None:
        host, origin = headers.get(b"host", b"").lower(), headers.get(b"origin")
        if not self._answers_to(host):
            name = host.decode("latin-1")[:100]
            cure = "if that is its name, start it with --allow-host"
            return Refusal(403, AccessError(f"this server is not the Host {name!r}; {cure}"))
        is_foreign = path != "/" and headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
        if is_foreign or origin not in (
            None,
            b"http://" + host,
            b"https://" + host,
            *self._proxied,
        ):
            return Refusal(403, AccessError("a page from another Origin may not use this server"))
        if self._token and path not in _OPEN_PATHS and not path.startswith("/page/"):
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if not (scheme.lower() == b"bearer" and hmac.compare_digest(token, self._token)):
                error = AccessError("this server needs its token: Authorization: Bearer TOKEN")
                return Refusal(401, error, www_authenticate="Bearer")
        return None

    def _is_own_host(self, host: bytes) -> bool:
        """A page elsewhere can point its own name at this server, but it cannot be an address."""
        try:
            name = urlsplit(f"//{host.decode()}").hostname or ""
        except ValueError:
            return False
        is_address = not self._is_local and address_in(name) is not None
        return b"@" not in host and (is_loopback(name) or is_address or name in self._names)
