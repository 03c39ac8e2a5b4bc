"""Bounds the time and the answer of one request to a server, and stops it when its caller leaves.

Loops whose length a caller controls call `spend`. Outside a server's request, that does nothing.
"""

import math
import time
from contextvars import ContextVar
from dataclasses import dataclass

from salton.errors import InputError, ServerError


class OutOfTimeError(ServerError):
    """A request that took too long, or whose caller has left."""


class AnswerTooLargeError(InputError):
    """A request whose answer would be too large."""


@dataclass(slots=True)
class Budget:
    seconds: float = math.inf
    answer_bytes: float = math.inf
    started: float = 0.0
    spent_bytes: int = 0
    is_abandoned: bool = False

    def spend(self, answer_bytes: int = 0) -> None:
        self.spent_bytes += answer_bytes
        if self.spent_bytes > self.answer_bytes:
            raise AnswerTooLargeError(
                f"the answer would be over this server's limit of {self.answer_bytes / 2**20:g} "
                "MiB; ask for fewer hits, documents or facets at once"
            )
        if self.is_abandoned or time.perf_counter() - self.started > self.seconds:
            raise OutOfTimeError(
                f"the request took over this server's limit of {self.seconds:g} s; ask for less at "
                "once, or start the server with a higher --time-limit"
            )


current_budget: ContextVar[Budget | None] = ContextVar("salton_budget", default=None)


def spend(answer_bytes: int = 0) -> None:
    """Raises if the running request should stop."""
    if budget := current_budget.get():
        budget.spend(answer_bytes)
