"""An index's folder: its latest snapshot for any number of readers, and one writer at a time."""

import re
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from salton.errors import LockTimeoutError, StorageError
from salton.layout import LOCK, MANIFEST
from salton.store import disk
from salton.store.array_file import ArrayFile
from salton.store.disk import reporting
from salton.store.graphs import Graph
from salton.store.manifest import Manifest, read_manifest, read_stamp, replace_manifest
from salton.store.sharding import folder_of
from salton.store.snapshot import Snapshot, load_snapshot
from salton.store.transaction import Transaction
from salton.text.analyzer import Analyzer
from salton.workers import Workers

_DISPOSABLE = re.compile(r"[0-9a-f]{32}\.(segment|deletions|sources|graph|draft)")
_SHARD = re.compile(r"shard-\d{4}")


def require_vacant(path: Path) -> None:
    """A `create` that was killed may have left its lock, its draft, and empty shards."""
    if (path / MANIFEST).exists():
        raise StorageError(f"{path} is already an index; open it, or choose another path")
    with reporting("create", path):
        is_vacant = not path.exists() or all(map(_is_leftover, path.iterdir()))
    if not is_vacant:
        raise StorageError(f"{path} holds other files; choose a new or an empty folder")


def _is_leftover(path: Path) -> bool:
    if _SHARD.fullmatch(path.name) and path.is_dir():
        return all(entry.name == MANIFEST or _is_leftover(entry) for entry in path.iterdir())
    return path.name == LOCK or bool(path.suffix == ".draft" and _DISPOSABLE.fullmatch(path.name))


def create_folder(path: Path, manifest: Manifest, timeout: float) -> None:
    require_vacant(path)
    with reporting("create", path):
        made = [folder for folder in (path, *path.parents) if not folder.exists()]
        path.mkdir(parents=True, exist_ok=True)
        with locked(path / LOCK, timeout):
            require_vacant(path)
            for shard in range(manifest.shards):
                (home := folder_of(path, manifest.shards, shard)).mkdir(exist_ok=True)
                _publish(home, manifest.of_shard(shard))
            replace_manifest(path, manifest)
            for folder in (path, *(folder.parent for folder in made)):
                disk.sync(folder)


def _timed_out(path: Path, timeout: float) -> LockTimeoutError:
    return LockTimeoutError(
        f"another writer still holds {path} after {timeout:g} s; try later, or raise the timeout"
    )


@contextmanager
def locked(path: Path, timeout: float, waited: float = 0) -> Iterator[None]:
    """The operating system's lock, which dies with its process."""
    import filelock  # slow to import, and a reader has no use for it

    lock = filelock.FileLock(path, fallback_to_soft=False, preserve_lock_file=True)
    try:
        lock.acquire(max(0, timeout - waited), poll_interval=0.005)
    except filelock.Timeout:
        raise _timed_out(path.parent, timeout) from None
    try:
        yield
    finally:
        lock.release()


class Folder:
    def __init__(self, path: Path, workers: Workers, timeout: float) -> None:
        self.path = path
        self._manifest = str(path / MANIFEST)
        self._workers = workers
        self._timeout = timeout
        self._writer = threading.RLock()
        self._transaction: Transaction | None = None
        with reporting("open", path):
            self._snapshot = load_snapshot(path)
        self.analyzer = Analyzer(self._snapshot.analysis)

    def latest(self) -> Snapshot:
        snapshot = self._snapshot
        if read_stamp(self._manifest) != snapshot.stamp:
            with reporting("open", self.path):
                snapshot = load_snapshot(self.path, snapshot)
            if snapshot.analysis != self._snapshot.analysis:
                raise StorageError(f"{self.path} was replaced by another index; open it again")
            self._snapshot = snapshot
        return snapshot

    def verify(self) -> int:
        """Check every byte of the latest commit anew. Returns their number."""
        with reporting("read", self.path):
            snapshot = load_snapshot(self.path)  # which checks the deletions
        files = [part.segment.file for part in snapshot.parts]
        files += [snapshot.sources] if snapshot.sources else []
        with reporting("read", self.path):
            self._workers.map(ArrayFile.verify, files)
            self._workers.map(Graph.verify, snapshot.graphs)
        return sum(file.size for file in files) + sum(graph.size for graph in snapshot.graphs)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Commits on leaving. An inner use joins the outer one, and undoes only its own part."""
        started = time.monotonic()
        if not self._writer.acquire(timeout=min(self._timeout, threading.TIMEOUT_MAX)):
            raise _timed_out(self.path, self._timeout)
        try:
            if self._transaction:
                yield from self._nested(self._transaction)
            else:
                yield from self._outermost(time.monotonic() - started)
        finally:
            self._writer.release()

    def _nested(self, transaction: Transaction) -> Iterator[Transaction]:
        before = transaction.snapshot, set(transaction.spent)
        try:
            yield transaction
        except BaseException:
            transaction.snapshot, transaction.spent = before
            raise

    def _outermost(self, waited: float) -> Iterator[Transaction]:
        if self._snapshot.is_shard:
            raise StorageError(f"{self.path} is one shard; make changes through the whole index")
        with ExitStack() as stack:
            with reporting("write to", self.path):
                stack.enter_context(locked(self.path / LOCK, self._timeout, waited))
            transaction = Transaction(self.path, self.latest(), self.analyzer, self._workers)
            stack.callback(self._sweep)
            stack.callback(setattr, self, "_transaction", None)
            self._transaction = transaction
            yield transaction
            if transaction.snapshot is not transaction.base:
                self._commit(transaction)
            for checkpoint in transaction.spent:
                with suppress(OSError):
                    disk.remove(checkpoint)

    def _commit(self, transaction: Transaction) -> None:
        snapshot = transaction.finish()
        with reporting("commit to", self.path):
            files = {(part.segment.file.path, part.deletions) for part in snapshot.parts}
            files -= {(part.segment.file.path, part.deletions) for part in transaction.base.parts}
            files |= {(graph.path, None) for graph in snapshot.graphs}
            for folder in {self.path, *(path.parent for path, _ in files)}:
                disk.sync(folder)
            stamp = replace_manifest(self.path, snapshot.manifest())
            try:
                disk.sync(self.path)
            except OSError:
                # The caller will hear that the commit failed, so it must not stand.
                replace_manifest(self.path, transaction.base.manifest())
                raise
        self._snapshot = replace(snapshot, stamp=stamp)

    def _sweep(self) -> None:
        """Remove what the manifest on disk does not list. What resists is left for next time."""
        with suppress(OSError, StorageError):
            manifest = read_manifest(self.path)[0]
            garbage = _unlisted(self.path, manifest)
            for shard in range(manifest.shards):
                home, own = folder_of(self.path, manifest.shards, shard), manifest.of_shard(shard)
                _publish(home, own)
                garbage += _unlisted(home, own)
            if garbage:
                disk.sync(self.path)  # so that no older manifest, which needs them, can return
            for path in garbage:
                with suppress(OSError):
                    disk.remove(path)


def _unlisted(folder: Path, manifest: Manifest) -> list[Path]:
    names = {path.name for path in folder.iterdir()} - {file.name for file in manifest.files()}
    return [folder / name for name in names if _DISPOSABLE.fullmatch(name)]


def _publish(folder: Path, manifest: Manifest) -> None:
    """A shard's own manifest, unless it is that already."""
    with suppress(StorageError):
        if read_manifest(folder)[0] == manifest:
            return
    replace_manifest(folder, manifest)
    disk.sync(folder)
