"""Uvicorn's processes, on a socket that is bound before anything slow happens."""

import gc
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import uvicorn
from uvicorn.supervisors import Multiprocess

from salton.api.index import Index
from salton.api.warmup import warm_up
from salton.errors import ServerError
from salton.runtime.workers import usable_cores
from salton.server.connections import BoundedProtocol
from salton.server.options import ServeOptions

_MAX_WORKERS = 8  # Each worker holds its own copy of the model.
_GRACE_SECONDS = 30


@dataclass(frozen=True)
class Site:
    """What each process needs, and can be sent."""

    open_index: Callable[..., Index]  # takes `threads`
    options: ServeOptions
    say: Callable[[str], None]
    is_in_process: bool = True


def serve(site: Site) -> None:
    """Serves until SIGINT or SIGTERM, and then answers the requests in hand."""
    options = site.options
    workers = options.workers or min(usable_cores(), _MAX_WORKERS)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _bound(options) as listener, tempfile.TemporaryDirectory(".salton") as scratch:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = scratch
        host = f"[{options.host}]" if ":" in options.host else options.host
        url = f"http://{host}:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            _Factory(site, max(1, usable_cores() // workers), Path(scratch, "ready"), url),
            factory=True,
            workers=workers,
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            http=BoundedProtocol,
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_GRACE_SECONDS,
            timeout_worker_healthcheck=120,
        )
        if workers == 1:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
            return
        # The parent goes first, so that a fault is told once, and the kernels are compiled once.
        with site.open_index(threads=None) as index:
            warm_up(index, options.rerank)
        Multiprocess(config, [listener]).run()


def _bound(options: ServeOptions) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in options.host else socket.AF_INET)
    try:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((options.host, options.port))
        listener.listen()  # Another server could otherwise bind the port while this one warms up.
    except (OSError, UnicodeError, TypeError) as error:
        listener.close()
        raise ServerError(
            f"cannot listen on {options.host} port {options.port} ({error}); choose another --port"
        ) from None
    return listener


@dataclass(frozen=True)
class _Factory:
    site: Site
    threads: int
    announced: Path
    url: str

    def __call__(self) -> Any:
        # This import must follow the setting of Prometheus's folder.
        from salton.server.app import create_app

        site = self.site
        index = site.open_index(threads=self.threads)
        with ThreadPoolExecutor(1) as pool:  # Ray will not be waited for on the event loop.
            pool.submit(warm_up, index, site.options.rerank).result()
        app = create_app(index, site.options, site.is_in_process)
        # Each full collection would otherwise stall requests while it walks the libraries.
        gc.freeze()
        if parent := multiprocessing.parent_process():
            threading.Thread(target=_stop_after, args=(parent,), daemon=True).start()
        with suppress(FileExistsError):
            self.announced.touch(exist_ok=False)
            site.say(f"serving {len(index):,} documents at {self.url}; press Ctrl-C to stop")
        return app


def _stop_after(parent: BaseProcess) -> None:
    """A parent that is killed cannot stop its workers."""
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
