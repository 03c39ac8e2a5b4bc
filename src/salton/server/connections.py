"""Closes connections that hold a descriptor without finishing a request.

Uvicorn times out only an idle connection, and any byte that arrives cancels that. This builds on
its protocol class, which is not public API.
"""

import asyncio
import sys
from functools import cache
from typing import ClassVar

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEADER_SECONDS = 10
MAX_HEADER_BYTES = 64 << 10
_SEND_SECONDS = 60
_MAX_CONNECTIONS = 10_000


class BoundedProtocol(HttpToolsProtocol):
    # The connections with no request in hand, the longest waiting first.
    _waiting: ClassVar[dict["BoundedProtocol", None]] = {}
    _timer: asyncio.TimerHandle | None = None
    _send_timer: asyncio.TimerHandle | None = None
    _header_bytes = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Callers who send nothing must not keep out those who do.
        if len(self.connections) > _max_connections() and self._waiting:
            next(iter(self._waiting))._drop()
        self._waiting[self] = None
        self._timer = self.loop.call_later(HEADER_SECONDS, self._drop)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        if self._send_timer:
            self._send_timer.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self in self._waiting and self._timer is None:
            # These bytes start a request, or are the body of one that was refused unread.
            self._timer = self.loop.call_later(HEADER_SECONDS, self._drop)
        if self.headers is not None and self.scope.get("method") is None:
            self._header_bytes += len(data)
            if self._header_bytes > MAX_HEADER_BYTES:
                self.send_400_response(f"The headers are over {MAX_HEADER_BYTES >> 10} KiB.")

    def on_headers_complete(self) -> None:
        self._stop_waiting()
        self._header_bytes = 0
        super().on_headers_complete()

    def on_response_complete(self) -> None:
        if not (self.pipeline or self.transport.is_closing()):
            self._waiting[self] = None
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._send_timer = self.loop.call_later(_SEND_SECONDS, self._drop)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self._send_timer:
            self._send_timer.cancel()

    def _stop_waiting(self) -> None:
        self._waiting.pop(self, None)
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _drop(self) -> None:
        self._stop_waiting()
        self.transport.abort()


@cache
def _max_connections() -> int:
    """Half of the process's descriptors, which leaves the rest for the index's files."""
    if sys.platform == "win32":
        return _MAX_CONNECTIONS
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return _MAX_CONNECTIONS if limit < 0 else min(_MAX_CONNECTIONS, limit // 2)
