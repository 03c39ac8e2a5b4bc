"""An index's folder: its latest snapshot for any number of readers, and one writer at a time."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from salton.analysis.analyzer import Analyzer
from salton.errors import DamagedIndexError, StorageError
from salton.index.graphs import Graph
from salton.index.manifest import Manifest, read_manifest, replace_manifest
from salton.index.migration import converted, temporary_copy
from salton.index.sharding import folder_of
from salton.index.snapshot import Snapshot, load_snapshot, open_snapshot
from salton.index.transaction import Transaction
from salton.runtime.batches import OpenBatches
from salton.runtime.workers import Progress, Workers
from salton.store import disk
from salton.store.array_file import ArrayFile
from salton.store.disk import reporting
from salton.store.lock import Lease, WriteLock, replaced
from salton.store.stamped_json import read_stamp
from salton.types.file_names import LOCK, MANIFEST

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
        with WriteLock(path / LOCK, timeout).held() as lease:
            require_vacant(path)
            for shard in range(manifest.shards):
                (home := folder_of(path, manifest.shards, shard)).mkdir(exist_ok=True)
                _publish(home, manifest.of_shard(shard), lease)
            replace_manifest(path, manifest, lease.require)
            for folder in (path, *(folder.parent for folder in made)):
                disk.sync(folder)


class Directory:
    def __init__(
        self, path: Path, workers: Workers, timeout: float, progress: Progress | None = None
    ) -> None:
        """`progress` hears of a migration."""
        self.path = path
        self._manifest = str(path / MANIFEST)
        self._workers, self._progress = workers, progress
        self._lock = WriteLock(path / LOCK, timeout)
        self._batches = OpenBatches[Transaction]()
        self._snapshot = self._load(None)
        self.analyzer = Analyzer(self._snapshot.analysis)

    def latest(self) -> Snapshot:
        snapshot = self._snapshot
        if read_stamp(self._manifest) != snapshot.stamp:
            snapshot = self._load(snapshot)
            if snapshot.analysis.language != self._snapshot.analysis.language:
                raise StorageError(f"{self.path} was replaced by another index; open it again")
            self._snapshot = snapshot
        return snapshot

    def verify(self) -> int:
        """Check every byte of the latest commit anew. Returns their number."""
        snapshot = self._load(None, "read")  # Loading checks the deletions.
        files = [reader.segment.file for reader in snapshot.readers]
        files += [snapshot.sources] if snapshot.sources else []
        with reporting("read", self.path):
            self._workers.map(ArrayFile.verify, files)
            self._workers.map(Graph.verify, snapshot.graphs)
        return sum(file.size for file in files) + sum(graph.size for graph in snapshot.graphs)

    def _load(self, earlier: Snapshot | None, action: str = "open") -> Snapshot:
        def open_manifest(manifest: Manifest, stamp: bytes) -> Snapshot:
            if manifest.is_current:
                return open_snapshot(self.path, manifest, stamp, earlier)
            return self._open_older(manifest, stamp)

        with reporting(action, self.path):
            return load_snapshot(self.path, open_manifest)

    def _open_older(self, manifest: Manifest, stamp: bytes) -> Snapshot:
        """Converts the folder itself where this user may, and otherwise a temporary copy."""
        if not manifest.is_shard and disk.is_own(self.path):
            try:
                with self._locked():
                    return load_snapshot(self.path)
            except DamagedIndexError:
                raise
            except StorageError:
                pass  # A reader needs no more than a copy, and a writer will hear the cause.
        return temporary_copy(self.path, manifest, stamp, self._workers, self._progress)

    @contextmanager
    def _locked(self) -> Iterator[Lease]:
        """Takes the writer's lock, and brings the folder to the present format and analysis."""
        with ExitStack() as stack:
            with reporting("write to", self.path):
                lease = stack.enter_context(self._lock.held())
                manifest, stamp = read_manifest(self.path)
                if not manifest.is_current:
                    self._migrate(manifest, stamp, lease)
            yield lease

    def _migrate(self, manifest: Manifest, stamp: bytes, lease: Lease) -> None:
        """Until the manifest is replaced, the folder is the old index with some files to spare."""
        self._sweep(stamp, lease)
        try:
            homes = partial(folder_of, self.path, manifest.shards)
            snapshot = load_snapshot(
                self.path,
                lambda *_: converted(
                    self.path, manifest, stamp, homes, self._workers, self._progress
                ),
            )
            self._make_durable(snapshot, snapshot.paths())
            stamp = self._replace_manifest(snapshot, lease, stamp)
            disk.sync(self.path)
        finally:
            self._sweep(stamp, lease)

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """Commits on leaving. An inner use joins the outer one, and undoes only its own part."""
        transaction = self._batches.current()
        yield from self._nested(transaction) if transaction else self._outermost()

    def _nested(self, transaction: Transaction) -> Iterator[Transaction]:
        before = transaction.snapshot, set(transaction.spent)
        try:
            yield transaction
        except BaseException:
            transaction.snapshot, transaction.spent = before
            raise

    def _outermost(self) -> Iterator[Transaction]:
        if self._snapshot.is_shard:
            raise StorageError(f"{self.path} is one shard; make changes through the whole index")
        with self._locked() as lease, ExitStack() as stack:
            transaction = Transaction(self.path, self.latest(), self.analyzer, self._workers)
            stack.callback(lambda: self._sweep(transaction.committed.stamp, lease))
            with self._batches.opened(transaction):
                yield transaction
            if transaction.snapshot is not transaction.base:
                self._commit(transaction, lease)
            for checkpoint in transaction.spent if lease.is_valid() else ():
                with suppress(OSError):
                    disk.remove(checkpoint)

    def _commit(self, transaction: Transaction, lease: Lease) -> None:
        base = transaction.base
        self._require(lease, base.stamp)
        if base.is_copy:  # An older backup was copied in just as the lock was taken.
            raise replaced(self.path)
        snapshot = transaction.finish()
        with transaction.around_commit(base, snapshot), reporting("commit to", self.path):
            self._make_durable(snapshot, snapshot.paths() - base.paths())
            stamp = self._replace_manifest(snapshot, lease, base.stamp)
            try:
                disk.sync(self.path)
            except OSError:
                # The caller will hear that the commit failed, so it must not stand.
                self._replace_manifest(base, lease, stamp)
                raise
        self._snapshot = transaction.committed = replace(snapshot, stamp=stamp)

    def _make_durable(self, snapshot: Snapshot, written: set[Path]) -> None:
        if not all(map(Path.exists, written)):  # They went to a folder that was here meanwhile.
            raise replaced(self.path)
        for path in snapshot.paths():
            disk.seal(path)
        for folder in {self.path, *(path.parent for path in written)}:
            disk.sync(folder)

    def _replace_manifest(self, snapshot: Snapshot, lease: Lease, expected: bytes) -> bytes:
        return replace_manifest(
            self.path, snapshot.manifest(), check=lambda: self._require(lease, expected)
        )

    def _require(self, lease: Lease, stamp: bytes) -> None:
        """A backup that is copied into the folder changes its manifest without taking the lock."""
        if not lease.is_valid() or read_stamp(self._manifest) != stamp:
            raise replaced(self.path)

    def _sweep(self, expected: bytes, lease: Lease) -> None:
        """Remove what the manifest on disk does not list. What resists is left for next time."""
        with suppress(OSError, StorageError):
            manifest, stamp = read_manifest(self.path)
            self._require(lease, expected)
            garbage = _unlisted(self.path, manifest)
            for shard in range(manifest.shards):
                home, own = folder_of(self.path, manifest.shards, shard), manifest.of_shard(shard)
                _publish(home, own, lease)
                garbage += _unlisted(home, own)
            if garbage:
                # Otherwise an older manifest, which needs these files, could return after a power
                # cut.
                disk.sync(self.path)
            for path in garbage:
                self._require(lease, stamp)
                with suppress(OSError):
                    disk.remove(path)


def _unlisted(folder: Path, manifest: Manifest) -> list[Path]:
    names = {path.name for path in folder.iterdir()} - {file.name for file in manifest.files()}
    return [folder / name for name in names if _DISPOSABLE.fullmatch(name)]


def _publish(folder: Path, manifest: Manifest, lease: Lease) -> None:
    """Writes a shard's own manifest, unless that is up to date."""
    with suppress(StorageError):
        if read_manifest(folder)[0] == manifest:
            return
    replace_manifest(folder, manifest, lease.require)
    disk.sync(folder)
