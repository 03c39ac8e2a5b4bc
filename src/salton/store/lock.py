"""A writer's hold on an index folder."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from salton.errors import LockTimeoutError, StorageError

# The locks that this process holds, each by its process, its thread, its folder and its name.
_held: set[tuple[int, int, tuple[int, int], str]] = set()


class Lease:
    """Proof that a path still leads to the folder that was locked."""

    def __init__(self, lock: Path) -> None:
        self._lock, self._process = lock, os.getpid()
        self._identity = self._identify()

    def is_valid(self) -> bool:
        """A lease is void in a forked child, and once the folder or a link to it is replaced."""
        try:
            return self._process == os.getpid() and self._identify() == self._identity
        except OSError:
            return False

    def require(self) -> None:
        if not self.is_valid():
            raise replaced(self._lock.parent)

    def _identify(self) -> object:
        # A new folder may get an old one's inode, but not that of the lock, which is held open.
        return _inode(self._lock.parent), _inode(self._lock)


class WriteLock:
    """The operating system's lock, which dies with its process."""

    def __init__(self, path: Path, timeout: float) -> None:
        self._path, self._timeout = path, timeout
        # Threads queue here, which is fairer than polling the file. A forked child gets its own.
        self._queues: dict[int, threading.Lock] = {}

    @contextmanager
    def held(self) -> Iterator[Lease]:
        import filelock  # It is slow to import, and a reader has no use for it.

        folder, deadline = self._path.parent, time.monotonic() + self._timeout
        holder = os.getpid(), threading.get_ident(), _inode(folder), self._path.name
        if holder in _held:
            raise LockTimeoutError(
                f"another writer in this thread, such as an asyncio task, has a batch open on "
                f"{folder}, and waiting would block it; write after that batch, or from a thread"
            )
        queue = self._queues.setdefault(os.getpid(), threading.Lock())
        if not queue.acquire(timeout=min(self._timeout, threading.TIMEOUT_MAX)):
            raise self._timed_out()
        lock = filelock.FileLock(self._path, fallback_to_soft=False, preserve_lock_file=True)
        try:
            try:
                lock.acquire(max(0, deadline - time.monotonic()), poll_interval=0.005)
            except filelock.Timeout:
                raise self._timed_out() from None
            _held.add(holder)
            yield Lease(self._path)
        finally:
            _held.discard(holder)
            lock.release()
            queue.release()

    def _timed_out(self) -> LockTimeoutError:
        return LockTimeoutError(
            f"another writer still holds {self._path.parent} after {self._timeout:g} s; "
            "try later, or raise the timeout"
        )


def replaced(folder: Path) -> StorageError:
    return StorageError(
        f"{folder} was moved or replaced during this write, so nothing was committed; write again"
    )


def _inode(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino
