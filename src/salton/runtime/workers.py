"""The threads of one index."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from salton.runtime.budget import spend
from salton.runtime.cores import usable_cores as usable_cores

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
# It is told how many documents are done, and of about how many, if that is known.
Progress = Callable[[int, int | None], object]


class _OneBlasThread:
    """While our threads each multiply matrices, BLAS's own would only contend with them."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limits = _blas().limit(limits=1)
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limits.restore_original_limits()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    # OpenMP keeps its limit for each thread, so one that another thread restored would stay.
    return ThreadpoolController().select(threading_layer="pthreads")


one_blas_thread = _OneBlasThread()


class Workers:
    def __init__(self, threads: int | None = None) -> None:
        self.threads = threads or usable_cores()
        self._pool = ThreadPoolExecutor(self.threads, "salton")

    def map(self, work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
        """Runs `work` on each item. The caller takes part, so a busy pool delays nobody."""
        if len(items) == 1:
            return [work(items[0])]
        waiting = deque(enumerate(items))
        outcomes: dict[int, Outcome] = {}

        def drain() -> None:
            try:
                while True:
                    try:
                        number, item = waiting.popleft()
                    except IndexError:
                        return
                    spend()
                    outcomes[number] = work(item)
            finally:
                waiting.clear()

        helpers = []
        with suppress(RuntimeError):  # Once the pool is closed, the caller finishes the work alone.
            for _ in range(min(self.threads, len(items)) - 1):
                helpers.append(self._pool.submit(copy_context().run, drain))
        try:
            drain()
        finally:
            for helper in helpers:
                if not helper.cancel():
                    helper.result()
        return [outcomes[number] for number in range(len(items))]

    def stream(self, work: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """Runs `work` on each item while the next is produced, in any order."""
        # A spare thread runs while another waits for the disk or for Python's lock.
        width = self.threads + (self.threads > 1)
        running: set[Future[Outcome]] = set()
        with ThreadPoolExecutor(width, "salton") as pool:
            for item in items:
                spend()
                running.add(pool.submit(copy_context().run, work, item))
                del item  # The item would otherwise live until the next one is whole.
                if len(running) == width:
                    done, running = wait(running, return_when=FIRST_COMPLETED)
                    yield from map(Future.result, done)
            yield from map(Future.result, as_completed(running))

    def close(self) -> None:
        self._pool.shutdown()
