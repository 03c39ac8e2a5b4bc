"""JSON files that start with their own checksum, the *stamp*, and are replaced whole."""

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from xxhash import xxh3_64_hexdigest

from salton.errors import StorageError
from salton.store import disk
from salton.store.array_file import damaged

_OPENING = b'{"checksum": "%s",'
_STAMP_BYTES = len(_OPENING % bytes(16))


def read_stamp(path: str) -> bytes:
    """The stamp tells two versions apart, where file times would be too coarse."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
    except OSError:
        return b""
    try:
        return os.read(descriptor, _STAMP_BYTES)
    finally:
        os.close(descriptor)


def read_stamped(path: Path, newest_format: int) -> tuple[dict[str, Any], bytes]:
    """Returns the file's members and its stamp."""
    content = path.read_bytes()
    stamp, body = content[:_STAMP_BYTES], content[_STAMP_BYTES:]
    if stamp != _stamp(body):
        raise damaged(path, "fails its checksum")
    stored = json.loads(content)
    if stored["format"] > newest_format:
        raise StorageError(
            f"{path} has format {stored['format']}, and this Salton reads up to {newest_format}; "
            "upgrade Salton"
        )
    return stored, stamp


def replace_stamped(
    path: Path, draft: Path, members: Mapping[str, Any], check: Callable[[], None]
) -> bytes:
    """Swaps in a new file, and returns its stamp. The swap lasts once the folder is synced.

    `check` raises if the folder is not the one that was locked. It runs after the draft is
    written, so a folder that comes later lacks the draft, and the rename fails.
    """
    body = json.dumps(members).encode()[1:]
    disk.write(draft, [_stamp(body), body])
    disk.sync(draft)
    check()
    disk.rename(draft, path)
    return _stamp(body)


def _stamp(body: bytes) -> bytes:
    return _OPENING % xxh3_64_hexdigest(body).encode()
