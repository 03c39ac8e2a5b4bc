"""From a request to its operation and back, through a bounded queue."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from salton import wire
from salton.budget import Budget, current_budget
from salton.documents import for_json
from salton.errors import AccessError, SaltonError, ServerError
from salton.index import Index
from salton.server import bodies, searching
from salton.server.metrics import Metrics
from salton.server.operation import Operation
from salton.server.options import ServeOptions
from salton.server.refusals import Refusal

_SLOW_FACTOR = 20
# Most requests are over sooner, and are spared the cost of watching for their caller's leaving.
_UNWATCHED_SECONDS = 0.05
_STALLED_SECONDS = 5
_BRIEF_OPTIONS = {"query", "mode", "k"}
_BRIEF_CHARACTERS, _BRIEF_HITS = 2000, 100


class Answering:
    def __init__(self, index: Index, options: ServeOptions, is_in_process: bool) -> None:
        self.metrics = Metrics(index)
        self._index, self._options, self._is_in_process = index, options, is_in_process
        self._held = 0
        self._queued: dict[int, float] = {}  # when each search that has no thread yet came
        # Apart, so that writes and evaluations never leave a search without a thread.
        self._pools = ThreadPoolExecutor(16 if is_in_process else 32), ThreadPoolExecutor(2)

    async def answer(self, operation: Operation, request: Request) -> Response:
        started = time.perf_counter()
        self._held += 1
        try:
            response = Response(
                await self._content(operation, request), 200, None, "application/json"
            )
        except Refusal as refusal:
            response = refusal.response()
        except SaltonError as error:
            response = Refusal.of(error).response()
        finally:
            self._held -= 1
        self.metrics.record(operation.path, response.status_code, time.perf_counter() - started)
        return response

    def is_stalled(self) -> bool:
        """Whether searches are waiting long for a thread."""
        now = time.perf_counter()
        return now - min(list(self._queued.values()), default=now) > _STALLED_SECONDS

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(cancel_futures=True)

    async def _content(self, operation: Operation, request: Request) -> bytes:
        if operation.writes and not self._options.writable:
            cure = "to change it, start the server with a token and --writable"
            raise Refusal(403, AccessError(f"this index is read-only here; {cure}"))
        if self._held > self._options.queue:
            busy = ServerError("the server's queue is full; try again in a second")
            raise Refusal(503, busy, retry_after="1")
        body = dict(request.path_params)
        if operation.method == "POST":
            most = bodies.MOST_WRITTEN_BYTES if operation.writes else bodies.MOST_BYTES
            body = await bodies.read_body(request, most)
        is_tagged = request.headers.get(wire.TYPES_HEADER) == wire.TAGGED

        budget = self._budget(operation)

        def run() -> bytes:
            self._queued.pop(id(budget), None)
            token = current_budget.set(budget)
            try:
                budget.spend()
                given = {name: wire.untagged(v) for name, v in body.items()} if is_tagged else body
                answer = operation(self._index, given, wire.tagged if is_tagged else for_json)
                return to_json(answer, inf_nan_mode="null")
            finally:
                current_budget.reset(token)

        if operation is searching.search and self._is_brief(body):
            await asyncio.sleep(0)  # so that those that came with it count against the queue
            return run()
        if not operation.is_slow:
            self._queued[id(budget)] = budget.started
        loop = asyncio.get_running_loop()
        work = loop.run_in_executor(self._pools[operation.is_slow], run)
        try:
            if not operation.writes:
                await asyncio.wait([work], timeout=_UNWATCHED_SECONDS)
                if not work.done():
                    watch = loop.create_task(_abandon_on_leaving(request, budget))
                    work.add_done_callback(lambda _: watch.cancel())
            return await work
        finally:
            self._queued.pop(id(budget), None)

    def _budget(self, operation: Operation) -> Budget:
        """A write runs to its end: only a holder of the token can ask for one."""
        if operation.writes:
            return Budget()
        seconds = self._options.time_limit * (_SLOW_FACTOR if operation.is_slow else 1)
        return Budget(seconds, bodies.MAX_ANSWER_BYTES, time.perf_counter())

    def _is_brief(self, body: dict[str, Any]) -> bool:
        """Whether a search would be over before a thread woke up for it."""
        query, k = body.get("query"), body.get("k", 1)
        return (
            self._is_in_process
            and body.keys() <= _BRIEF_OPTIONS
            and (body["mode"] == "bm25" if "mode" in body else self._index.space is None)
            and (type(query) is str and len(query) <= _BRIEF_CHARACTERS)
            and (type(k) is int and k <= _BRIEF_HITS)
        )


async def _abandon_on_leaving(request: Request, budget: Budget) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    budget.is_abandoned = True
