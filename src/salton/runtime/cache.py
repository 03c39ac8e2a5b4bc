"""Caches, which share one budget of bytes in each process."""

import os
import random
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from salton.errors import InputError

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

BUDGET_VARIABLE = "SALTON_CACHE_BYTES"
DEFAULT_BUDGET = 256 << 20
_ENTRY_BYTES = 200  # A dict's slot, a short key and a small object take about this much.
_EVICTED_SHARE = 1 / 16


class Budget:
    """Past its limit, it evicts at random.

    Evicting the oldest would miss every time on a cycle of searches that is a little too large.
    At random, the share of hits only falls in step with the share that fits.
    """

    def __init__(self, limit: int) -> None:
        self.limit, self.used = limit, 0
        self.caches: WeakValueDictionary[int, Cache[Any, Any]] = WeakValueDictionary()
        # A cache that is collected takes the lock too, and that can happen while it is held.
        self.lock = threading.RLock()
        self._random = random.Random(0)

    def make_room(self) -> None:
        while self.used > self.limit:
            if not (caches := [cache for cache in self.caches.values() if cache.used]):
                return
            (victim,) = self._random.choices(caches, [cache.used for cache in caches])
            for key in self._random.sample(list(victim), 1 + int(len(victim) * _EVICTED_SHARE)):
                victim.evict(key)


def _limit() -> int:
    given = os.environ.get(BUDGET_VARIABLE) or str(DEFAULT_BUDGET)
    if not given.isdecimal():
        raise InputError(f"{BUDGET_VARIABLE} is a whole number of bytes, not {given!r}")
    return int(given)


budget = Budget(_limit())
if hasattr(os, "register_at_fork"):  # A child must not inherit a lock that another thread holds.
    os.register_at_fork(
        before=budget.lock.acquire,
        after_in_parent=budget.lock.release,
        after_in_child=budget.lock.release,
    )


class Cache(dict[Key, Value]):
    """A hit is a plain look-up in a dict, which matters on the search path.

    Two threads may compute the same value, and either result is kept.
    """

    def __init__(
        self, size_of: Callable[[Value], int], compute: Callable[[Key], Value] | None = None
    ) -> None:
        """With `compute`, `cache[key]` computes and keeps a missing value."""
        self._size_of, self._compute, self.used = size_of, compute, 0

    def __missing__(self, key: Key) -> Value:
        if self._compute is None:
            raise KeyError(key)
        return self.keep(key, self._compute(key))

    def keep(self, key: Key, value: Value) -> Value:
        size = _ENTRY_BYTES + self._size_of(value)
        with budget.lock:
            if size <= budget.limit and key not in self:
                if not self.used:
                    budget.caches[id(self)] = self
                self[key] = value
                self.used += size
                budget.used += size
                if budget.used > budget.limit:
                    budget.make_room()
        return value

    def get_or_compute(self, key: Key, compute: Callable[[], Value]) -> Value:
        value = self.get(key)
        return self.keep(key, compute()) if value is None else value

    def evict(self, key: Key) -> None:
        size = _ENTRY_BYTES + self._size_of(self.pop(key))
        self.used -= size
        budget.used -= size

    def __del__(self, budget: Budget = budget) -> None:  # The module may be gone by now.
        with budget.lock:
            budget.used -= self.used


def bytes_of(value: Any) -> int:
    """Returns the size of an array of NumPy or Arrow, or of anything else that states its own."""
    return int(value.nbytes)


class Latest(dict[Key, Value]):
    """Keeps a few things open, such as models, and lets go of the oldest."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity

    def keep(self, key: Key, value: Value) -> Value:
        for oldest in list(self)[: max(0, len(self) + 1 - self._capacity)]:
            self.pop(oldest, None)
        self[key] = value
        return value

    def get_or_compute(self, key: Key, compute: Callable[[], Value]) -> Value:
        value = self.get(key)
        return self.keep(key, compute()) if value is None else value
