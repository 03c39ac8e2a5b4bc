"""Every change that Salton makes to an index folder, so that tests can make each one fail."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from salton.errors import StorageError

_IS_WINDOWS = sys.platform == "win32"
_WRITE_BITS = 0o222
# Together these pauses come to about five seconds.
_RENAME_PAUSES = [0.005 * 2**attempt for attempt in range(10)]

if not _IS_WINDOWS:
    import fcntl


@contextmanager
def reporting(action: str, path: Path) -> Iterator[None]:
    """Raises the system's errors as Salton's."""
    try:
        yield
    except StorageError:
        raise
    except OSError as error:
        raise StorageError(f"cannot {action} {path}: {error}") from error


def write(path: Path, pieces: Iterable[bytes | memoryview]) -> None:
    with path.open("xb") as file:
        file.writelines(pieces)
    _close_like_folder(path)


def write_with(path: Path, save: Callable[[Path], object]) -> None:
    """Does what `write` does, for a library that can only save to a path."""
    save(path)
    _close_like_folder(path)


def append(path: Path, offset: int, content: bytes) -> None:
    """Writes at `offset`, in place of whatever an interrupted append left there."""
    with path.open("r+b") as file:
        file.truncate(offset)
        file.seek(offset)
        file.write(content)


def is_own(folder: Path) -> bool:
    """Tells whether a folder is this user's to write. Root's files there would lock others out."""
    status = folder.stat()
    return bool(status.st_mode & stat.S_IWUSR) and (_IS_WINDOWS or status.st_uid == os.geteuid())


def seal(path: Path) -> None:
    """Makes a data file read-only. A process that has it mapped dies if it is overwritten."""
    if not _IS_WINDOWS:  # Windows protects a mapped file, and cannot remove a read-only one.
        with suppress(OSError):  # Some file systems, such as FAT, keep no permissions.
            revoke(path, _WRITE_BITS)


def revoke(path: Path, bits: int) -> None:
    """Takes away permissions."""
    if (mode := stat.S_IMODE(path.stat().st_mode)) & bits:
        path.chmod(mode & ~bits)


def sync(path: Path) -> None:
    """Makes a file's bytes, or a folder's entries, survive a loss of power."""
    if _IS_WINDOWS and path.is_dir():
        return  # Windows cannot open a folder.
    descriptor = os.open(path, os.O_RDWR if _IS_WINDOWS else os.O_RDONLY)
    try:
        # On macOS, fsync leaves the bytes in the drive's own cache.
        if not _IS_WINDOWS and (full_sync := getattr(fcntl, "F_FULLFSYNC", None)):
            with suppress(OSError):  # Network file systems refuse it, and have only fsync.
                fcntl.fcntl(descriptor, full_sync)
                return
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def rename(source: Path, target: Path) -> None:
    # Windows refuses while a reader or a virus scanner has either file open.
    for pause in _RENAME_PAUSES if _IS_WINDOWS else ():
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def remove(path: Path) -> None:
    path.unlink()


def _close_like_folder(path: Path) -> None:
    """Those who cannot enter the folder get no rights to the file, even in a copy of it."""
    folder = path.parent.stat().st_mode
    closed = stat.S_IRWXG * (not folder & stat.S_IXGRP) | stat.S_IRWXO * (not folder & stat.S_IXOTH)
    with suppress(OSError):  # The folder itself still keeps them out.
        revoke(path, closed)
