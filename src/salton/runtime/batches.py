"""Which code an open batch belongs to."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Generic, TypeVar

from salton.errors import StorageError

Changes = TypeVar("Changes")

_entered: ContextVar[tuple[object, ...]] = ContextVar("salton_batches", default=())


@dataclass(frozen=True)
class _Owner:
    """A new task or a forked process inherits the context, so the context alone is no proof."""

    process: int
    thread: int
    task: object

    def is_running(self) -> bool:
        is_here = (self.process, self.thread) == (os.getpid(), threading.get_ident())
        # Code outside any task owns the tasks that it runs, as with `asyncio.run` in a batch.
        return is_here and self.task in (None, _current_task())


class OpenBatches(Generic[Changes]):
    """The open batches of one index. Each is visible only to the code that opened it."""

    def __init__(self) -> None:
        self._open: dict[object, tuple[_Owner, Changes]] = {}

    def current(self) -> Changes | None:
        """Returns the changes of the caller's innermost batch."""
        for key in reversed(_entered.get()):
            if (batch := self._open.get(key)) and batch[0].is_running():
                return batch[1]
        return None

    @contextmanager
    def opened(self, changes: Changes) -> Iterator[None]:
        key, owner = object(), _Owner(os.getpid(), threading.get_ident(), _current_task())
        self._open[key] = owner, changes
        _entered.set((*_entered.get(), key))
        try:
            yield
        finally:
            del self._open[key]
            _entered.set(tuple(other for other in _entered.get() if other is not key))
        if os.getpid() != owner.process:
            raise StorageError("this process was forked inside a batch, which its parent commits")


def _current_task() -> object:
    asyncio = sys.modules.get("asyncio")  # It is slow to import, and no task runs without it.
    try:
        return asyncio and asyncio.current_task()
    except RuntimeError:  # No event loop is running.
        return None
