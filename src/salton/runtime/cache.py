"""The one bounded cache."""

from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class BoundedCache(dict[Key, Value]):
    """Holds up to `capacity` entries, and drops the oldest quarter when it is full.

    A hit is a plain look-up in a dict, which matters on the search path. Threads share it without
    a lock: two may compute the same value, and either result is kept.
    """

    def __init__(self, capacity: int, compute: Callable[[Key], Value] | None = None) -> None:
        """With `compute`, `cache[key]` computes and keeps a missing value."""
        self._capacity, self._compute = capacity, compute

    def __missing__(self, key: Key) -> Value:
        if self._compute is None:
            raise KeyError(key)
        return self.keep(key, self._compute(key))

    def keep(self, key: Key, value: Value) -> Value:
        if len(self) >= self._capacity:
            for oldest in list(self)[: max(1, self._capacity // 4)]:
                self.pop(oldest, None)
        self[key] = value
        return value

    def get_or_compute(self, key: Key, compute: Callable[[], Value]) -> Value:
        value = self.get(key)
        return self.keep(key, compute()) if value is None else value

    def get_many(
        self, keys: Sequence[Key], compute: Callable[[list[Key]], dict[Key, Value]]
    ) -> list[Value]:
        """`compute` is given all the missing keys at once."""
        try:
            return list(map(self.__getitem__, keys))
        except KeyError:
            known = {key: value for key in keys if (value := self.get(key)) is not None}
        computed = compute([key for key in dict.fromkeys(keys) if key not in known])
        known.update((key, self.keep(key, value)) for key, value in computed.items())
        return [known[key] for key in keys]
