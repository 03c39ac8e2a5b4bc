"""Tells the versions of a file apart: quickly by its size and times, surely by its bytes."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from xxhash import xxh3_128

from salton.formats import limits

# Some file systems keep times to two seconds. A file this fresh can change and keep its times.
_SETTLED_NS = 2_000_000_000
_MAX_COPIED_BYTES = 64 << 20


@dataclass
class Version:
    """An open file. An empty signature or digest matches no other, so the file is read again."""

    file: IO[bytes]
    signature: str
    digest: str


def signature_of(stat: os.stat_result) -> str:
    """The change time catches an edit that restores the modification time."""
    # Times with a fraction of a second come from a clock that ticks every few milliseconds.
    margin = _SETTLED_NS // 40 if stat.st_ctime_ns % 10**7 else _SETTLED_NS
    is_settled = time.time_ns() - stat.st_ctime_ns > margin
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}" if is_settled else ""


@contextmanager
def open_version(path: str, settings: str) -> Iterator[Version]:
    """Opens a file so that its digest is that of the bytes that the caller reads.

    Most files are read from a copy in memory. A larger one is read in place, and loses its digest
    if it may have changed meanwhile.
    """
    with Path(path).open("rb") as file:
        stat, digest = os.fstat(file.fileno()), xxh3_128(settings.encode())
        signature = signature_of(stat)
        if stat.st_size <= _MAX_COPIED_BYTES:
            digest.update(content := file.read())
            yield Version(io.BytesIO(content), signature, digest.hexdigest())
            return
        version = Version(file, "", "")
        if stat.st_size <= limits.MAX_FILE_BYTES:
            while block := file.read(1 << 20):
                digest.update(block)
        try:
            yield version
        finally:
            if signature and signature == signature_of(os.fstat(file.fileno())):
                version.signature, version.digest = signature, digest.hexdigest()
