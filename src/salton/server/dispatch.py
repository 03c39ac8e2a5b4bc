"""Dispatches a request to its operation through a bounded queue, and returns the answer."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from pydantic_core import to_json
from starlette.requests import Request
from starlette.responses import Response

from salton.api import wire
from salton.api.index import Index
from salton.errors import AccessError, SaltonError, ServerError
from salton.runtime.budget import Budget, current_budget
from salton.server import bodies
from salton.server.metrics import Metrics
from salton.server.operation import Operation
from salton.server.options import ServeOptions
from salton.server.refusals import Refusal
from salton.types.documents import for_json

_SLOW_FACTOR = 20
# Most requests are over sooner, and are spared the cost of watching for their caller's leaving.
_UNWATCHED_SECONDS = 0.05
_STALLED_SECONDS = 5


class Dispatcher:
    def __init__(self, index: Index, options: ServeOptions, is_in_process: bool) -> None:
        self.metrics = Metrics(index)
        self._index, self._options = index, options
        self._held = 0
        # This holds the arrival time of each search that has no thread yet.
        self._queued: dict[int, float] = {}
        # The pools are separate, so that writes and evaluations never leave a search without a
        # thread.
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
        """Returns whether searches are waiting long for a thread."""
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
            most = bodies.MAX_WRITTEN_BYTES if operation.writes else bodies.MAX_BYTES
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

        if not operation.is_slow:
            self._queued[id(budget)] = budget.started
        loop = asyncio.get_running_loop()
        work = loop.run_in_executor(self._pools[operation.is_slow], run)

        def watch() -> None:
            watching = loop.create_task(_abandon_on_leaving(request, budget))
            work.add_done_callback(lambda _: watching.cancel())

        timer = None if operation.writes else loop.call_later(_UNWATCHED_SECONDS, watch)
        try:
            return await work
        finally:
            self._queued.pop(id(budget), None)
            if timer:
                timer.cancel()

    def _budget(self, operation: Operation) -> Budget:
        """A write runs to its end: only a holder of the token can ask for one."""
        if operation.writes:
            return Budget()
        seconds = self._options.time_limit * (_SLOW_FACTOR if operation.is_slow else 1)
        return Budget(seconds, bodies.MAX_ANSWER_BYTES, time.perf_counter())


async def _abandon_on_leaving(request: Request, budget: Budget) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    budget.is_abandoned = True
